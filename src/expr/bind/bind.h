#pragma once

#include <functional>

#include "expr/names.h"
#include "expr/predicate.h"
#include "expr/syntax/syntax.h"

// Resolves names, adding their columns to the slots, checks types and folds constants. All of these
// throw an Error that points at what is wrong.
namespace lakesift {

class WarningLog;

struct Scope {
  ColumnSlots& slots;
  // Unless it is null, it hears of comparisons with NULL, and of constants that overflow.
  WarningLog* warnings = nullptr;
  Timestamp now{};
  bool reads_clock = false;  // Binding sets it.
  // The term of a part that is not computed here, or null. May be null itself.
  std::function<TermPtr(const Syntax&)> given{};
};

// To the microsecond.
Timestamp CurrentTime();

// Parts that are always true are dropped.
Filter Bind(const Syntax& filter, Scope& scope);

TermPtr BindValue(const Syntax& value, Scope& scope);

}  // namespace lakesift
