#include <algorithm>
#include <numeric>

#include "base/terminal_text.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "column/value_text.h"
#include "write/text_writer.h"

namespace lakesift {
namespace {

// Columns are sized from this many rows; later ones stream, and can only widen them.
constexpr size_t kSampleRows = 1000;
constexpr size_t kNarrowestText = 16;
constexpr size_t kGap = 2;

bool IsText(const Field& field) { return FamilyOf(field.type) >= Family::kBytes; }

class TableWriter final : public TextWriter {
 public:
  TableWriter(const Schema& schema, size_t width, TextSink sink)
      : fields_(schema.fields), width_(width), shown_(fields_.size()), sink_(std::move(sink)) {}

  void Write(const RowBatch& batch) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      std::vector<std::string> cells(shown_);
      for (size_t i = 0; i < shown_; ++i) {
        if (batch.columns[i].IsValid(row)) {
          AppendText(batch.columns[i], row, cells[i]);
        } else {
          cells[i] = "null";
        }
      }
      pending_.push_back(std::move(cells));
      if (++rows_ % kSampleRows == 0) Flush();
    }
  }

  void Finish() override {
    Flush();
    std::string summary = Plural(rows_, "row");
    if (shown_ < fields_.size())
      summary += fmt::format("; {} did not fit", Plural(fields_.size() - shown_, "more column"));
    sink_("(" + summary + ")\n");
  }

 private:
  TextTable StartTable() const {
    std::string alignments;
    std::vector<std::string> names;
    for (const Field& field : std::span(fields_).first(shown_)) {
      alignments += FamilyOf(field.type) == Family::kExact || FamilyOf(field.type) == Family::kFloat
                        ? 'r'
                        : 'l';
      names.push_back(field.name);
    }
    TextTable table(alignments);
    table.AddRow(std::move(names));
    table.AddRule();
    return table;
  }

  // Narrows the widest text until the columns fit, and leaves out the last ones if that is not
  // enough.
  void Lay() {
    TextTable sample = StartTable();
    for (const auto& cells : pending_) sample.AddRow(cells);
    const auto total_with = [&](size_t text_width) {
      size_t total = 0;
      for (size_t i = 0; i < shown_; ++i)
        total += kGap + (IsText(fields_[i]) ? std::min(sample.widths()[i], text_width)
                                            : sample.widths()[i]);
      return total;
    };
    size_t text_width = width_ > 0 ? width_ : SIZE_MAX;
    while (width_ > 0 && shown_ > 1 && total_with(kNarrowestText) > width_ + kGap) --shown_;
    while (width_ > 0 && text_width > kNarrowestText && total_with(text_width) > width_ + kGap)
      --text_width;
    table_ = StartTable();
    for (size_t i = 0; i < shown_; ++i) {
      if (IsText(fields_[i])) table_->LimitWidth(i, text_width);
    }
  }

  void Flush() {
    if (!table_) Lay();
    for (auto& cells : pending_) {
      cells.resize(shown_);
      table_->AddRow(std::move(cells));
    }
    pending_.clear();
    sink_(table_->Flush());
  }

  std::vector<Field> fields_;
  size_t width_;
  size_t shown_;
  TextSink sink_;
  std::vector<std::vector<std::string>> pending_;
  std::optional<TextTable> table_;
  uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<TextWriter> MakeTableWriter(const Schema& schema, size_t width, TextSink sink) {
  return std::make_unique<TableWriter>(schema, width, std::move(sink));
}

}  // namespace lakesift
