#include "table/snapshot/file_search.h"

#include <algorithm>
#include <cmath>

#include "expr/evaluate.h"
#include "expr/prune/predict.h"

namespace lakesift {
namespace {

const Filter kNoFilter;

bool IsNan(const std::optional<Scalar>& bound) {
  return bound && std::holds_alternative<double>(*bound) && std::isnan(std::get<double>(*bound));
}

auto BySlot(const FileSearch& search, const FileJudge::TargetBounds& bounds_of) {
  return [&](size_t slot) {
    const std::optional<size_t> target = search.TargetOf(slot);
    return target ? bounds_of(*target) : Bounds();
  };
}

}  // namespace

FileSearch::FileSearch(const Layout& layout, const Request& request)
    : filter_(&request.filter),
      threads_(request.threads),
      ranking_(request.ranking),
      target_of_slot_(request.paths.size()) {
  const auto add = [&](size_t slot) {
    const FieldPath& path = request.paths[slot];
    if (path.empty() || target_of_slot_[slot]) return;
    const TableField& field = layout.At(path);
    const Family family = FamilyOf(field.field.type);
    if (IsNested(family) || family == Family::kNull) return;
    target_of_slot_[slot] = targets_.size();
    targets_.push_back({path, &field});
    if (IsWhole(family)) targets_.back().range = RangeOf(field.field.type);
  };
  for (const Conjunct& conjunct : request.filter)
    std::ranges::for_each(conjunct.predicate->slots, add);
  if (ranking_) add(ranking_->slot);
}

FileSearch::FileSearch(std::vector<Target> targets, size_t threads)
    : filter_(&kNoFilter), threads_(threads), needs_deletes_(false), targets_(std::move(targets)) {}

bool FileSearch::HasTarget(int32_t field) const {
  return std::ranges::any_of(targets_,
                             [&](const Target& target) { return target.field->id == field; });
}

Bounds FileSearch::Complete(size_t target, Bounds stated, const FilePartition& partition) const {
  const int32_t field = targets_[target].field->id;
  if (partition.ConstantOf(field) != nullptr) return partition.BoundsOf(field);
  if (IsNan(stated.least) || IsNan(stated.most) ||
      (stated.least && stated.most && *stated.most < *stated.least))
    stated.least = stated.most = std::nullopt;
  if (!partition.ranges.empty())
    stated = Intersection(std::move(stated), partition.BoundsOf(field));
  // Those that were widened may have left the type.
  if (const std::optional<WholeRange>& range = targets_[target].range) {
    for (std::optional<Scalar>* bound : {&stated.least, &stated.most}) {
      if (Int256* whole = *bound ? std::get_if<Int256>(&**bound) : nullptr)
        *whole = std::clamp(*whole, range->least, range->most);
    }
  }
  return stated;
}

Bounds FileSearch::OfNullCount(const Target& target, std::optional<uint64_t> nulls,
                               std::optional<uint64_t> rows) {
  if (!nulls || target.path.size() > 1) return {};
  return nulls == rows ? Bounds::OnlyNulls() : Bounds{.may_have_null = nulls != 0};
}

Verdict FileJudge::JudgeBy(const Predicate& predicate, const TargetBounds& bounds_of) const {
  return Judge(predicate, BySlot(search_, bounds_of));
}

std::optional<bool> FileJudge::Evaluate(const Predicate& predicate,
                                        const FilePartition& partition) const {
  SlotColumns values;
  for (const size_t slot : predicate.slots) {
    const std::optional<size_t> target = search_.TargetOf(slot);
    if (!target) return std::nullopt;
    const TableField& field = *search_.targets()[*target].field;
    const FilePartition::Constant* constant = partition.ConstantOf(field.id);
    if (constant == nullptr) return std::nullopt;
    values.emplace(slot, SingleOrNull(field.field.type, constant->value));
  }
  return Evaluator().Run(predicate, values, 1).Get(0);
}

bool FileJudge::MissesBuckets(const Predicate& predicate, const FilePartition& partition) {
  if (predicate.kind != Predicate::Kind::kTest || predicate.negated ||
      predicate.left->kind != Term::Kind::kColumn || predicate.test->points().empty())
    return false;
  const std::optional<size_t> target = search_.TargetOf(predicate.left->slot);
  if (!target) return false;
  const TableField& field = *search_.targets()[*target].field;
  return std::ranges::any_of(partition.buckets, [&](const FilePartition::Buckets& buckets) {
    if (buckets.field != field.id) return false;
    std::vector<uint32_t>& wanted = wanted_buckets_[{&predicate, buckets.count}];
    if (wanted.empty()) {
      for (const Scalar& point : predicate.test->points())
        wanted.push_back(buckets.bucket_of(point, field.field.type, buckets.count));
      std::ranges::sort(wanted);
    }
    const auto next = std::ranges::lower_bound(wanted, buckets.first);
    return next == wanted.end() || *next > buckets.last;
  });
}

bool FileJudge::MayPass(const FilePartition& partition) {
  const TargetBounds bounds_of = [&](size_t target) {
    return search_.Complete(target, {}, partition);
  };
  const auto of_slot = BySlot(search_, bounds_of);
  const auto is_refuted = [&](const Predicate& part) {
    if (!part.left) return false;
    const Verdict verdict = Judge(part, of_slot);
    return !verdict.some_may_pass ||
           (verdict.some_may_fail &&
            (MissesBuckets(part, partition) || Evaluate(part, partition) == false));
  };
  return std::ranges::all_of(search_.filter(), [&](const Conjunct& conjunct) {
    return MayHold(*conjunct.predicate, is_refuted, of_slot);
  });
}

bool FileJudge::MayPass(const TargetBounds& bounds_of) const {
  return std::ranges::all_of(search_.filter(), [&](const Conjunct& conjunct) {
    return JudgeBy(*conjunct.predicate, bounds_of).some_may_pass;
  });
}

bool FileJudge::AllPass(const FilePartition& partition, const TargetBounds& bounds_of) const {
  return std::ranges::all_of(search_.filter(), [&](const Conjunct& conjunct) {
    return !JudgeBy(*conjunct.predicate, bounds_of).some_may_fail ||
           Evaluate(*conjunct.predicate, partition) == true;
  });
}

const std::shared_ptr<const FilePartition>& PartitionMemo::Find(
    std::string_view stored, const std::function<FilePartition()>& read) {
  constexpr size_t kPlaces = 256;
  known_.resize(kPlaces);
  Known& known = known_[std::hash<std::string_view>()(stored) % kPlaces];
  if (known.is_set && known.stored == stored) return known.partition;
  FilePartition partition = read();
  known.partition = !judge_ || judge_->MayPass(partition)
                        ? std::make_shared<const FilePartition>(std::move(partition))
                        : nullptr;
  known.stored = stored;
  known.is_set = true;
  return known.partition;
}

}  // namespace lakesift
