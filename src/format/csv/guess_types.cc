#include "format/csv/guess_types.h"

#include <algorithm>
#include <array>

#include <set>

#include "base/text.h"
#include "column/type_traits.h"
#include "expr/cast.h"

#include "format/csv/quick_values.h"
#include "format/csv/spelling.h"
#include "format/type_guess.h"

namespace lakesift::csv {
namespace {

constexpr std::array kDecimalMarks = {'.', ','};
constexpr std::array kDateOrders = {DateOrder::kDayMonthYear, DateOrder::kMonthDayYear,
                                    DateOrder::kYearMonthDay};

// A value that depends on a spelling, for the message that asks for one.
struct Example {
  std::string_view text;
  uint64_t line = 0;
};

// A column's values under one spelling.
struct Reading {
  bool fits() const { return guess.type().id != TypeId::kString && !guess.Has(Sign::kText); }

  TypeGuess guess;
  std::string_view thousands;
  size_t misfits = 0;
};

// What the sampled values of one column show, under every spelling at once.
class ColumnSample {
 public:
  // Where the `family` is already known, a value that does not fit is corrupt, so the spelling that
  // most values have is the column's.
  ColumnSample(const TextOptions& options, std::optional<Family> family)
      : options_(options), family_(family), is_typed_(family.has_value()) {}

  void Add(std::string_view text, uint64_t line) {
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

  std::string_view ThousandsUnder(size_t mark) const {
    return is_text_ || (!is_typed_ && !numbers_[mark].fits()) || IsSpacedCode(mark)
               ? ""
               : numbers_[mark].thousands;
  }

  DataType TypeUnder(size_t mark, std::string_view thousands,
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

 private:
  template <size_t N>
  unsigned Fitting(const std::array<Reading, N>& readings) const {
    unsigned fitting = 0;
    for (size_t i = 0; i < N && !is_text_; ++i) {
      TypeGuess all = common_;
      all.Add(readings[i].guess);
      const bool is_best =
          std::none_of(readings.begin(), readings.end(),
                       [&](const Reading& other) { return other.misfits < readings[i].misfits; });
      if (is_typed_ ? is_best : all.type().id != TypeId::kString) fitting |= 1U << i;
    }
    return fitting;
  }

  bool IsNull(std::string_view text) {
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

  bool AddQuickly(std::string_view text) {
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
    if (double real = 0; !marked_.text.empty() && numbers_[1].guess.Has(Sign::kText) &&
                         QuickFloat(text, '.', real)) {
      numbers_[0].guess.Add(Sign::kFloat);
      return true;
    }
    if (!QuickDate(text, days)) return false;
    common_.Add(Sign::kDate);
    return true;
  }

  bool AddNumber(std::string_view text, uint64_t line) {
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

  void AddReading(const std::optional<Number>& number, Reading& reading) const {
    reading.misfits += number ? 0 : 1;
    if (!number) return reading.guess.Add(Sign::kText);
    if (reading.thousands.empty()) reading.thousands = number->thousands;
    if (!number->thousands.empty() && number->thousands != reading.thousands)
      return reading.guess.Add(Sign::kText);
    if (is_typed_) return reading.guess.Add(Sign::kFloat);
    number->is_code ? reading.guess.Add(Sign::kText) : reading.guess.AddNumber(number->plain);
  }

  bool AddTruth(std::string_view text) {
    const auto truth = ReadTruth(text);
    if (!truth) return false;
    common_.Add(Sign::kBool);
    truth_pairs_[truth->value ? 1 : 0] |= 1U << truth->pair;
    return true;
  }

  // Letters such as F and N are booleans only in the company of their opposites.
  bool IsTruthPair() const {
    constexpr unsigned kTrueFalse = 1;
    return (truth_pairs_[0] | kTrueFalse) == (truth_pairs_[1] | kTrueFalse);
  }

  bool AddMoment(std::string_view text, uint64_t line) {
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

  void NoteSize(std::string_view text) {
    shortest_ = std::min(shortest_, text.size());
    longest_ = std::max(longest_, text.size());
  }

  // Such as "555 123 456" in every row.
  bool IsSpacedCode(size_t mark) const {
    return !options_.thousands && !is_typed_ && numbers_[mark].thousands == " " &&
           !numbers_[mark].guess.Has(Sign::kFloat) && shortest_ == longest_;
  }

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

class TypeGuesser {
 public:
  TypeGuesser(const Expected& expected, SampledTable& table)
      : table_(table),
        given_(table.layout.options),
        precedent_(expected.precedent.delimiter == given_.delimiter ? expected.precedent
                                                                    : TextOptions()),
        fields_(table.layout.schema.fields),
        is_expected_(ApplyExpected(expected, table.layout)) {
    const bool quotes_mark_text = QuotesMarkText();
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (is_expected_[i] && !CanCast({TypeId::kString}, fields_[i].type)) {
        Fail(ErrorKind::kTypeMismatch, "cannot read column {} of a CSV file as {}", fields_[i].name,
             fields_[i].type.ToString());
      }
      ColumnSample& column = columns_.emplace_back(
          given_, is_expected_[i] ? std::optional(FamilyOf(fields_[i].type)) : std::nullopt);
      // A column that the table does not have is never read.
      if (is_expected_[i] ? FamilyOf(fields_[i].type) == Family::kBytes : expected.is_whole_schema)
        continue;
      for (const SampledRow* row : table.body) {
        if (column.is_text()) break;
        const Cell& cell = row->cells[i];
        if (cell.is_quoted && quotes_mark_text && !cell.text.empty() &&
            cell.text.find_first_of(",;|\t") == std::string_view::npos)
          column.MarkAsText();
        column.Add(Trim(cell.text), table.first_line + row->record.line);
      }
    }
  }

  void Guess(bool keeps_null_types) {
    TextLayout& layout = table_.layout;
    const size_t mark = ChooseDecimalMark();
    const std::string thousands = given_.thousands.value_or(ChooseThousands(mark));
    layout.options.decimal = kDecimalMarks[mark];
    layout.options.thousands = thousands;
    if (!given_.date_order) layout.options.date_order = ChooseDateOrder();
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (!is_expected_[i])
        fields_[i].type = columns_[i].TypeUnder(mark, thousands, layout.options.date_order);
    }
    layout.takes_common_nulls = !given_.null_values;
    if (!given_.null_values) layout.options.null_values = ChooseNulls();
    // In a few columns of text, a row may well have the words of the header.
    if (table_.header != nullptr &&
        (fields_.size() > 2 || std::any_of(fields_.begin(), fields_.end(), IsTyped)))
      layout.header = table_.header->text;
    for (size_t i = 0; i < fields_.size() && !keeps_null_types; ++i) {
      if (!is_expected_[i]) NullsAsText(fields_[i].type);
    }
  }

 private:
  static bool IsTyped(const Field& field) {
    return FamilyOf(field.type) != Family::kBytes && field.type.id != TypeId::kNull;
  }

  // A writer that leaves names and plain words bare quotes "12" to say that it is text.
  bool QuotesMarkText() const {
    if (table_.header == nullptr) return false;
    const auto is_needless = [](const Cell& cell) {
      return cell.is_quoted && cell.text.find_first_of(",;|\t\"\r\n") == std::string_view::npos &&
             !cell.text.empty() && Trim(cell.text).size() == cell.text.size() &&
             !IsCommonNull(cell.text) && !LooksLikeValue(cell.text);
    };
    const auto has_needless = [&](const SampledRow* row) {
      return std::any_of(row->cells.begin(), row->cells.end(), is_needless);
    };
    return !has_needless(table_.header) &&
           std::none_of(table_.body.begin(), table_.body.end(), has_needless);
  }

  size_t ChooseDecimalMark() const {
    constexpr unsigned kPoint = 1;
    constexpr unsigned kComma = 2;
    if (given_.decimal) return *given_.decimal == ',' ? 1 : 0;
    if (given_.thousands == "." || given_.thousands == ",") return given_.thousands == "." ? 1 : 0;
    const bool has_semicolons = given_.delimiter == ';';
    unsigned proven = 0;
    std::optional<size_t> unclear;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const unsigned fitting = columns_[i].FittingMarks();
      // Points alone are decimal marks unless semicolons raise a doubt: 10.100.200.100 is no
      // number.
      if (!has_semicolons && precedent_.decimal != ',' && !columns_[i].has_comma()) {
        proven |= fitting & kPoint;
      } else if (fitting == (kPoint | kComma)) {
        if (!unclear) unclear = i;
      } else {
        proven |= fitting;
      }
    }
    if (proven == 0 && precedent_.decimal) return *precedent_.decimal == ',' ? 1 : 0;
    if (unclear && proven != kPoint && proven != kComma) {
      const Example example = columns_[*unclear].marked();
      FailBadData(
          "line {}: column {}: '{}' may have a decimal mark or a thousands separator; set decimal "
          "to '.' or ','",
          example.line, fields_[*unclear].name, example.text);
    }
    return proven == kComma || (proven != kPoint && proven != 0 && has_semicolons) ? 1 : 0;
  }

  std::string ChooseThousands(size_t mark) const {
    for (const ColumnSample& column : columns_) {
      if (!column.ThousandsUnder(mark).empty()) return std::string(column.ThousandsUnder(mark));
    }
    return "";
  }

  std::optional<DateOrder> ChooseDateOrder() const {
    unsigned possible = (1U << kDateOrders.size()) - 1;
    std::optional<size_t> first;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const unsigned fitting = columns_[i].FittingOrders();
      if (fitting == 0) continue;
      possible &= fitting;
      if (!first) first = i;
    }
    if (const auto order = precedent_.date_order;
        order && (possible >> static_cast<int>(*order) & 1) != 0)
      return order;
    if (!first) return std::nullopt;
    if (std::has_single_bit(possible)) return kDateOrders[std::countr_zero(possible)];
    const Example example = columns_[*first].ordered();
    FailBadData(
        "line {}: column {}: the file does not show the order of day and month in '{}'; set "
        "date_order to dmy, mdy or ymd",
        example.line, fields_[*first].name, example.text);
  }

  // The spellings that are null in text too: those of databases, and those that the file's other
  // columns use. Words that could be real text, such as NA for Namibia, count only where real text
  // would be in quotes.
  std::vector<std::string> ChooseNulls() const {
    std::set<std::string_view> nulls = {"NULL", "\\N"};
    bool text_is_quoted = true;
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (IsTyped(fields_[i])) continue;
      text_is_quoted &=
          std::all_of(table_.body.begin(), table_.body.end(), [&](const SampledRow* row) {
            return row->cells[i].is_quoted || row->cells[i].text.empty() ||
                   IsCommonNull(row->cells[i].text);
          });
    }
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (!IsTyped(fields_[i])) continue;
      // A writer that quotes even a missing number has no other way to write a null.
      const auto is_quoted_empty = [&](const SampledRow* row) {
        return row->cells[i].is_quoted && row->cells[i].text.empty();
      };
      if (std::any_of(table_.body.begin(), table_.body.end(), is_quoted_empty)) nulls.insert("");
      for (const std::string_view null : columns_[i].nulls()) {
        if (text_is_quoted || EqualsIgnoringCase(null, "null") ||
            null.find_first_of("/<") != std::string_view::npos)
          nulls.insert(null);
      }
    }
    return {nulls.begin(), nulls.end()};
  }

  SampledTable& table_;
  const TextOptions given_;
  const TextOptions precedent_;  // Only that of a file which was saved the same way counts.
  std::vector<Field>& fields_;
  const std::vector<bool> is_expected_;
  std::vector<ColumnSample> columns_;
};

}  // namespace

void GuessTypes(const Expected& expected, SampledTable& table) {
  TypeGuesser(expected, table).Guess(expected.keeps_null_types);
}

}  // namespace lakesift::csv
