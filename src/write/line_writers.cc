#include "base/text.h"
#include "column/value_text.h"
#include "write/text_writer.h"

namespace lakesift {
namespace {

// Formats that have one line a row.
class LineWriter : public TextWriter {
 public:
  explicit LineWriter(TextSink sink) : sink_(std::move(sink)) {}

  void Write(const RowBatch& batch) final {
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

// Quotes the field that `out` has from `start` on, if it needs that.
void QuoteCsvField(size_t start, std::string& out) {
  const std::string_view field = std::string_view(out).substr(start);
  bool plain = !field.empty() && field.front() != ' ' && field.back() != ' ';
  for (const char c : field) plain &= c != ',' && c != '"' && c != '\n' && c != '\r';
  if (!plain) out.replace(start, field.size(), Quote(field, '"'));
}

class CsvWriter final : public LineWriter {
 public:
  CsvWriter(const Schema& schema, TextSink sink) : LineWriter(std::move(sink)) {
    for (const Field& field : schema.fields) {
      if (!text().empty()) text() += ',';
      const size_t start = text().size();
      text() += field.name;
      QuoteCsvField(start, text());
    }
    text() += '\n';
  }

 private:
  void AppendRow(const RowBatch& batch, size_t row, std::string& out) const override {
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      if (i > 0) out += ',';
      if (!batch.columns[i].IsValid(row)) continue;
      const size_t start = out.size();
      AppendText(batch.columns[i], row, out);
      QuoteCsvField(start, out);
    }
  }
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

std::unique_ptr<TextWriter> MakeCsvWriter(const Schema& schema, TextSink sink) {
  return std::make_unique<CsvWriter>(schema, std::move(sink));
}

std::unique_ptr<TextWriter> MakeJsonLinesWriter(const Schema& schema, TextSink sink) {
  return std::make_unique<JsonLinesWriter>(schema, std::move(sink));
}

}  // namespace lakesift
