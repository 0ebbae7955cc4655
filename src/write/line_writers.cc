#include <algorithm>

#include "base/text.h"
#include "column/type_traits.h"
#include "column/value_text.h"
#include "format/csv/spelling.h"
#include "write/text_writer.h"

namespace lakesift {
namespace {

// Formats that have one line a row.
class LineWriter : public TextWriter {
 public:
  explicit LineWriter(TextSink sink) : sink_(std::move(sink)) {}

  void Write(const RowBatch& batch) override {
    constexpr size_t kPieceSize = size_t{64} << 10;
    for (size_t row = 0; row < batch.rows; ++row) {
      AppendRow(batch, row, text_);
      text_ += '\n';
      if (text_.size() >= kPieceSize) Finish();
    }
    Finish();
  }

  void Finish() final {
    if (!text_.empty()) sink_(text_);
    text_.clear();
  }

 protected:
  virtual void AppendRow(const RowBatch& batch, size_t row, std::string& out) const = 0;
  std::string& text() { return text_; }

 private:
  TextSink sink_;
  std::string text_;
};

bool LooksLikeOtherType(std::string_view text) {
  return csv::LooksLikeValue(Trim(text)) || csv::IsCommonNull(Trim(text));
}

// Such words are booleans only in a column that also has their bare opposites.
bool IsYes(std::string_view text) {
  const auto truth = csv::ReadTruth(text);
  return truth && truth->value && truth->pair != 0;
}

// Besides what RFC 4180 demands, it quotes what a reader that guesses would take for something
// else.
class CsvWriter final : public LineWriter {
 public:
  CsvWriter(const Schema& schema, bool spreadsheet_safe, TextSink sink)
      : LineWriter(std::move(sink)),
        spreadsheet_safe_(spreadsheet_safe),
        is_one_column_(schema.fields.size() == 1) {
    for (const Field& field : schema.fields) {
      if (!is_text_.empty()) text() += ',';
      is_text_.push_back(FamilyOf(field.type) == Family::kBytes);
      const size_t start = text().size();
      text() += field.name;
      const bool misleads = csv::ReadNumber(field.name, '.') ||
                            field.name.find_first_of(";|\t") != std::string::npos ||
                            field.name.starts_with("sep=");
      EndText(start, misleads, text());
    }
    header_ = text();
    text() += '\n';
  }

  void Write(const RowBatch& batch) override {
    for (size_t i = quotes_lookalikes_.size(); i < batch.columns.size(); ++i)
      quotes_lookalikes_.push_back(is_text_[i] && !StartsWithPlainText(batch.columns[i]));
    LineWriter::Write(batch);
  }

 private:
  // One such value shows a reader that the whole column is text.
  static bool StartsWithPlainText(const Column& column) {
    constexpr size_t kRowsSeen = 100;
    for (size_t row = 0; row < std::min(column.length, kRowsSeen); ++row) {
      std::string text;
      if (column.IsValid(row)) AppendText(column, row, text);
      if (!Trim(text).empty() && !LooksLikeOtherType(text)) return true;
    }
    return false;
  }

  // Quotes the field that `out` has from `start` on, if it needs that.
  void EndField(size_t start, bool must_quote, std::string& out) const {
    const std::string_view field = std::string_view{out}.substr(start);
    must_quote |= field.empty() || IsSpace(field.front()) || IsSpace(field.back());
    for (const char c : field)
      must_quote |= c == ',' || c == '"' || c == '\n' || c == '\r' ||
                    (is_one_column_ && (c == ';' || c == '|' || c == '\t'));
    if (must_quote) out.replace(start, field.size(), Quote(field, '"'));
  }

  void EndText(size_t start, bool must_quote, std::string& out) const {
    // A spreadsheet shows what follows an apostrophe as it is.
    if (spreadsheet_safe_ && start < out.size() &&
        std::string_view("=+-@\t\r").find(out[start]) != std::string_view::npos)
      out.insert(start, 1, '\'');
    EndField(start, must_quote, out);
  }

  void AppendRow(const RowBatch& batch, size_t row, std::string& out) const override {
    const size_t line = out.size();
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      if (i > 0) out += ',';
      if (!batch.columns[i].IsValid(row)) continue;
      const size_t start = out.size();
      AppendText(batch.columns[i], row, out);
      const std::string_view value = std::string_view{out}.substr(start);
      if (is_text_[i]) {
        EndText(start,
                value == "NULL" || value == "\\N" ||
                    (quotes_lookalikes_[i] && LooksLikeOtherType(value) && !IsYes(value)),
                out);
      } else {
        EndField(start, false, out);
      }
    }
    if (batch.columns.size() < 2) return;
    // Readers skip a row of nothing but delimiters, and one that repeats the header.
    if (out.size() - line == batch.columns.size() - 1) out.insert(line + NullMarkColumn(), "NULL");
    if (std::string_view{out}.substr(line) == header_ && header_[0] != '"')
      EndFirstFieldInQuotes(line, out);
  }

  // Other readers, too, take the word for a null where a column is not text.
  size_t NullMarkColumn() const {
    return (std::find(is_text_.begin(), is_text_.end(), false) - is_text_.begin()) %
           is_text_.size();
  }

  static void EndFirstFieldInQuotes(size_t line, std::string& out) {
    out.insert(out.find(',', line), 1, '"').insert(line, 1, '"');
  }

  const bool spreadsheet_safe_;
  const bool is_one_column_;
  std::string header_;
  std::vector<bool> is_text_;
  std::vector<bool> quotes_lookalikes_;  // Decided by the first batch.
};

class JsonLinesWriter final : public LineWriter {
 public:
  JsonLinesWriter(const Schema& schema, TextSink sink) : LineWriter(std::move(sink)) {
    for (const Field& field : schema.fields) {
      std::string key = keys_.empty() ? "" : ",";
      AppendJsonString(field.name, key);
      keys_.push_back(key + ':');
    }
  }

 private:
  void AppendRow(const RowBatch& batch, size_t row, std::string& out) const override {
    out += '{';
    for (size_t i = 0; i < keys_.size(); ++i) AppendJson(batch.columns[i], row, out += keys_[i]);
    out += '}';
  }

  std::vector<std::string> keys_;
};

}  // namespace

std::unique_ptr<TextWriter> MakeCsvWriter(const Schema& schema, bool spreadsheet_safe,
                                          TextSink sink) {
  return std::make_unique<CsvWriter>(schema, spreadsheet_safe, std::move(sink));
}

std::unique_ptr<TextWriter> MakeJsonLinesWriter(const Schema& schema, TextSink sink) {
  return std::make_unique<JsonLinesWriter>(schema, std::move(sink));
}

}  // namespace lakesift
