#include "scan/block_scan.h"

#include <algorithm>

#include "column/gather.h"

namespace lakesift {
namespace {

constexpr uint64_t kLeastBlockBytes = uint64_t{16} << 10;
constexpr uint64_t kMostBlockBytes = uint64_t{1} << 20;

// Which of `rows`, in turn, have no fault.
Bitmap WithoutFaults(const Selection& rows, std::span<const Fault> faults) {
  Bitmap faulty(rows.size(), false);
  for (const Fault& fault : faults) faulty.Set(fault.row - rows.window().begin);
  faulty.Flip();
  return rows.all() ? std::move(faulty) : faulty.Gather(rows.mask());
}

// Drops the rows, and the values in `columns`, whose verdict is false.
void Keep(Bitmap verdicts, Selection& rows, SlotColumns& columns) {
  rows.Refine(rows.Slice(rows.window()), verdicts);
  const Selection kept(0, std::move(verdicts));
  for (auto& [slot, column] : columns) column = Filtered(column, kept);
}

}  // namespace

struct BlockScan::Part {
  Selection rows;  // Those of the batch.
  RowBatch batch{};
  std::vector<Fault> faults{};  // Ascending, one a row.
};

BlockScan::BlockScan(const ScanPlan& plan, Run& run, MappingPtr mapping,
                     SegmentColumns::Finisher finish)
    : plan_(plan), run_(run), mapping_(std::move(mapping)), finish_(std::move(finish)) {
  if (!finish_)
    finish_ = [&plan](size_t index, const Column& values) {
      return plan.output.Finish(index, values);
    };
  for (const Conjunct& conjunct : plan.filter)
    filter_slots_.insert(filter_slots_.end(), conjunct.predicate->slots.begin(),
                         conjunct.predicate->slots.end());
  filter_slots_ = DistinctSlots(std::move(filter_slots_));
  std::vector<size_t> wanted = plan.output.slots;
  wanted.insert(wanted.end(), plan.checked_slots.begin(), plan.checked_slots.end());
  wanted = DistinctSlots(std::move(wanted));
  std::set_difference(wanted.begin(), wanted.end(), filter_slots_.begin(), filter_slots_.end(),
                      std::back_inserter(payload_slots_));
}

std::unique_ptr<BlockStream> BlockScan::Open(const RowRanges* wanted) const {
  std::vector<size_t> slots = filter_slots_;
  slots.insert(slots.end(), payload_slots_.begin(), payload_slots_.end());
  if (wanted != nullptr && wanted->empty()) slots.clear();
  // Values can take several times the room of their text.
  const size_t block_bytes = std::clamp(run_.budget().limit() / 32 / run_.allowances().threads,
                                        kLeastBlockBytes, kMostBlockBytes);
  const RunShare share{run_.pool(), run_.context(), run_.allowances().read};
  return WithPlace([&] { return mapping_->file().path; },
                   [&] {
                     return mapping_->file().forward->Open(
                         {mapping_->StoredPaths(slots), block_bytes, run_.counters(),
                          [&pool = run_.pool()] { pool.CheckRunning(); }, &share,
                          mapping_->PushDown(plan_.filter, plan_.options.pruning), wanted});
                   });
}

std::unique_ptr<Block> BlockScan::Next(BlockStream& blocks) const {
  run_.pool().CheckRunning();
  return WithPlace([&] { return mapping_->file().path; }, [&] { return blocks.Next(); });
}

BlockScan::Part BlockScan::ReadPart(const Block& block, const Selection& rows) const {
  Part part{rows.Slice(rows.window())};
  SlotColumns columns;
  // Returns which of the rows are sound.
  const auto convert = [&](std::span<const size_t> slots, bool wants_whole_records) {
    const size_t known = part.faults.size();
    std::vector<Column> values = mapping_->Convert(block, slots, part.rows, wants_whole_records,
                                                   part.faults, run_.report()->warnings);
    for (size_t i = 0; i < slots.size(); ++i) columns.emplace(slots[i], std::move(values[i]));
    return WithoutFaults(part.rows, std::span(part.faults).subspan(known));
  };

  if (!plan_.filter.empty()) {
    Bitmap passes = convert(filter_slots_, false);
    Evaluator evaluator;
    for (const Conjunct& conjunct : plan_.filter)
      passes &= evaluator.Run(*conjunct.predicate, columns, rows.count());
    std::erase_if(columns, [&](const auto& entry) {
      return std::find(plan_.output.slots.begin(), plan_.output.slots.end(), entry.first) ==
             plan_.output.slots.end();
    });
    Keep(std::move(passes), part.rows, columns);
  }
  if (!part.rows.empty() &&
      (plan_.filter.empty() || !payload_slots_.empty() || plan_.wants_whole_records)) {
    Keep(convert(payload_slots_, plan_.wants_whole_records), part.rows, columns);
  }

  std::stable_sort(part.faults.begin(), part.faults.end(),
                   [](const Fault& a, const Fault& b) { return a.row < b.row; });
  part.faults.erase(std::unique(part.faults.begin(), part.faults.end(),
                                [](const Fault& a, const Fault& b) { return a.row == b.row; }),
                    part.faults.end());
  part.batch.rows = part.rows.count();
  for (size_t i = 0; i < plan_.output.slots.size() && !part.rows.empty(); ++i) {
    const size_t slot = plan_.output.slots[i];
    part.batch.columns.push_back(
        WithPlace([&] { return "column " + plan_.columns[slot].field.name; },
                  [&] { return finish_(i, std::move(columns.at(slot))); }));
  }
  return part;
}

BlockResult BlockScan::Read(const Block& block, const RowRanges* wanted) const {
  Selection rows = wanted != nullptr ? Selection(block.rows(), *wanted) : Selection(block.rows());
  rows.MoveTo(0);
  const bool goes_on = plan_.options.on_corrupt.goes_on;
  BlockResult result;
  uint64_t rows_before = 0;
  size_t count = std::min<uint64_t>(run_.allowances().read.batch_rows, rows.count());
  const auto read = [&](const Selection& window) {
    Part part = ReadPart(block, window);
    if (!goes_on && !part.faults.empty()) {
      part.faults.resize(1);
      part.batch.Truncate(part.rows.Count({0, part.faults[0].row}));
    }
    uint64_t row = 0;
    uint64_t passed = 0;
    for (Fault& fault : part.faults) {
      passed += part.rows.Count({std::exchange(row, fault.row), fault.row});
      result.corrupt.push_back({block.Describe(std::move(fault)), rows_before + passed});
      result.corrupt.back().record.file = mapping_->file().path;
    }
    rows_before += part.batch.rows;
    if (part.batch.rows > 0) result.batches.push_back(std::move(part.batch));
  };
  for (uint64_t row = 0; row < rows.window().end && (goes_on || result.corrupt.empty());) {
    run_.pool().CheckRunning();
    const Selection window = WithPlace([&] { return mapping_->file().path; },
                                       [&] { return ReadFitting(rows, row, count, read); });
    if (window.empty()) break;
    row = window.window().end;
  }
  return result;
}

void ReportCorrupt(const ScanPlan& plan, Run& run, std::span<const PlacedRecord> records,
                   uint64_t rows_left) {
  const OnCorrupt& treatment = plan.options.on_corrupt;
  for (const auto& [record, rows_before] : records) {
    if (rows_before >= rows_left) return;
    run.counters().Add(&Metrics::corrupt_records);
    treatment.callback ? treatment.callback(record) : run.report()->warnings.AddSkipped(record);
  }
}

void FailCorrupt(const CorruptRecord& record, bool could_skip) {
  FailBadData("{}{}", Describe(record), could_skip ? " (on_corrupt can skip such records)" : "");
}

}  // namespace lakesift
