#include "expr/prune/spread.h"

#include <algorithm>

#include "expr/prune/predict.h"

namespace lakesift {
namespace {

constexpr int kSlices = 16;

// The start of a slice of the numbers from `least` to `most`.
std::optional<Scalar> StartOf(int slice, const Scalar& least, const Scalar& most) {
  if (const auto* low = std::get_if<double>(&least))
    return *low + (std::get<double>(most) - *low) / kSlices * slice;
  const auto* low = std::get_if<Int256>(&least);
  if (low == nullptr) return std::nullopt;
  Int256 distance = (std::get<Int256>(most) - *low).Times(slice);
  distance.FloorDivide(kSlices);
  return *low + distance;
}

bool HoldsThroughout(const Predicate& predicate, const Scalar& least, const Scalar& most) {
  return !Judge(predicate, [&](size_t) { return Bounds{least, most, false, false}; }).some_may_fail;
}

// One value among few may still be rare, so an equality is never broad.
bool IsBroad(const Predicate& predicate, const Scalar& least, const Scalar& most) {
  if (predicate.test && !predicate.negated && !predicate.test->points().empty()) return false;
  for (int slice = 0; slice < kSlices; ++slice) {
    const std::optional<Scalar> start = StartOf(slice, least, most);
    const std::optional<Scalar> end = StartOf(slice + 1, least, most);
    if (start && end && HoldsThroughout(predicate, *start, *end)) return true;
  }
  return false;
}

}  // namespace

bool SeemsToPassInEveryPage(std::span<const PredicatePtr> conjuncts,
                            const std::function<Bounds(size_t slot)>& bounds_of) {
  size_t narrow = 0;
  return std::ranges::all_of(conjuncts, [&](const PredicatePtr& conjunct) {
    if (conjunct->slots.size() != 1 || conjunct->computes) return false;
    const Bounds bounds = bounds_of(conjunct->slots[0]);
    if (!bounds.least || !bounds.most) return false;
    // A test that passes an end of the range is one for which a page's bounds tell the truth.
    return IsBroad(*conjunct, *bounds.least, *bounds.most) ||
           (++narrow == 1 && (HoldsThroughout(*conjunct, *bounds.least, *bounds.least) ||
                              HoldsThroughout(*conjunct, *bounds.most, *bounds.most)));
  });
}

}  // namespace lakesift
