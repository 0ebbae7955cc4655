#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>

#include "column/type_traits.h"
#include "format/csv/spelling.h"
#include "format/type_guess.h"

namespace lakesift::csv {

inline constexpr std::array kDecimalMarks = {'.', ','};
inline constexpr std::array kDateOrders = {DateOrder::kDayMonthYear, DateOrder::kMonthDayYear,
                                           DateOrder::kYearMonthDay};

// A value that depends on a spelling, for the message that asks for one.
struct Example {
  std::string_view text;
  uint64_t line = 0;
};

// What the sampled values of one column show, under every spelling at once.
class ColumnSample {
 public:
  // Where the `family` is already known, a value that does not fit is corrupt, so the spelling that
  // most values have is the column's.
  ColumnSample(const TextOptions& options, std::optional<Family> family)
      : options_(options), family_(family), is_typed_(family.has_value()) {}

  void Add(std::string_view text, uint64_t line);

  void MarkAsText() { is_text_ = !is_typed_; }

  // Bit i is set if the column is one of numbers under kDecimalMarks[i], and that makes a
  // difference.
  unsigned FittingMarks() const { return marked_.text.empty() ? 0 : Fitting(numbers_); }
  // The same for dates under kDateOrders.
  unsigned FittingOrders() const { return ordered_.text.empty() ? 0 : Fitting(moments_); }
  Example marked() const { return marked_; }
  Example ordered() const { return ordered_; }
  bool is_text() const { return is_text_; }
  bool has_comma() const { return has_comma_; }
  const std::set<std::string_view>& nulls() const { return nulls_; }

  std::string_view ThousandsUnder(size_t mark) const;

  DataType TypeUnder(size_t mark, std::string_view thousands, std::optional<DateOrder> order) const;

 private:
  // A column's values under one spelling.
  struct Reading {
    bool fits() const { return guess.type().id != TypeId::kString && !guess.Has(Sign::kText); }

    TypeGuess guess;
    std::string_view thousands;
    size_t misfits = 0;
  };

  unsigned Fitting(std::span<const Reading> readings) const;
  bool IsNull(std::string_view text);
  bool AddQuickly(std::string_view text);
  bool AddNumber(std::string_view text, uint64_t line);
  void AddReading(const std::optional<Number>& number, Reading& reading) const;
  bool AddTruth(std::string_view text);

  // Letters such as F and N are booleans only in the company of their opposites.
  bool IsTruthPair() const;
  bool AddMoment(std::string_view text, uint64_t line);
  void NoteSize(std::string_view text);

  // Such as "555 123 456" in every row.
  bool IsSpacedCode(size_t mark) const;

  const TextOptions& options_;
  std::optional<Family> family_;
  bool is_typed_;
  bool is_text_ = false;
  bool has_nan_ = false;
  bool has_comma_ = false;
  TypeGuess common_;  // Of the values that read the same under any spelling.
  std::array<Reading, kDecimalMarks.size()> numbers_{};
  std::array<Reading, kDateOrders.size()> moments_{};
  std::array<unsigned, 2> truth_pairs_{};
  Example marked_;
  Example ordered_;
  std::set<std::string_view> nulls_;
  size_t shortest_ = SIZE_MAX;
  size_t longest_ = 0;
};

}  // namespace lakesift::csv
