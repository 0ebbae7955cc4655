#include "query/run/block_converter.h"

#include <algorithm>

#include "column/gather.h"

namespace lakesift {
namespace {

size_t CountLeaves(const DataType& type) {
  size_t count = type.children.empty() ? 1 : 0;
  for (const Field& child : type.children) count += CountLeaves(child.type);
  return count;
}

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

BlockConverter::BlockConverter(const ScanPlan& plan, Run& run, MappingPtr mapping,
                               const Projection& output)
    : plan_(plan), run_(run), mapping_(std::move(mapping)), output_(output) {
  const auto bounds_of = [&](size_t slot) { return mapping_->BoundsOf(slot); };
  conjuncts_ = OpenConjuncts(plan.filter, run, bounds_of)
                   .value_or(std::vector<OpenConjunct>{{Constant(false)}});
  // Functions then run only at the rows that plain tests leave.
  std::stable_partition(conjuncts_.begin(), conjuncts_.end(),
                        [](const OpenConjunct& one) { return !one.predicate->computes; });
  for (const Conjunct& conjunct : plan.filter)
    std::ranges::copy(conjunct.predicate->slots, std::back_inserter(filter_slots_));
  filter_slots_ = DistinctSlots(std::move(filter_slots_));
  std::vector<size_t> wanted = DistinctSlots(output.slots);
  std::ranges::set_difference(filter_slots_, wanted, std::back_inserter(unwanted_slots_));
  std::ranges::copy(plan.checked_slots, std::back_inserter(wanted));
  std::ranges::set_difference(DistinctSlots(std::move(wanted)), filter_slots_,
                              std::back_inserter(payload_slots_));
  for (const std::vector<size_t>* slots : {&filter_slots_, &payload_slots_}) {
    for (const size_t slot : *slots) leaf_count_ += CountLeaves(plan.columns[slot].field.type);
  }
}

std::vector<FieldPath> BlockConverter::StoredPaths() const {
  std::vector<size_t> slots = filter_slots_;
  std::ranges::copy(payload_slots_, std::back_inserter(slots));
  return mapping_->StoredPaths(slots);
}

RowBatch BlockConverter::ConvertSound(const Block& block, Selection& rows,
                                      std::vector<Fault>& faults) const {
  SlotColumns columns;
  // Returns which of the rows are sound.
  const auto convert = [&](std::span<const size_t> slots, bool wants_whole_records) {
    const size_t known = faults.size();
    std::vector<Column> values =
        mapping_->Convert(block, slots, rows, wants_whole_records, faults, run_.report()->warnings);
    for (size_t i = 0; i < slots.size(); ++i) columns.emplace(slots[i], std::move(values[i]));
    return WithoutFaults(rows, std::span(faults).subspan(known));
  };
  Evaluator evaluator(&run_.report()->warnings);
  if (!plan_.filter.empty()) {
    Bitmap passes = convert(filter_slots_, false);
    for (const OpenConjunct& conjunct : conjuncts_)
      evaluator.Narrow(*conjunct.predicate, columns, passes);
    for (const size_t slot : unwanted_slots_) columns.erase(slot);
    Keep(std::move(passes), rows, columns);
  }
  if (!rows.empty() &&
      (plan_.filter.empty() || !payload_slots_.empty() || plan_.wants_whole_records))
    Keep(convert(payload_slots_, plan_.wants_whole_records), rows, columns);

  RowBatch batch{rows.count()};
  for (size_t i = 0; i < output_.slots.size() && !rows.empty(); ++i) {
    const size_t slot = output_.slots[i];
    batch.columns.push_back(
        WithPlace([&] { return "column " + plan_.columns[slot].field.name; },
                  [&] { return output_.Finish(i, columns.extract(slot).mapped()); }));
  }
  return output_.Compute(std::move(batch), evaluator);
}

Yield BlockConverter::Convert(const Block& block, const Selection& rows) const {
  Selection sound = rows.Slice(rows.window());
  std::vector<Fault> faults;
  Yield yield{ConvertSound(block, sound, faults)};
  std::ranges::stable_sort(faults, {}, &Fault::row);
  const auto is_same_row = [](const Fault& a, const Fault& b) { return a.row == b.row; };
  faults.erase(std::unique(faults.begin(), faults.end(), is_same_row), faults.end());
  if (!plan_.options.on_corrupt.goes_on && !faults.empty()) {
    faults.resize(1);
    yield.batch.Truncate(sound.Count({0, faults[0].row}));
  }
  uint64_t row = 0;
  uint64_t passed = 0;
  for (Fault& fault : faults) {
    passed += sound.Count({std::exchange(row, fault.row), fault.row});
    yield.corrupt.push_back({block.Describe(std::move(fault)), passed});
    yield.corrupt.back().record.file = mapping_->file().path;
  }
  return yield;
}

}  // namespace lakesift
