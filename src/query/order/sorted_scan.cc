#include "query/order/sorted_scan.h"

#include <algorithm>
#include <unordered_map>

#include "query/order/locate.h"
#include "query/order/sort_rows.h"
#include "query/order/sorter.h"
#include "query/order/top_n.h"
#include "query/run/sweep.h"

namespace lakesift {
namespace {

Column NumberColumn(size_t length, const std::function<uint64_t(size_t)>& number_at) {
  Buffer values(length * sizeof(uint64_t));
  for (size_t i = 0; i < length; ++i) values.as<uint64_t>()[i] = number_at(i);
  return {.type = {TypeId::kUInt64}, .length = length, .values = std::move(values)};
}

// Rows by their identity, in any order and perhaps repeated, as a sweep will come to them.
class WantedRows {
 public:
  // Call it in a task.
  explicit WantedRows(std::vector<RowId> ids) : ids_(std::move(ids)) {
    CheckedOffset(ids_.size());
    // The ids are the caller's, or few.
    const BudgetScope uncharged(nullptr);
    RowBatch keys{ids_.size(),
                  {NumberColumn(ids_.size(), [&](size_t i) { return ids_[i].file; }),
                   NumberColumn(ids_.size(), [&](size_t i) { return ids_[i].row; })}};
    const SortKey by_identity[] = {{0, {TypeId::kUInt64}}, {1, {TypeId::kUInt64}}};
    order_ = SortRows({WholeOf(std::move(keys))}, by_identity);
  }

  std::vector<Sweep::File> Files() const {
    std::vector<Sweep::File> files;
    RowRanges* rows = nullptr;
    for (const RowRef& entry : RefsIn(order_)) {
      const RowId id = ids_[entry.row];
      if (id.row >= kMaxFileRows)
        Fail(ErrorKind::kOutOfRange, "row {} is out of range: no file has so many", id.row);
      if (files.empty() || files.back().number != id.file)
        rows = &files.emplace_back(Sweep::File{id.file}).rows.emplace();
      rows->Add({id.row, id.row + 1});
    }
    return files;
  }

  // Adds the sweep's next batch to `sorter`: each row as often as it is wanted, with a last column
  // that says where. With `has_gaps`, rows may be missing, and its last column has their ids.
  void Place(RowBatch batch, bool has_gaps, Run& run, Sorter& sorter) {
    const std::span<const RowRef> entries = RefsIn(order_);
    std::vector<RowRef> rows;
    std::vector<uint32_t> places;
    const auto next_id = [&] { return ids_[entries[placed_].row]; };
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (has_gaps) {
        const uint64_t own = batch.columns.back().values.as<uint64_t>()[row];
        while ((uint64_t{next_id().file} << kRowIdShift | next_id().row) != own) ++placed_;
      }
      for (const RowId id = next_id(); placed_ < entries.size() && next_id() == id; ++placed_) {
        rows.push_back({0, row});
        places.push_back(entries[placed_].row);
      }
    }
    if (has_gaps) batch.columns.pop_back();
    auto place = places.begin();
    const auto add = [&](RowBatch some) {
      some.columns.push_back(NumberColumn(some.rows, [&](size_t) { return *place++; }));
      sorter.Add(std::move(some));
    };
    if (rows.size() == batch.rows) return add(std::move(batch));
    const Pile pile = {WholeOf(std::move(batch))};
    const uint64_t most_bytes = run.budget().limit() / 32;
    const size_t most_rows = most_bytes / BytesPerRow(pile) + 1;
    for (std::span<const RowRef> left = rows; !left.empty();) {
      const std::span<const RowRef> some = left.first(std::min(most_rows, left.size()));
      std::vector<RowBatch> copies;
      run.Execute([&] {
        Arrange(pile, some, most_bytes, nullptr,
                [&](RowBatch copy) { copies.push_back(std::move(copy)); });
      });
      for (RowBatch& copy : copies) add(std::move(copy));
      left = left.subspan(some.size());
    }
  }

 private:
  std::vector<RowId> ids_;
  Bytes order_;
  size_t placed_ = 0;
};

// Whether few rows are chosen, and no file has to be read to find where they are.
bool IsSmallLookUp(const ScanPlan& plan) {
  constexpr size_t kFewRows = 1024;
  if (plan.live_slot || !plan.table->options().cache) return false;
  if (const auto* ids = std::get_if<std::vector<RowId>>(&plan.chosen_rows))
    return ids->size() <= kFewRows;
  const auto* positions = std::get_if<std::vector<uint64_t>>(&plan.chosen_rows);
  if (positions == nullptr || positions->size() > kFewRows) return false;
  for (size_t file = 0; file < plan.table->parts().size(); ++file) {
    if (!plan.table->RowsOf(file)) return false;
  }
  return true;
}

// One sweep reads the rows that may be wanted, and a sorter puts them in order: by their keys or,
// if their identities were found first, by their places among those.
class SortedScan final : public BatchSource {
 public:
  SortedScan(const ScanPlan& plan, Run& run) : plan_(plan), run_(run), files_(plan, run) {
    if (IsSmallLookUp(plan)) run.ExpectLittleWork();
  }

  std::optional<RowBatch> Next() override {
    if (plan_.options.limit == 0) return std::nullopt;
    Sorter& sorter = sorter_ ? *sorter_ : ReadAll();
    std::optional<RowBatch> batch = sorter.Next(plan_.output, plan_.options.batch_rows);
    if (batch) run_.AddProgress(weight_of_a_row_ * static_cast<double>(batch->rows));
    return batch;
  }

 private:
  static constexpr double kWeightOfOutput = 0.1;

  Sorter& ReadAll() {
    Sweep sweep = Sweep::Of(plan_, run_);
    sweep.output = InputsOf(plan_.output, plan_.columns);
    sweep.batch_rows = 0;
    sweep.limit.reset();
    sweep.memory = run_.budget().limit() / 8 * 3;
    sweep.weight = 1 - kWeightOfOutput;
    std::optional<WantedRows> wanted;
    if (plan_.order.empty() || plan_.options.limit) {
      sweep.map_file = [this](size_t file) { return files_.Get(file); };
      run_.Execute([&] { wanted = FindRows(sweep); });
    }
    std::vector<SortKey> keys = {{sweep.output.slots.size(), {TypeId::kUInt64}}};
    const std::optional<size_t> ids = wanted ? plan_.row_id_slot : std::nullopt;
    if (ids) {
      std::vector<size_t> slots = plan_.output.slots;
      slots.push_back(*ids);
      sweep.output = MakeProjection(std::move(slots), plan_.columns, {}, StringLayout::kAsStored);
      sweep.output.form = Projection::Form::kRaw;
    }
    if (!wanted) {
      SortInput input = SortInput::Of(plan_, plan_.order);
      sweep.output = std::move(input.columns);
      keys = std::move(input.keys);
    }
    Sorter& sorter = *(sorter_ = std::make_unique<Sorter>(
                           std::move(keys), wanted ? std::nullopt : plan_.options.limit,
                           run_.budget().limit() / 3, run_));
    if (!wanted && plan_.options.limit)
      sweep.refine = [&sorter](RowBatch batch) { return sorter.Trimmed(std::move(batch)); };

    sweep_ = Start(std::move(sweep));
    uint64_t rows = 0;
    while (std::optional<RowBatch> batch = sweep_->Next()) {
      rows += batch->rows;
      wanted ? wanted->Place(std::move(*batch), ids.has_value(), run_, sorter)
             : sorter.Add(std::move(*batch));
    }
    weight_of_a_row_ = kWeightOfOutput / static_cast<double>(std::max<uint64_t>(rows, 1));
    return sorter;
  }

  // Narrows `sweep` as far as it can. Nothing if its rows have still to be sorted by their keys.
  std::optional<WantedRows> FindRows(Sweep& sweep) {
    TopRows top;
    if (const auto* positions = std::get_if<std::vector<uint64_t>>(&plan_.chosen_rows)) {
      top.ids = Locate(files_, *positions);
    } else if (const auto* ids = std::get_if<std::vector<RowId>>(&plan_.chosen_rows)) {
      CheckIds(files_, top.ids = *ids);
    } else {
      top = FindTopRows(files_);
      sweep.counts_files = false;
      sweep.weight -= top.weight;
    }
    WantedRows wanted(std::move(top.ids));
    sweep.files = wanted.Files();
    if (top.unsearched.empty() && !top.has_open_ties) return wanted;
    for (const uint32_t number : top.unsearched) sweep.files.push_back({number});
    std::ranges::sort(sweep.files, {}, &Sweep::File::number);
    return std::nullopt;
  }

  const ScanPlan& plan_;
  Run& run_;
  MappingCache files_;
  std::unique_ptr<Sorter> sorter_;
  std::unique_ptr<BatchSource> sweep_;

  double weight_of_a_row_ = 0;
};

}  // namespace

std::unique_ptr<BatchSource> ScanSorted(const ScanPlan& plan, Run& run) {
  return std::make_unique<SortedScan>(plan, run);
}

}  // namespace lakesift
