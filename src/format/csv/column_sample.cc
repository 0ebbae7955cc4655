#include "format/csv/column_sample.h"

#include <algorithm>

#include "base/text.h"
#include "format/quick_values.h"

namespace lakesift::csv {

void ColumnSample::Add(std::string_view text, uint64_t line) {
  if (is_text_ || text.empty() || IsNull(text)) return;
  if (!is_typed_) {
    is_text_ =
        !AddQuickly(text) && !AddNumber(text, line) && !AddTruth(text) && !AddMoment(text, line);
  } else if (family_ == Family::kExact || family_ == Family::kFloat) {
    if (!std::all_of(text.begin(), text.end(), IsDigit)) AddNumber(text, line);
  } else if (family_ == Family::kInstant) {
    AddMoment(text, line);
  }
}

std::string_view ColumnSample::ThousandsUnder(size_t mark) const {
  return is_text_ || (!is_typed_ && !numbers_[mark].fits()) || IsSpacedCode(mark)
             ? ""
             : numbers_[mark].thousands;
}

DataType ColumnSample::TypeUnder(size_t mark, std::string_view thousands,
                                 std::optional<DateOrder> order) const {
  const Reading& numbers = numbers_[mark];
  if (is_text_ || (!numbers.thousands.empty() && numbers.thousands != thousands) ||
      IsSpacedCode(mark) || !IsTruthPair() || (!ordered_.text.empty() && !order)) {
    return {TypeId::kString};
  }
  TypeGuess guess = common_;
  guess.Add(numbers.guess);
  guess.Add(moments_[static_cast<size_t>(order.value_or(DateOrder::kYearMonthDay))].guess);
  // Among whole numbers NaN stands for null.
  if (has_nan_ && guess.type().id == TypeId::kNull) guess.Add(Sign::kFloat);
  return guess.type();
}

unsigned ColumnSample::Fitting(std::span<const Reading> readings) const {
  unsigned fitting = 0;
  for (size_t i = 0; i < readings.size() && !is_text_; ++i) {
    TypeGuess all = common_;
    all.Add(readings[i].guess);
    const bool is_best = std::none_of(readings.begin(), readings.end(), [&](const Reading& other) {
      return other.misfits < readings[i].misfits;
    });
    if (is_typed_ ? is_best : all.type().id != TypeId::kString) fitting |= 1U << i;
  }
  return fitting;
}

bool ColumnSample::IsNull(std::string_view text) {
  if (const auto& listed = options_.null_values)
    return std::find(listed->begin(), listed->end(), text) != listed->end();
  if (IsDigit(text.back()) || !IsCommonNull(text)) return false;
  if (IsFloatWord(text)) {
    has_nan_ = true;
  } else {
    nulls_.insert(text);
  }
  return true;
}

bool ColumnSample::AddQuickly(std::string_view text) {
  int64_t whole = 0;
  int32_t days = 0;
  // The text may not be padded, and the quick rules read ahead.
  std::array<char, 32> padded{};
  if (text.size() > 16) return false;
  text = {padded.data(), text.copy(padded.data(), text.size())};
  if (QuickInteger(text, whole)) {
    common_.Add(Sign::kInteger);
    NoteSize(text);
    return true;
  }
  // Once a decimal comma is ruled out, a plain fraction has nothing more to show.
  if (double real = 0;
      !marked_.text.empty() && numbers_[1].guess.Has(Sign::kText) && QuickFloat(text, '.', real)) {
    numbers_[0].guess.Add(Sign::kFloat);
    return true;
  }
  if (!QuickDate(text, days)) return false;
  common_.Add(Sign::kDate);
  return true;
}

bool ColumnSample::AddNumber(std::string_view text, uint64_t line) {
  if (IsFloatWord(text)) {
    common_.Add(Sign::kFloat);
    return true;
  }
  const std::array numbers = {ReadNumber(text, kDecimalMarks[0]),
                              ReadNumber(text, kDecimalMarks[1])};
  if (!numbers[0] && !numbers[1]) return false;
  NoteSize(text);
  has_comma_ |= text.find(',') != std::string_view::npos;
  if (marked_.text.empty() && text.find_first_of(".,") != std::string_view::npos)
    marked_ = {text, line};
  for (size_t i = 0; i < numbers.size(); ++i) AddReading(numbers[i], numbers_[i]);
  return true;
}

void ColumnSample::AddReading(const std::optional<Number>& number, Reading& reading) const {
  reading.misfits += number ? 0 : 1;
  if (!number) return reading.guess.Add(Sign::kText);
  if (reading.thousands.empty()) reading.thousands = number->thousands;
  if (!number->thousands.empty() && number->thousands != reading.thousands)
    return reading.guess.Add(Sign::kText);
  if (is_typed_) return reading.guess.Add(Sign::kFloat);
  number->is_code ? reading.guess.Add(Sign::kText) : reading.guess.AddNumber(number->plain);
}

bool ColumnSample::AddTruth(std::string_view text) {
  const auto truth = ReadTruth(text);
  if (!truth) return false;
  common_.Add(Sign::kBool);
  truth_pairs_[truth->value ? 1 : 0] |= 1U << truth->pair;
  return true;
}

bool ColumnSample::IsTruthPair() const {
  constexpr unsigned kTrueFalse = 1;
  return (truth_pairs_[0] | kTrueFalse) == (truth_pairs_[1] | kTrueFalse);
}

bool ColumnSample::AddMoment(std::string_view text, uint64_t line) {
  if (const auto iso = ReadMoment(text, std::nullopt)) {
    TypeGuess one;
    one.AddIso(*iso);
    if (!one.Has(Sign::kText)) common_.Add(one);
    return !one.Has(Sign::kText);
  }
  std::array<TypeGuess, kDateOrders.size()> readings;
  bool is_moment = false;
  for (size_t i = 0; i < readings.size(); ++i) {
    // A year of two digits comes first only with hyphens, unless the option says so.
    const bool is_unusual = kDateOrders[i] == DateOrder::kYearMonthDay && !options_.date_order &&
                            text.substr(0, 3).find('-') == std::string_view::npos;
    readings[i].AddIso(is_unusual ? "" : ReadMoment(text, kDateOrders[i]).value_or(""));
    is_moment |= !readings[i].Has(Sign::kText);
  }
  if (!is_moment) return false;
  for (size_t i = 0; i < readings.size(); ++i) {
    moments_[i].guess.Add(readings[i]);
    moments_[i].misfits += readings[i].Has(Sign::kText) ? 1 : 0;
  }
  if (ordered_.text.empty()) ordered_ = {text, line};
  return true;
}

void ColumnSample::NoteSize(std::string_view text) {
  shortest_ = std::min(shortest_, text.size());
  longest_ = std::max(longest_, text.size());
}

bool ColumnSample::IsSpacedCode(size_t mark) const {
  return !options_.thousands && !is_typed_ && numbers_[mark].thousands == " " &&
         !numbers_[mark].guess.Has(Sign::kFloat) && shortest_ == longest_;
}

}  // namespace lakesift::csv
