#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "expr/bind/call_site.h"

// The functions and operators of expressions. Each file of this folder has a table of some.
namespace lakesift {

struct LibraryEntry {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  // Checks and converts the arguments, and may drop the constants that its kernel has no use for.
  Function (*choose)(CallSite& call);
};

// Null if there is none.
const LibraryEntry* FindInLibrary(std::string_view name);
std::vector<std::string_view> LibraryNames();

std::span<const LibraryEntry> ArithmeticEntries();
std::span<const LibraryEntry> MathEntries();
std::span<const LibraryEntry> ExtremeEntries();
std::span<const LibraryEntry> TextEntries();
std::span<const LibraryEntry> RegexEntries();
std::span<const LibraryEntry> TimePartEntries();
std::span<const LibraryEntry> TimeShiftEntries();
std::span<const LibraryEntry> TimeTextEntries();
std::span<const LibraryEntry> NestedEntries();
std::span<const LibraryEntry> JsonEntries();

inline constexpr const char* kOverflowed = "overflowed";

// An operator of which an argument is a date, a time or an interval.
Function TimeArithmetic(CallSite& call);
// The sum, or the difference, of the stored numbers of two arguments that fit 64 bits.
Function SumOfStored(DataType type, bool subtracts);

}  // namespace lakesift
