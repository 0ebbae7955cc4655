#include "format/csv/guess_table.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "column/utf8.h"
#include "format/csv/guess_dialect.h"
#include "format/csv/spelling.h"
#include "format/type_guess.h"

namespace lakesift::csv {
namespace {

using Rows = std::span<const SampledRow>;

constexpr size_t kMostTitleRows = 64;
constexpr size_t kRowsForHeader = 32;

bool IsBlank(const Cell& cell) { return !cell.is_quoted && Trim(cell.text).empty(); }

// What the first of `rows` is, going by the columns that hold values in the others.
enum class Evidence : uint8_t { kNone, kHeader, kData };

// Words such as "y", "no" and "inf" may as well be names.
bool IsPlainlyValue(std::string_view text) {
  const auto truth = ReadTruth(text);
  return truth ? truth->pair == 0 : LooksLikeValue(text) && !IsFloatWord(text);
}

// Such as "country,2023,2024".
bool NamesYears(const SampledRow& row) {
  if (row.cells.size() < 3 || LooksLikeValue(Trim(row.cells[0].text))) return false;
  std::string_view last;
  size_t years = 0;
  for (const Cell& cell : row.cells) {
    const std::string_view text = Trim(cell.text);
    if (!LooksLikeValue(text)) continue;
    if (text.size() != 4 || !(text.starts_with("19") || text.starts_with("20")) || text <= last)
      return false;
    last = text;
    ++years;
  }
  return years >= 2;
}

Evidence Weigh(Rows rows) {
  const std::vector<Cell>& first = rows[0].cells;
  const Rows body = rows.subspan(1, std::min(rows.size() - 1, kRowsForHeader));
  if (NamesYears(rows[0]) && (body.empty() || !NamesYears(body[0]))) return Evidence::kHeader;
  size_t names = 0;
  size_t values = 0;
  for (size_t column = 0; column < first.size(); ++column) {
    size_t seen = 0;
    size_t seen_values = 0;
    bool seen_quoted = false;
    for (const SampledRow& row : body) {
      const std::string_view text = column < row.cells.size() ? Trim(row.cells[column].text) : "";
      if (text.empty() || IsCommonNull(text)) continue;
      ++seen;
      seen_values += IsPlainlyValue(text) ? 1 : 0;
      seen_quoted |= row.cells[column].is_quoted;
    }
    const std::string_view text = Trim(first[column].text);
    if (text.empty() || IsCommonNull(text)) continue;
    const bool is_value = IsPlainlyValue(text) && (!first[column].is_quoted || seen_quoted);
    if (is_value && 2 * seen_values >= seen) ++values;
    if (!is_value && 2 * seen_values > seen && !IsFloatWord(text)) ++names;
  }
  return names > 0 ? Evidence::kHeader : values > 0 ? Evidence::kData : Evidence::kNone;
}

// The number of rows above the table. They count as a title only when a header follows them.
size_t CountTitleRows(Rows rows, size_t width) {
  if (width == 1) return 0;
  const auto filled = [](const SampledRow& row) {
    return std::count_if(row.cells.begin(), row.cells.end(),
                         [](const Cell& cell) { return !IsBlank(cell); });
  };
  for (size_t count = 0; count < std::min(rows.size(), kMostTitleRows); ++count) {
    const SampledRow& row = rows[count];
    // Spreadsheets pad a title to the width of the table.
    const bool is_padded =
        width > 2 && 2 * filled(row) <= std::ssize(row.cells) && IsBlank(row.cells.back());
    const bool is_alone = filled(row) == 1 && !IsBlank(row.cells[0]);
    if (row.cells.size() != width || is_padded || is_alone || row.record.is_malformed) continue;
    if (count == 0) return 0;
    const Evidence evidence = Weigh(rows.subspan(count));
    if (evidence == Evidence::kHeader) return count;
    // Where all is text, the first row may as well be a header with rows of another width.
    const bool starts_as_title =
        filled(rows[0]) == 1 && (width > 2 || rows[0].text.find(' ') != std::string_view::npos);
    const bool stands_apart = row.follows_blank && filled(rows[0]) < std::ssize(row.cells) &&
                              (count > 1 || filled(rows[0]) == 1);
    const bool is_full = filled(row) == std::ssize(row.cells);
    return evidence == Evidence::kNone && is_full && (starts_as_title || stands_apart) ? count : 0;
  }
  return 0;
}

bool HasHeader(Rows rows, const Expected& expected) {
  std::vector<Field> cells;
  for (const Cell& cell : rows[0].cells) cells.push_back({std::string(Trim(cell.text))});
  size_t known = 0;
  for (size_t i = 0; i < expected.fields.size(); ++i)
    known += MatchField(cells, expected.fields, i) ? 1 : 0;
  if (known > 0) return true;
  const Evidence evidence = Weigh(rows);
  if (evidence != Evidence::kNone) return evidence == Evidence::kHeader;
  // A schema with other names is for a file that has none.
  const bool is_declared =
      expected.is_whole_schema && std::all_of(expected.declared.begin(), expected.declared.end(),
                                              [](bool declared) { return declared; });
  return !is_declared || expected.fields.size() != cells.size();
}

// Delimiters that end every line give no column.
void SetWidth(const SampledRow* header, Rows body, size_t& columns, uint32_t& spare) {
  const auto is_unused = [&](size_t column) {
    return std::all_of(body.begin(), body.end(), [&](const SampledRow& row) {
      return column >= row.cells.size() || IsBlank(row.cells[column]);
    });
  };
  const size_t width = columns;
  while (header != nullptr && columns > 1 && IsBlank(header->cells[columns - 1]) &&
         is_unused(columns - 1))
    --columns;
  const auto is_one_longer = [&](const SampledRow& row) {
    return row.cells.size() == width + 1 && IsBlank(row.cells.back());
  };
  spare = width - columns +
          (2 * std::count_if(body.begin(), body.end(), is_one_longer) > std::ssize(body) ? 1 : 0);
}

std::vector<Field> NameColumns(const SampledRow* header, size_t count, const Expected& expected) {
  std::vector<Field> fields(count);
  const bool is_positional = header == nullptr && expected.is_whole_schema &&
                             !expected.fields.empty() && expected.fields[0].name != "column0";
  if (is_positional && expected.fields.size() != count) {
    FailBadData(
        "the file has no header and {}, but the table has {}; if its first row is a header, set "
        "header",
        Plural(count, "field"), Plural(expected.fields.size(), "column"));
  }
  for (size_t i = 0; i < count; ++i) {
    if (is_positional) fields[i].name = expected.fields[i].name;
    if (header != nullptr) fields[i].name = Trim(header->cells[i].text);
    if (!IsUtf8(fields[i].name)) FailBadData("the header is not valid UTF-8; set encoding");
  }
  // Names that are made up must not take one that the file uses further on.
  std::unordered_set<std::string> taken;
  for (const Field& field : fields) taken.insert(field.name);
  std::unordered_map<std::string, size_t> uses;
  for (size_t i = 0; i < count; ++i) {
    std::string& name = fields[i].name;
    if (!name.empty() && uses[name]++ == 0) continue;
    const std::string stem = name.empty() ? fmt::format("column{}", i) : name;
    size_t suffix = name.empty() ? 0 : uses[name] - 1;
    for (name = suffix == 0 ? stem : fmt::format("{}_{}", stem, suffix);
         !taken.insert(name).second;)
      name = fmt::format("{}_{}", stem, ++suffix);
  }
  return fields;
}

// Excel's line that names the delimiter: "sep=;".
std::optional<char> NamedDelimiter(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  const bool is_sep = line.size() >= 5 && EqualsIgnoringCase(line.substr(0, 4), "sep=") &&
                      line[4] != '\n' && line[4] != '\r' &&
                      line.find_first_not_of(std::string{line[4], '"', ' ', '\r', '\n'}, 5) ==
                          std::string_view::npos;
  return is_sep ? std::optional(line[4]) : std::nullopt;
}

// Sets the header, the columns and the body. The table starts with the first of `rows`.
void DescribeColumns(Rows rows, const Expected& expected, SampledTable& table) {
  TextLayout& layout = table.layout;
  if (!layout.options.header) layout.options.header = HasHeader(rows, expected);
  if (layout.options.header == true) table.header = rows.data();
  if (table.header != nullptr && table.header->record.is_malformed) {
    FailBadData(
        "line {}: a quote in the header opens a field and does not end it; set quote or skip_rows",
        table.first_line + table.header->record.line);
  }
  const Rows body = rows.subspan(table.header != nullptr ? 1 : 0);
  size_t columns = rows[0].cells.size();
  SetWidth(table.header, body, columns, layout.spare_fields);
  layout.schema.fields = NameColumns(table.header, columns, expected);
  // With one column, a blank line is how a null is written.
  if (!layout.options.skip_empty_rows) layout.options.skip_empty_rows = columns > 1;
  for (const SampledRow& row : body) {
    const bool repeats_header =
        table.header != nullptr && row.text.ends_with(table.header->text) &&
        (row.text == table.header->text ||
         row.text.substr(0, row.text.size() - table.header->text.size()) == "\uFEFF");
    if (!repeats_header && !row.record.is_malformed && row.cells.size() >= columns &&
        row.cells.size() <= columns + layout.spare_fields)
      table.body.push_back(&row);
  }
}

}  // namespace

std::optional<SampledTable> GuessTable(const Sample& sample, const TextOptions& options,
                                       const Expected& expected) {
  SampledTable table{{.options = options}};
  TextOptions& guessed = table.layout.options;
  const char newline = options.newline ? *options.newline : GuessNewline(sample.text.text());
  guessed.newline = newline;
  const auto named_delimiter = NamedDelimiter(FirstLines(sample.text, newline, 1).text());
  if (!options.delimiter) guessed.delimiter = named_delimiter;
  const uint64_t skipped_lines =
      std::max<uint64_t>(options.skip_rows.value_or(0), named_delimiter ? 1 : 0);
  const size_t skipped_bytes = FirstLines(sample.text, newline, skipped_lines).size();
  const Bytes text = sample.text.From(skipped_bytes);
  if (sample.may_grow && MarkCharacter(text, newline).Count() <= sample.rows) return std::nullopt;

  GuessDialect(text, sample.is_whole, guessed);
  const Ahead ahead = sample.is_whole ? Ahead::kEndOfFile : Ahead::kMoreText;
  const uint64_t most_rows = std::min(sample.rows, UINT64_MAX - kMostTitleRows - 1) + 1;
  table.sampled =
      std::make_unique<SampledRows>(text, Dialect::Of(guessed), ahead, most_rows + kMostTitleRows);
  table.first_line = skipped_lines + 1;
  Rows rows = table.sampled->rows();
  if (!sample.is_whole && (rows.size() < 2 || (sample.may_grow && rows.size() < most_rows)))
    return std::nullopt;
  if (rows.empty()) {
    table.layout.start.byte = sample.text.size();
    return table;
  }
  if (!options.skip_rows && options.header != false)
    rows = rows.subspan(CountTitleRows(rows, table.sampled->UsualWidth()));
  DescribeColumns(rows.first(std::min<uint64_t>(rows.size(), most_rows)), expected, table);

  const SampledRow& first = rows[0];
  guessed.skip_rows = skipped_lines + first.record.line;
  const uint64_t header_lines =
      table.header != nullptr ? std::count(first.text.begin(), first.text.end(), newline) + 1 : 0;
  const size_t above = skipped_bytes + first.record.begin;
  table.layout.start = {above + FirstLines(sample.text.From(above), newline, header_lines).size(),
                        0, table.first_line + first.record.line + header_lines};
  return table;
}

}  // namespace lakesift::csv
