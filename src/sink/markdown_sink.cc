#include "base/terminal_text.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "sink/cells.h"
#include "sink/text_sinks.h"

namespace lakesift {
namespace {

std::string AsMarkdown(std::string_view value) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|~&$";
  const std::string text = PrintableLines(value);
  const auto is_letter = [&](size_t i) {
    return i < text.size() && text[i] != '_' && IsNameCharacter(text[i]);
  };
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_in_word = text[i] == '_' && is_letter(i - 1) && is_letter(i + 1);
    if (!is_in_word && kMarkup.find(text[i]) != std::string_view::npos) out += '\\';
    out += text[i] == '\n' ? std::string_view("<br>") : std::string_view(&text[i], 1);
  }
  return out;
}

class Markdown final : public Sink {
 public:
  Markdown(const Schema& schema, const TextOutput& output)
      : fields_(schema.fields), output_(output) {
    for (size_t i = 0; i < fields_.size(); ++i)
      leads_.push_back(Bytes::CopyOf(AsBytes(i == 0 ? "| " : " | ")));
    leads_.push_back(Bytes::CopyOf(AsBytes(" |\n")));
  }

  void Start(const RowBatch& /*first*/) override {
    std::string names = "|";
    std::string rule = "|";
    for (const Field& field : fields_) {
      const Family family = FamilyOf(field.type);
      names += " " + AsMarkdown(field.name) + " |";
      rule += family == Family::kExact || family == Family::kFloat ? " --: |" : " --- |";
    }
    output_.Write(names + "\n" + rule + "\n");
  }

  Commit Encode(const RowBatch& batch, RowRange rows) override {
    return output_.Encode(Stitch(leads_, rows, [&](size_t i, RowRange slice) {
      const Column& column = batch.columns[i];
      if (std::optional<Cells> bare = BareCells(column, slice, {})) return std::move(*bare);
      Cells cells(slice.size());
      const bool is_uuid = IsUuid(fields_[i]);
      for (size_t row = slice.begin; row < slice.end; ++row) {
        std::string text;
        if (column.IsValid(row)) AppendCellText(column, row, is_uuid, text);
        cells.Add(AsMarkdown(text));
      }
      return cells;
    }));
  }

  void Finish() override {}

 private:
  std::vector<Field> fields_;
  const TextOutput& output_;
  std::vector<Bytes> leads_;
};

}  // namespace

std::unique_ptr<Sink> MarkdownSink(const Schema& schema, const TextOutput& output) {
  return std::make_unique<Markdown>(schema, output);
}

}  // namespace lakesift
