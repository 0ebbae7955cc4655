#pragma once

#include <functional>
#include <span>

#include "expr/predicate.h"
#include "expr/prune/bounds.h"

// What metadata says of a predicate, before any row is read.
namespace lakesift {

// What holds of a term's values in rows whose columns lie within `bounds_of(slot)`.
Bounds BoundsOfTerm(const Term& term, const std::function<Bounds(size_t slot)>& bounds_of);

// Judges rows whose columns lie within `bounds_of(slot)`.
Verdict Judge(const Predicate& predicate, const std::function<Bounds(size_t slot)>& bounds_of);

struct Prediction {
  RowRanges possible;  // The predicate is true nowhere else.
  RowRanges certain;   // It is true in all of these.
};

// `zones_of(slot)` gives ascending zones that cover `rows`, or none when nothing is known.
Prediction Predict(const Predicate& predicate, RowRange rows,
                   const std::function<std::span<const Zone>(size_t slot)>& zones_of);

// Whether a predicate can be true for some row, given `refuted`, which says of any of its parts
// that it is true for none. With `bounds_of`, it may pass over parts that those settle.
bool MayHold(const Predicate& predicate, const std::function<bool(const Predicate&)>& refuted,
             const std::function<Bounds(size_t slot)>& bounds_of = nullptr);

// The parts of a predicate that satisfy `provable`, and whose refutation could help to refute it.
// Empty if the predicate may hold even with all of them refuted.
std::vector<const Predicate*> RefutableParts(const Predicate& predicate,
                                             const std::function<bool(const Predicate&)>& provable);

}  // namespace lakesift
