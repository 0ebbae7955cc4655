#include <algorithm>

#include "base/text.h"
#include "column/type_traits.h"
#include "format/csv/spelling.h"
#include "sink/json_cells.h"
#include "sink/text_sinks.h"

namespace lakesift {
namespace {

bool LooksLikeOtherType(std::string_view text) {
  return csv::LooksLikeValue(Trim(text)) || csv::IsCommonNull(Trim(text));
}

// Such words are booleans only in a column that also has their bare opposites.
bool IsYes(std::string_view text) {
  const auto truth = csv::ReadTruth(text);
  return truth && truth->value && truth->pair != 0;
}

// One such value shows a reader that the whole column is text.
bool StartsWithPlainText(const Column& column, bool is_uuid) {
  constexpr size_t kRowsSeen = 100;
  for (size_t row = 0; row < std::min(column.length, kRowsSeen); ++row) {
    std::string text;
    if (column.IsValid(row)) AppendCellText(column, row, is_uuid, text);
    if (!Trim(text).empty() && !LooksLikeOtherType(text)) return true;
  }
  return false;
}

bool StartsLikeFormula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
}

bool HasLooseEnds(std::string_view text) {
  return text.empty() || IsSpace(text.front()) || IsSpace(text.back());
}

// `text` must be padded.
void AddQuoted(std::string_view text, Cells& cells) {
  char* out = cells.Begin(2 * text.size() + 2);
  *out++ = '"';
  const size_t plain = std::min(text.find('"'), text.size());
  out = WritePadded(text.substr(0, plain), out);
  for (const char c : text.substr(plain)) {
    out[0] = out[1] = c;
    out += c == '"' ? 2 : 1;
  }
  *out = '"';
  cells.End(out + 1);
}

// Besides what RFC 4180 demands, it quotes what a reader that guesses would take for something
// else.
class Csv final : public Sink {
 public:
  Csv(const Schema& schema, bool spreadsheet_safe, const TextOutput& output, char delimiter,
      bool has_header)
      : output_(output),
        delimiter_(delimiter),
        has_header_(has_header),
        spreadsheet_safe_(spreadsheet_safe),
        is_one_column_(schema.fields.size() == 1) {
    for (const Field& field : schema.fields) {
      leads_.push_back(Bytes::CopyOf(AsBytes({&delimiter_, columns_.empty() ? 0U : 1U})));
      columns_.push_back({FamilyOf(field.type) == Family::kBytes, IsUuid(field)});
      const bool misleads = csv::ReadNumber(field.name, '.') ||
                            field.name.find_first_of(";|\t") != std::string::npos ||
                            field.name.starts_with("sep=");
      std::string name = field.name;
      Escape(name, true, misleads);
      (header_ += leads_.back().text()) += name;
    }
    leads_.push_back(Bytes::CopyOf(AsBytes("\n")));
    header_ += '\n';
  }

  void Start(const RowBatch& first) override {
    for (size_t i = 0; i < first.columns.size(); ++i) {
      Style& style = columns_[i];
      style.quotes_lookalikes =
          style.is_text && !StartsWithPlainText(first.columns[i], style.is_uuid);
    }
    output_.Write(has_header_ ? header_ : "");
  }

  Commit Encode(const RowBatch& batch, RowRange rows) override {
    return output_.Encode(Stitch(
        leads_, rows,
        [&](size_t i, RowRange slice) { return CellsOf(batch.columns[i], slice, columns_[i]); },
        [this](Buffer& text, size_t start) { MendLine(text, start); }));
  }

  void Finish() override {}

 private:
  struct Style {
    bool is_text = false;
    bool is_uuid = false;
    bool quotes_lookalikes = false;  // Decided by the first batch.
  };

  void Escape(std::string& field, bool is_text, bool must_quote) const {
    // A spreadsheet shows what follows an apostrophe as it is.
    if (is_text && spreadsheet_safe_ && StartsLikeFormula(field)) field.insert(0, 1, '\'');
    if (must_quote || NeedsQuotes(field)) field = Quote(field, '"');
  }

  bool NeedsQuotes(std::string_view text) const {
    // The commonest reason, which is searched for many bytes at a time.
    if (HasLooseEnds(text) || text.find(',') != std::string_view::npos) return true;
    return std::ranges::any_of(text, [this](char c) {
      return c == '"' || c == '\n' || c == '\r' || c == delimiter_ ||
             (is_one_column_ && (c == ';' || c == '|' || c == '\t'));
    });
  }

  Cells NestedCells(const Column& column, RowRange rows) const {
    const Cells json = JsonCells(column, rows);
    Cells cells(rows.size());
    cells.Begin(2 * (json.byte_size() + rows.size()));
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string_view text = AsText(json[i]);
      if (!column.IsValid(rows.begin + i)) {
        cells.Add("");
      } else if (NeedsQuotes(text)) {
        AddQuoted(text, cells);
      } else {
        cells.Add(text);
      }
    }
    return cells;
  }

  static bool Misleads(std::string_view text, Style style) {
    return text == "NULL" || text == "\\N" ||
           (style.quotes_lookalikes && LooksLikeOtherType(text) && !IsYes(text));
  }

  Cells CellsOf(const Column& column, RowRange rows, Style style) const {
    if (std::optional<Cells> bare = BareCells(column, rows, {})) return std::move(*bare);
    if (IsObject(column.type) || column.type.id == TypeId::kList) return NestedCells(column, rows);
    std::optional<ByteFinder> finder;
    if (column.type.id == TypeId::kString)
      finder.emplace(column, rows, is_one_column_ ? kAnyDelimiter : kComma);
    Cells cells(rows.size());
    if (finder) cells.Begin(2 * (finder->byte_size() + rows.size()));
    std::string field;
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const std::string_view value = finder ? column.BytesAt(row) : "";
      if (!column.IsValid(row)) {
        cells.End(cells.Begin(0));
      } else if (finder && !(spreadsheet_safe_ && StartsLikeFormula(value))) {
        const bool is_suspect = HasLooseEnds(value) || finder->FindsAnyIn(value);
        if ((is_suspect && NeedsQuotes(value)) || Misleads(value, style)) {
          AddQuoted(value, cells);
        } else {
          cells.End(WritePadded(value, cells.Begin(value.size())));
        }
      } else {
        field.clear();
        AppendCellText(column, row, style.is_uuid, field);
        Escape(field, style.is_text, style.is_text && Misleads(field, style));
        cells.Add(field);
      }
    }
    return cells;
  }

  // Readers skip a row of nothing but delimiters, and one that repeats the header.
  void MendLine(Buffer& text, size_t start) const {
    const std::string_view line = AsText({text.data() + start, text.size() - start});
    const bool is_blank = line.size() == columns_.size();
    if (columns_.size() < 2 || (!is_blank && (line != header_ || header_[0] == '"'))) return;
    std::string mended(line);
    if (is_blank) {
      // Other readers, too, take the word for a null where a column is not text.
      const size_t column = std::ranges::find(columns_, false, &Style::is_text) - columns_.begin();
      mended.insert(column % columns_.size(), "NULL");
    } else {
      mended.insert(mended.find(delimiter_), 1, '"').insert(0, 1, '"');
    }
    text.Resize(start);
    text.Append(mended.data(), mended.size());
  }

  static constexpr std::array<uint8_t, 4> kComma = {'"', ',', ',', ','};
  static constexpr std::array<uint8_t, 4> kAnyDelimiter = {'"', ',', ';', '|'};

  const TextOutput& output_;
  const char delimiter_;
  const bool has_header_;
  const bool spreadsheet_safe_;
  const bool is_one_column_;
  std::vector<Style> columns_;
  std::vector<Bytes> leads_;
  std::string header_;
};

}  // namespace

std::unique_ptr<Sink> CsvSink(const Schema& schema, bool spreadsheet_safe, const TextOutput& output,
                              char delimiter, bool has_header) {
  return std::make_unique<Csv>(schema, spreadsheet_safe, output, delimiter, has_header);
}

}  // namespace lakesift
