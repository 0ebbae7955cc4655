#include "format/json/cut.h"

#include <algorithm>

#include "base/text.h"

namespace lakesift::json {
namespace {

bool IsAllSpace(std::string_view text) { return std::all_of(text.begin(), text.end(), IsSpace); }

// Cuts the items of an array whose opening bracket has been passed, or one value after another.
class BracketCutter {
 public:
  BracketCutter(const Bytes& text, char newline, bool is_array)
      : text_(text), breaks_(MarkCharacter(text, newline)), is_array_(is_array) {}

  TextBlock Cut(Ahead ahead) && {
    const size_t closing = FindItems();
    const bool is_closed = closing < text_.size();
    // The closing bracket stays uncut until the end, where its absence shows a truncated file.
    if (is_closed) EndRecord(closing, closing);
    if (ahead != Ahead::kMoreText) {
      if (is_closed) ++begin_;
      const bool is_cut_short = is_array_ && !is_closed && ahead == Ahead::kEndOfFile;
      const size_t records = block_.records.size();
      EndRecord(text_.size(), text_.size());
      if (is_cut_short && block_.records.size() == records)
        block_.records.push_back({begin_, begin_, LinesBefore(begin_)});
      if ((is_cut_short || is_closed) && block_.records.size() > records)
        block_.records.back().is_malformed = true;
    }
    block_.lines = LinesBefore(begin_);
    block_.text = text_.Slice(0, begin_);
    return std::move(block_);
  }

 private:
  // Returns where the array is closed, or the size of the text.
  size_t FindItems() {
    Bitmap marks = MarkCharacter(text_, '"');
    for (const char c : {'\\', '{', '}', '[', ']', ','}) marks |= MarkCharacter(text_, c);
    size_t depth = 0;
    size_t skip_to = 0;
    size_t closing = text_.size();
    bool in_string = false;
    marks.ForEachSet([&](size_t at) {
      if (at < skip_to) return;
      const char c = text_.text()[at];
      if (c == '"') in_string = !in_string;
      if (c == '\\') skip_to = at + 2;
      if (in_string) return;
      if (c == '{' || c == '[') ++depth;
      if (c == ',' && depth == 0 && is_array_) EndRecord(at, at + 1);
      if (c == ']' && depth == 0 && is_array_) std::tie(closing, skip_to) = std::pair(at, SIZE_MAX);
      if ((c == '}' || c == ']') && depth > 0 && --depth == 0 && !is_array_)
        EndRecord(at + 1, at + 1);
    });
    return closing;
  }

  void EndRecord(size_t end, size_t next) {
    const std::string_view record = Trim(text_.text().substr(begin_, end - begin_));
    if (!record.empty()) {
      const auto begin = static_cast<uint32_t>(record.data() - text_.as<char>());
      block_.records.push_back(
          {begin, static_cast<uint32_t>(begin + record.size()), LinesBefore(begin)});
    }
    begin_ = next;
  }

  // Requires positions that do not go back.
  uint32_t LinesBefore(size_t at) {
    lines_ += breaks_.Count(std::exchange(counted_, at), at);
    return lines_;
  }

  const Bytes& text_;
  const Bitmap breaks_;
  const bool is_array_;
  TextBlock block_;
  uint32_t begin_ = 0;
  size_t counted_ = 0;
  uint32_t lines_ = 0;
};

}  // namespace

TextBlock Cut(const TextLayout& layout, const Bytes& text, Ahead ahead) {
  const char newline = layout.options.newline.value_or('\n');
  if (layout.options.records != JsonRecords::kLines)
    return BracketCutter(text, newline, layout.options.records == JsonRecords::kArray).Cut(ahead);
  TextBlock block = CutLines(text, MarkCharacter(text, newline), nullptr, ahead);
  std::erase_if(block.records,
                [&](const RecordSpan& record) { return IsAllSpace(block.TextOf(record)); });
  return block;
}

}  // namespace lakesift::json
