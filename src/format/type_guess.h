#pragma once

#include <string_view>

#include "format/forward.h"

namespace lakesift {

// What one value of a text format shows of its column's type.
enum class Sign : uint8_t {
  kBool,
  kInteger,
  kWideInteger,  // One that a double may not hold exactly.
  kFloat,
  kDate,
  kTimestamp,
  kZonedTimestamp,
  kTime,
  kNanoseconds,  // Goes with one of the three above.
  kText,
};

// The narrowest type that holds all values seen, without changing any.
class TypeGuess {
 public:
  void Add(Sign sign) { signs_ |= 1U << static_cast<int>(sign); }
  void Add(const TypeGuess& other) { signs_ |= other.signs_; }
  void AddInteger(int64_t value) { Add(FitsDouble(value) ? Sign::kInteger : Sign::kWideInteger); }
  // A number as a program writes it. One that neither an int64 nor a double can hold is text.
  void AddNumber(std::string_view text);
  // An ISO 8601 date, timestamp or time of day. Anything else is text.
  void AddIso(std::string_view text);

  bool Has(Sign sign) const { return (signs_ >> static_cast<int>(sign) & 1) != 0; }
  // The null type if there was no value.
  DataType type() const;

  static bool FitsDouble(int64_t value) {
    return value >= -kLargestExact && value <= kLargestExact;
  }

 private:
  static constexpr int64_t kLargestExact = int64_t{1} << 53;

  uint32_t signs_ = 0;
};

// Whether the text names NaN or an infinity.
bool IsFloatWord(std::string_view text);

// Whether a number, as a program writes it, is no integer that a double would round.
bool FitsInferredFloat(std::string_view number);

// Whether ISO text that parses loses neither its time of day nor its zone in an inferred `type`.
bool IsoKeepsMeaning(std::string_view text, const DataType& type);

// Turns the null type into text, at any depth, so that whatever comes later fits.
void NullsAsText(DataType& type);

// Gives the columns of `layout` the types that are expected of them, and notes which are declared.
// Returns, for each column, whether there was one.
std::vector<bool> ApplyExpected(const Expected& expected, TextLayout& layout);

}  // namespace lakesift
