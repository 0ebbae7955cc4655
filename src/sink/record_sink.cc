#include <fmt/format.h>

#include "base/terminal_text.h"
#include "base/text.h"
#include "sink/cells.h"
#include "sink/text_sinks.h"

namespace lakesift {
namespace {

class Records final : public Sink {
 public:
  Records(const Schema& schema, const TextOutput& output)
      : fields_(schema.fields), output_(output) {
    size_t widest = 0;
    for (const Field& field : fields_)
      widest = std::max(widest, DisplayWidth(labels_.emplace_back(Printable(field.name))));
    for (std::string& label : labels_) label.append(widest + 2 - DisplayWidth(label), ' ');
  }

  void Start(const RowBatch& /*first*/) override {}

  Commit Encode(const RowBatch& batch, RowRange rows) override {
    std::vector<std::string> records(rows.size());
    for (size_t i = 0; i < fields_.size(); ++i) {
      const bool is_uuid = IsUuid(fields_[i]);
      for (size_t row = rows.begin; row < rows.end; ++row) {
        std::string value = batch.columns[i].IsValid(row) ? "" : "null";
        if (value.empty()) AppendCellText(batch.columns[i], row, is_uuid, value);
        records[row - rows.begin] += labels_[i] + Printable(value) + "\n";
      }
    }
    return [this, records = std::move(records)] {
      std::string text;
      for (const std::string& record : records)
        text += fmt::format("── {} ──\n{}", ++rows_, record);
      output_.Write(text);
    };
  }

  void Finish() override { output_.Write("(" + Plural(rows_, "row") + ")\n"); }

 private:
  std::vector<Field> fields_;
  const TextOutput& output_;
  std::vector<std::string> labels_;
  uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Sink> RecordSink(const Schema& schema, const TextOutput& output) {
  return std::make_unique<Records>(schema, output);
}

}  // namespace lakesift
