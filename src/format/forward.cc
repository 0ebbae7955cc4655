#include "format/forward.h"

#include "base/terminal_text.h"
#include "simd/kernels.h"

namespace lakesift {

namespace {

uint64_t CountFields(const std::vector<Field>& fields) {
  uint64_t count = fields.size();
  for (const Field& field : fields) count += CountFields(field.type.children);
  return count;
}

}  // namespace

uint64_t FootprintOf(const Schema& schema) {
  return kBytesPerField * (CountFields(schema.fields) + 1);
}

Bitmap MarkCharacter(const Bytes& text, char c) {
  if (c == '\0') return {text.size(), false};
  return Bitmap::Filled(text.size(), [&](uint64_t* words) {
    simd::MarkInRange(text.data(), 1, text.size(), static_cast<uint8_t>(c), 0, words);
  });
}

TextBlock CutLines(const Bytes& text, const Bitmap& breaks, const Bitmap* quoted, Ahead ahead) {
  TextBlock block;
  const size_t most_records = breaks.Count() + 1;
  block.records_charge.Add(most_records * sizeof(RecordSpan));
  block.records.reserve(most_records);
  uint32_t begin = 0;
  uint32_t lines = 0;
  const auto add = [&](size_t end) {
    while (end > begin && text.data()[end - 1] == '\r') --end;
    block.records.push_back({begin, static_cast<uint32_t>(end), block.lines});
    block.lines = lines;
  };
  breaks.ForEachSet([&](size_t at) {
    ++lines;
    if (quoted != nullptr && quoted->Get(at)) return;
    add(at);
    begin = at + 1;
  });
  if (ahead != Ahead::kMoreText && begin < text.size()) {
    add(text.size());
    begin = text.size();
  }
  block.text = text.Slice(0, begin);
  return block;
}

std::optional<size_t> StartOfLastLine(std::string_view text, char newline) {
  const size_t last = text.rfind(newline);
  return last == std::string_view::npos ? std::nullopt : std::optional(last + 1);
}

char GuessNewline(std::string_view text) {
  constexpr size_t kEnoughLines = 100;
  // Breaks within quotes count only if there are no others, since a stray quote hides them all.
  size_t feeds[2] = {0, 0};
  size_t returns[2] = {0, 0};
  size_t quoted = 0;
  for (size_t i = 0; i < text.size() && feeds[0] + returns[0] < kEnoughLines; ++i) {
    if (text[i] == '"') quoted ^= 1;
    if (text[i] == '\n') ++feeds[quoted];
    if (text[i] == '\r' && text.substr(i + 1, 1) != "\n") ++returns[quoted];
  }
  const size_t side = feeds[0] + returns[0] > 0 ? 0 : 1;
  return returns[side] > feeds[side] ? '\r' : '\n';
}

std::string MisfitReason(std::string_view column, std::string_view value, const DataType& type,
                         TypeOrigin origin) {
  constexpr size_t kMostShown = 60;
  const std::string shown = Shortened(Printable(value.substr(0, 4 * kMostShown)), kMostShown);
  if (origin == TypeOrigin::kDeclaration)
    return fmt::format("column {}: '{}' does not fit the declared type {}", column, shown,
                       type.ToString());
  return fmt::format(
      "column {}: '{}' does not fit {}, which was inferred from earlier rows; declare its type "
      "with types or schema, or {}",
      column, shown, type.ToString(),
      origin == TypeOrigin::kSample ? "raise sample_rows" : "set union_by_name");
}

}  // namespace lakesift
