#include "format/csv/guess_header.h"

#include <algorithm>

#include "format/csv/spelling.h"
#include "format/type_guess.h"

namespace lakesift::csv {
namespace {

constexpr size_t kRowsForHeader = 32;

enum class Look : uint8_t { kNothing, kText, kNumber, kOtherValue };

// Words such as "y", "no" and "inf" may as well be names.
Look LookOf(const Cell& cell) {
  const std::string_view text = Trim(cell.text);
  if (text.empty() || IsCommonNull(text) || IsFloatWord(text)) return Look::kNothing;
  if (const auto truth = ReadTruth(text)) return truth->pair == 0 ? Look::kOtherValue : Look::kText;
  if (ReadNumber(text, '.') || ReadNumber(text, ',')) return Look::kNumber;
  return LooksLikeValue(text) ? Look::kOtherValue : Look::kText;
}

size_t CountValues(const SampledRow& row) {
  return std::count_if(row.cells.begin(), row.cells.end(),
                       [](const Cell& cell) { return LookOf(cell) > Look::kText; });
}

size_t CountFilled(const SampledRow& row) {
  return row.cells.size() - std::count_if(row.cells.begin(), row.cells.end(), IsBlank);
}

// Without the blank cells at its end, with which spreadsheets pad rows.
size_t WidthOf(const SampledRow& row) {
  return row.cells.rend() - std::find_if_not(row.cells.rbegin(), row.cells.rend(), IsBlank);
}

// Such as "country,2023,2024", or the ",0,1" of a data frame.
bool HasNumbersForNames(const SampledRow& row) {
  if (row.cells.size() < 3 || LookOf(row.cells[0]) > Look::kText) return false;
  std::vector<std::string_view> years;
  bool counts_up = IsBlank(row.cells[0]);
  for (size_t i = 1; i < row.cells.size(); ++i) {
    const std::string_view text = Trim(row.cells[i].text);
    counts_up &= text == std::to_string(i - 1);
    if (LookOf(row.cells[i]) > Look::kText) years.push_back(text);
  }
  const auto is_year = [](std::string_view text) {
    return text.size() == 4 && (text.starts_with("19") || text.starts_with("20"));
  };
  const bool is_ordered = std::is_sorted(years.begin(), years.end(), std::less_equal()) ||
                          std::is_sorted(years.rbegin(), years.rend(), std::less_equal());
  return counts_up ||
         (years.size() >= 2 && is_ordered && std::all_of(years.begin(), years.end(), is_year));
}

// What the first of some rows is, going by the columns that hold values in the others.
enum class Evidence : uint8_t { kNone, kHeader, kData };

struct Weights {
  size_t names = 0;   // Cells that are unlike the values beneath them.
  size_t values = 0;  // Cells that are like them.

  Evidence evidence() const {
    return names > 0 ? Evidence::kHeader : values > 0 ? Evidence::kData : Evidence::kNone;
  }
};

Weights Weigh(Rows rows) {
  const std::vector<Cell>& first = rows[0].cells;
  const Rows body = rows.subspan(1, std::min(rows.size() - 1, kRowsForHeader));
  if (HasNumbersForNames(rows[0]) && std::none_of(body.begin(), body.end(), HasNumbersForNames))
    return {.names = first.size()};
  Weights weights;
  for (size_t column = 0; column < first.size(); ++column) {
    size_t seen[4] = {};
    bool seen_quoted = false;
    for (const SampledRow& row : body) {
      if (column >= row.cells.size()) continue;
      ++seen[static_cast<int>(LookOf(row.cells[column]))];
      seen_quoted |= row.cells[column].is_quoted;
    }
    Look look = LookOf(first[column]);
    if (look == Look::kNothing) continue;
    if (first[column].is_quoted && !seen_quoted) look = Look::kText;
    const auto count = [&](Look of) { return seen[static_cast<int>(of)]; };
    const size_t values = count(Look::kNumber) + count(Look::kOtherValue);
    if (look != Look::kText && values >= count(Look::kText) && (values == 0 || count(look) > 0)) {
      ++weights.values;
    } else if (values > count(Look::kText)) {
      ++weights.names;
    }
  }
  return weights;
}

// Whether the first of `rows` has a name for every column that most of the others use.
bool CouldNameColumns(Rows rows) {
  const SampledRow& row = rows[0];
  const size_t width = WidthOf(row);
  const Rows body = rows.subspan(1, std::min(rows.size() - 1, kRowsForHeader));
  const size_t wider = std::count_if(
      body.begin(), body.end(), [&](const SampledRow& other) { return WidthOf(other) > width; });
  return width >= 2 && CountFilled(row) + (IsBlank(row.cells[0]) ? 1 : 0) == width &&
         2 * wider <= body.size() && !row.record.is_malformed &&
         (CountValues(row) == 0 || HasNumbersForNames(row));
}

bool IsTitle(Rows above, const SampledRow& header, Evidence evidence) {
  const size_t names = CountFilled(header);
  const auto is_slight = [&](const SampledRow& row) {
    const size_t filled = CountFilled(row);
    return filled == 1 || 2 * filled <= names || (filled < names && CountValues(row) > 0);
  };
  const bool all_slight = std::all_of(above.begin(), above.end(), is_slight);
  const SampledRow& top = above[0];
  const bool stands_apart =
      header.follows_blank &&
      (CountFilled(top) < names ||
       (evidence == Evidence::kHeader && CountValues(top) > 0 && above.size() <= 8));
  if (evidence == Evidence::kHeader) return all_slight || stands_apart;
  // Where all is text, the top row may as well be a header: one with names missing, or that of a
  // single column of the likes of "Smith, John".
  const bool is_prose = header.text.find(", ") != std::string_view::npos;
  const bool reads_as_title =
      top.cells.size() == 1
          ? names > 2 || (top.text.find(' ') != std::string_view::npos && !is_prose)
          : CountFilled(top) == 1 && top.cells[0].text.find(' ') != std::string_view::npos;
  return evidence == Evidence::kNone && all_slight && (stands_apart || reads_as_title);
}

}  // namespace

size_t CountTitleRows(Rows rows) {
  bool passed_names = false;
  for (size_t count = 0; count < std::min(rows.size(), kMostTitleRows); ++count) {
    const Rows table = rows.subspan(count);
    // Past a row that could have been the header, only a blank line starts another table.
    if ((passed_names && !table[0].follows_blank) || !CouldNameColumns(table)) continue;
    if (count == 0 || IsTitle(rows.first(count), table[0], Weigh(table).evidence())) return count;
    passed_names = true;
  }
  return 0;
}

bool HasHeader(Rows rows, const Expected& expected) {
  std::vector<Field> cells;
  for (const Cell& cell : rows[0].cells) cells.push_back({std::string(Trim(cell.text))});
  size_t known = 0;
  for (size_t i = 0; i < expected.fields.size(); ++i)
    known += MatchField(cells, expected.fields, i) ? 1 : 0;
  // One value may happen to be a column's name.
  if (known > 0 &&
      (2 * known > std::min(cells.size(), expected.fields.size()) || !expected.is_whole_schema))
    return true;
  if (expected.precedent.header == false) return false;

  const Weights weights = Weigh(rows);
  const bool is_declared =
      expected.is_whole_schema && std::all_of(expected.declared.begin(), expected.declared.end(),
                                              [](bool declared) { return declared; });
  // A schema with other names is for a file that has none; then a row with any value is data.
  if (is_declared && expected.fields.size() == cells.size())
    return weights.values == 0 && weights.names > 0;
  if (is_declared && known == 0 && rows.size() > 1 &&
      rows[1].cells.size() == expected.fields.size())
    return false;
  return weights.evidence() != Evidence::kData;
}

}  // namespace lakesift::csv
