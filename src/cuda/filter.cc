#include "cuda/filter.h"

#include <algorithm>

#include "column/type_traits.h"
#include "cuda/program.h"
#include "expr/prune/predict.h"

namespace lakesift::cuda {
namespace {

void PruneWithPageIndex(Pass& pass, LiveRows& rows) {
  if (!pass.step().use_page_index || !pass.plan().page_index) return;
  Bitmap candidates;
  for (size_t group = 0; group < pass.size(); ++group) {
    HybridSegment& segment = pass.segment(group);
    const RowRanges possible = pass.Finish(group, segment.filter().PruneWithZones());
    candidates.Append(Selection({0, segment.columns().rows()}, possible).ToMask());
  }
  if (candidates.Count() < candidates.size()) rows.Assign(candidates);
}

// Those with the fewest bytes go first, and may spare the pages of the others.
std::vector<PredicatePtr> ConjunctsByCost(Pass& pass) {
  std::multimap<uint64_t, PredicatePtr> by_cost;
  for (const Conjunct& conjunct : pass.plan().filter) {
    const ColumnCost cost =
        WithPlace([&] { return pass.PlaceOf(0, 0); },
                  [&] { return pass.segment(0).columns().CostOf(conjunct.predicate->slots); });
    by_cost.emplace(cost.stored + cost.decoded, conjunct.predicate);
  }
  std::vector<PredicatePtr> ordered;
  for (const auto& [cost, predicate] : by_cost) ordered.push_back(predicate);
  return ordered;
}

bool TryOnDevice(Pass& pass, Decoder& decoder, const Predicate& predicate, LiveRows& rows) {
  const Program program(pass.plan(), predicate);
  if (!program.refusal().empty()) return false;
  const std::vector<size_t>& slots = predicate.slots;
  const std::vector<std::optional<Decoded>> columns = decoder.Decode(slots, rows);
  if (!std::all_of(columns.begin(), columns.end(), [](const auto& c) { return c.has_value(); }))
    return false;
  rows.Refine(program.Link(pass.queue(), [&](size_t slot) {
    return columns[std::find(slots.begin(), slots.end(), slot) - slots.begin()].value().cells;
  }));
  return true;
}

void ApplyOnCpu(Pass& pass, const std::vector<OpenConjunct>& conjuncts, LiveRows& rows) {
  std::vector<Selection> groups = rows.Download();
  ParallelFor(groups.size(), [&](size_t group) {
    if (groups[group].empty()) return;
    SegmentFilter filter(conjuncts, pass.segment(group).columns());
    pass.Finish(group, filter.Apply(groups[group], {}));
  });
  Bitmap passed;
  for (const Selection& group : groups) passed.Append(group.ToMask());
  rows.Assign(passed);
  pass.tally().Add(&DeviceMetrics::conjuncts_on_cpu, conjuncts.size() * pass.size());
}

// Tests parts of the filter on the dictionaries of a pass, each on those of all groups at once.
class DictionaryJudge {
 public:
  DictionaryJudge(Pass& pass, std::map<size_t, Dictionaries> dictionaries)
      : pass_(pass), dictionaries_(std::move(dictionaries)) {}

  bool Has(size_t slot, size_t group) const {
    const std::vector<size_t>& groups = dictionaries_.at(slot).groups;
    return std::binary_search(groups.begin(), groups.end(), group);
  }

  // Requires a part that the kernels can run, on a dictionary that is here.
  bool Refutes(const Predicate& part, size_t group) {
    if (!refuted_.contains(&part)) refuted_[&part] = Test(part);
    return refuted_[&part][group];
  }

 private:
  std::vector<bool> Test(const Predicate& part) {
    std::vector<bool> refuted(pass_.size());
    // Nulls are never entries, so a part that is true for null may hold whatever the entries say.
    const size_t slot = part.slots[0];
    const DataType type = PlainType(pass_.plan().columns[slot].field.type);
    if (Evaluator().Run(part, {{slot, NullColumn(type, 1)}}, 1).Get(0)) return refuted;

    const Dictionaries& column = dictionaries_.at(slot);
    LiveRows entries(pass_.queue(), column.starts);
    entries.Refine(
        Program(pass_.plan(), part).Link(pass_.queue(), [&](size_t) { return column.entries; }));
    for (size_t i = 0; i < column.groups.size(); ++i)
      refuted[column.groups[i]] = entries.CountIn(i) == 0;
    return refuted;
  }

  Pass& pass_;
  std::map<size_t, Dictionaries> dictionaries_;
  std::map<const Predicate*, std::vector<bool>> refuted_;
};

using Parts = std::vector<const Predicate*>;

}  // namespace

void ApplyFilter(Pass& pass, Decoder& decoder, LiveRows& rows) {
  if (pass.plan().filter.empty()) return;
  PruneWithPageIndex(pass, rows);
  std::vector<OpenConjunct> for_cpu;
  for (const PredicatePtr& predicate : ConjunctsByCost(pass)) {
    if (rows.count() == 0) return;
    CheckCancelled();
    if (TryOnDevice(pass, decoder, *predicate, rows)) {
      pass.tally().Add(&DeviceMetrics::conjuncts_on_device, pass.size());
    } else {
      for_cpu.push_back({predicate});
    }
  }
  if (!for_cpu.empty() && rows.count() > 0) ApplyOnCpu(pass, for_cpu, rows);
}

std::vector<size_t> RefuteByDictionaries(Pass& pass) {
  std::map<const Predicate*, bool> has_kernels;
  const auto runs_on_device = [&](const Predicate* part) {
    if (!has_kernels.contains(part))
      has_kernels[part] = Program(pass.plan(), *part).refusal().empty();
    return has_kernels[part];
  };
  std::vector<Parts> parts;
  std::map<size_t, std::vector<size_t>> wanted;
  for (size_t group = 0; group < pass.size(); ++group) {
    HybridSegment& segment = pass.segment(group);
    parts.push_back(segment.filter().DictionaryParts());
    if (!std::all_of(parts[group].begin(), parts[group].end(), runs_on_device)) continue;
    for (const size_t slot : segment.filter().DictionarySlots()) wanted[slot].push_back(group);
  }
  Decoder decoder(pass);
  DictionaryJudge judge(pass, decoder.DecodeDictionaries(wanted));

  std::vector<size_t> refuted;
  for (size_t group = 0; group < pass.size(); ++group) {
    const Parts& asked = parts[group];
    const bool is_on_device = std::all_of(asked.begin(), asked.end(), runs_on_device) &&
                              std::all_of(asked.begin(), asked.end(), [&](const Predicate* part) {
                                return judge.Has(part->slots[0], group);
                              });
    SegmentFilter& filter = pass.segment(group).filter();
    Parts impossible;
    std::ranges::copy_if(asked, std::back_inserter(impossible), [&](const Predicate* part) {
      return is_on_device && judge.Refutes(*part, group);
    });
    if (is_on_device ? !filter.SurvivesWithout(std::move(impossible))
                     : !pass.Finish(group, filter.PassesDictionaries()))
      refuted.push_back(pass.NumberInFile(group));
    if (asked.empty()) continue;
    pass.tally().Add(is_on_device ? &DeviceMetrics::groups_judged_on_device
                                  : &DeviceMetrics::groups_judged_on_cpu);
  }
  pass.queue().Wait();
  return refuted;
}

}  // namespace lakesift::cuda
