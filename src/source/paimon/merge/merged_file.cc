#include "source/paimon/merge/merged_file.h"

#include <algorithm>

#include "source/paimon/merge/fold.h"

namespace lakesift::paimon {
namespace {

using SharedRows = std::shared_ptr<const std::vector<RowRef>>;

// The columns that a stream was opened for.
struct Outputs {
  std::map<FieldPath, size_t> positions;
  std::vector<FieldPath> inner_paths;
};

// Interleaving the values is left to Convert, which runs beside the next round.
class MergedBlock final : public Block {
 public:
  // `columns` have only the rows of `present`.
  MergedBlock(Selection present, std::vector<Picks> columns, std::shared_ptr<const Outputs> outputs)
      : rows_(present.window()),
        present_(std::move(present)),
        columns_(std::move(columns)),
        outputs_(std::move(outputs)) {
    present_.MoveTo(0);
  }

  RowRange rows() const override { return rows_; }

  std::vector<Column> Convert(const ConvertRequest& request,
                              std::vector<Fault>& /*faults*/) const override {
    const RowRange window = request.rows.window();
    const size_t first = present_.Count({0, window.begin});
    const Selection wanted =
        present_.all()
            ? request.rows.Slice(window)
            : Selection(0, request.rows.ToMask().Gather(present_.Slice(window).ToMask()));
    std::vector<Column> columns(request.paths.size());
    ParallelFor(columns.size(), [&](size_t i) {
      const size_t output = outputs_->positions.at(request.paths[i]);
      const Picks& picks = columns_[output];
      std::span<const RowRef> rows = std::span(*picks.rows).subspan(first, wanted.size());
      std::vector<RowRef> some;
      if (!wanted.all()) {
        wanted.ForEachOffset([&](size_t offset) { some.push_back(rows[offset]); });
        rows = some;
      }
      std::vector<const Column*> sources;
      for (const Column& source : picks.sources) sources.push_back(&source);
      columns[i] = FieldOf(Gather(sources[0]->type, sources, rows), outputs_->inner_paths[output]);
    });
    return columns;
  }

 private:
  RowRange rows_;
  Selection present_;
  std::vector<Picks> columns_;
  std::shared_ptr<const Outputs> outputs_;
};

std::vector<Column> SourcesOf(std::span<const Stretch> stretches, size_t slot) {
  std::vector<Column> sources;
  for (const Stretch& stretch : stretches) sources.push_back(stretch.piece->columns[slot]);
  return sources;
}

SharedRows Shared(std::vector<RowRef> rows) {
  return std::make_shared<const std::vector<RowRef>>(std::move(rows));
}

SharedRows Kept(SharedRows rows, const Selection& present) {
  if (present.all()) return rows;
  std::vector<RowRef> kept;
  present.ForEachOffset([&](size_t offset) { kept.push_back((*rows)[offset]); });
  return Shared(std::move(kept));
}

class MergeStream final : public BlockStream {
 public:
  MergeStream(const Section& part, const DataFileOpener& open, const BlockRequest& request)
      : merge_{part, MergePlan::Of(part, request.paths, request.pushdown), open, *request.context,
               request.limits},
        wanted_(request.wanted) {
    Outputs outputs{{}, plan().inner_paths};
    for (size_t i = 0; i < request.paths.size(); ++i) outputs.positions[request.paths[i]] = i;
    outputs_ = std::make_shared<const Outputs>(std::move(outputs));
    for (const SortedRun* run : plan().runs) {
      readers_.emplace_back(*run, merge_);
      for (const DataFile& file : *run) records_ += file.rows;
    }
  }

  std::unique_ptr<Block> Next() override {
    for (std::vector<Stretch> stretches = StartRound(); !stretches.empty();
         stretches = StartRound()) {
      const std::vector<Interleaved> slices = Interleave(stretches, plan());
      std::vector<Picks> columns;
      Selection present = plan().branch.rules.picks_a_record()
                              ? Pick(stretches, slices, columns)
                              : FoldAll(stretches, slices, columns);
      if (!present.window().empty())
        return std::make_unique<MergedBlock>(std::move(present), std::move(columns), outputs_);
    }
    return nullptr;
  }

  double progress() const override {
    uint64_t passed = 0;
    for (const RunReader& reader : readers_) passed += reader.rows_passed();
    return static_cast<double>(passed) / static_cast<double>(std::max<uint64_t>(records_, 1));
  }

 private:
  const MergePlan& plan() const { return merge_.plan; }
  std::span<const size_t> output_slots() const {
    return std::span(plan().mapping).last(plan().inner_paths.size());
  }

  // Empty at the end.
  std::vector<Stretch> StartRound() {
    ParallelFor(readers_.size(), [&](size_t run) { readers_[run].TopUp(); });
    std::optional<std::string_view> horizon;
    for (RunReader& reader : readers_) {
      if (reader.has_ended()) continue;
      const Keys& keys = reader.pieces().back().keys;
      horizon = std::min(horizon.value_or(keys[keys.size() - 1]), keys[keys.size() - 1]);
    }
    std::vector<Stretch> stretches;
    for (size_t run = 0; run < readers_.size(); ++run) {
      for (Piece& piece : readers_[run].pieces()) {
        const size_t end = horizon ? piece.keys.Find(*horizon, piece.merged, true) : piece.size();
        if (end > piece.merged)
          stretches.push_back({&piece, run, {std::exchange(piece.merged, end), end}});
      }
    }
    return stretches;
  }

  // Which of the next `count` rows will be asked for.
  Selection TakeRows(uint64_t count) {
    const RowRange rows{row_, row_ += count};
    return wanted_ != nullptr ? Selection(rows, *wanted_) : Selection(rows);
  }

  Selection Pick(std::span<const Stretch> stretches, std::span<const Interleaved> slices,
                 std::vector<Picks>& columns) {
    std::vector<std::vector<RowRef>> by_slice(slices.size());
    ParallelFor(slices.size(), [&](size_t i) {
      by_slice[i] = PickRecords(slices[i], stretches, plan().branch.rules);
    });
    std::vector<RowRef> picked;
    for (const std::vector<RowRef>& more : by_slice)
      picked.insert(picked.end(), more.begin(), more.end());
    Selection present = TakeRows(picked.size());
    const SharedRows records = Kept(Shared(std::move(picked)), present);

    const std::vector<size_t>& late_slots = plan().late_slots;
    const std::vector<Picks> late =
        late_slots.empty() ? std::vector<Picks>() : ReadLate(stretches, *records);
    for (const size_t slot : output_slots())
      columns.push_back(!late.empty() && slot >= late_slots[0]
                            ? late[slot - late_slots[0]]
                            : Picks{SourcesOf(stretches, slot), records});
    return present;
  }

  std::vector<Picks> ReadLate(std::span<const Stretch> stretches, std::vector<RowRef> records) {
    std::vector<Bitmap> chosen;
    for (const Stretch& stretch : stretches) chosen.emplace_back(stretch.piece->size(), false);
    std::vector<uint32_t> counts(stretches.size());
    for (RowRef& record : records) {
      chosen[record.source].Set(record.row);
      record.row = counts[record.source]++;
    }
    std::vector<Picks> late(plan().late_slots.size(),
                            {std::vector<Column>(stretches.size()), Shared(std::move(records))});
    ParallelFor(readers_.size(), [&](size_t run) {
      for (size_t source =
               std::ranges::lower_bound(stretches, run, {}, &Stretch::run) - stretches.begin();
           source < stretches.size() && stretches[source].run == run; ++source) {
        std::vector<Column> values =
            readers_[run].ReadLate(*stretches[source].piece, chosen[source]);
        for (size_t i = 0; i < late.size(); ++i) late[i].sources[source] = std::move(values[i]);
      }
    });
    return late;
  }

  Selection FoldAll(std::span<const Stretch> stretches, std::span<const Interleaved> slices,
                    std::vector<Picks>& columns) {
    const std::vector<std::vector<Step>> steps = PlanSteps(slices, stretches, plan());
    std::vector<RowRef> firsts;
    for (const Step& step : steps[0]) {
      if (step.starts_row) firsts.push_back(step.record);
    }
    Selection present = TakeRows(firsts.size());
    const SharedRows keys = Shared(std::move(firsts));
    columns.resize(output_slots().size());
    ParallelFor(columns.size(), [&](size_t i) {
      const size_t slot = output_slots()[i];
      const ColumnRef& column = plan().columns[slot];
      const ColumnRule& rule = plan().branch.rules.columns[column.path[0]];
      columns[i] = WithPlace([&] { return "column " + column.field.name; },
                             [&] {
                               return std::ranges::count(plan().branch.definition.trimmed_key,
                                                         column.path[0]) > 0
                                          ? Picks{SourcesOf(stretches, slot), keys}
                                          : Fold(steps[rule.group ? 1 + *rule.group : 0], rule,
                                                 SourcesOf(stretches, slot));
                             });
      columns[i].rows = Kept(columns[i].rows, present);
    });
    return present;
  }

  MergeContext merge_;
  const RowRanges* wanted_;
  std::shared_ptr<const Outputs> outputs_;
  std::deque<RunReader> readers_;
  uint64_t records_ = 0;
  uint64_t row_ = 0;
};

}  // namespace

std::unique_ptr<BlockStream> MergedFile::Open(const BlockRequest& request) const {
  return std::make_unique<MergeStream>(part_, open_, request);
}

}  // namespace lakesift::paimon
