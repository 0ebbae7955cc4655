#pragma once

#include "expr/syntax/syntax.h"

// What calls mean before any type is known.
namespace lakesift {

// The call in the terms of others, as ifnull is of coalesce. Null if it is no shorthand.
SyntaxPtr Expanded(const Syntax& call);

// The call that a name such as current_date stands for where no column has it. Else null.
SyntaxPtr ClockCallNamed(const Syntax& column);

bool ReadsClock(const Syntax& node);

inline constexpr std::string_view kAggregates[] = {"avg", "count", "count_if", "count_star",
                                                   "max", "mean",  "min",      "sum"};
bool IsAggregate(const Syntax& node);

void CheckArgumentCount(const Syntax& call, size_t least, size_t most);

}  // namespace lakesift
