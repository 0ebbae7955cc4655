#include "column/text/utf8.h"

#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "column/builder.h"
#include "column/gather.h"

namespace lakesift {
namespace {

// simdjson chooses its kernels in the first call, under a lock that a forked child would inherit.
[[maybe_unused]] const bool kAreKernelsChosen = IsUtf8("");

char AsciiInCase(char c, LetterCase wanted) {
  const char first_other = wanted == LetterCase::kLower ? 'A' : 'a';
  return static_cast<char>(static_cast<uint8_t>(c - first_other) < 26 ? c ^ 32 : c);
}

}  // namespace

bool IsAscii(std::string_view text) {
  uint8_t seen = 0;
  for (const uint8_t byte : AsBytes(text)) seen |= byte;
  return seen < 0x80;
}

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

void CheckUtf8(const Column& strings) {
  const std::string_view text = strings.data.text().substr(0, strings.offsets()[strings.length]);
  if (IsAscii(text)) return;
  // Valid as a whole and cut only between characters means valid one by one.
  bool valid = IsUtf8(text);
  for (size_t row = 0; row < strings.length; ++row) {
    const auto start = static_cast<size_t>(strings.offsets()[row]);
    valid &= start == text.size() || !IsUtf8Continuation(text[start]);
  }
  if (!valid) FailBadData("a string is not valid UTF-8");
}

void AppendInCase(std::string_view text, LetterCase wanted, std::string& out) {
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        AsBytes(text).data(), static_cast<utf8proc_ssize_t>(text.size()), &character);
    if (size <= 1) {
      out += AsciiInCase(text.front(), wanted);
    } else {
      uint8_t encoded[4];
      const auto map = wanted == LetterCase::kLower ? utf8proc_tolower : utf8proc_toupper;
      const auto encoded_size = static_cast<size_t>(utf8proc_encode_char(map(character), encoded));
      out += AsText({encoded, encoded_size});
    }
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
}

Column InCase(const Column& strings, LetterCase wanted) {
  Column mapped = Decoded(strings);
  if (IsAscii(mapped.data.text())) {
    Buffer data(mapped.data.size());
    std::ranges::transform(mapped.data.text(), data.as<char>(),
                           [wanted](char c) { return AsciiInCase(c, wanted); });
    mapped.data = std::move(data);
    return mapped;
  }
  ColumnBuilder builder(strings.type);
  std::string value;
  for (size_t row = 0; row < mapped.length; ++row) {
    value.clear();
    AppendInCase(mapped.BytesAt(row), wanted, value);
    builder.AppendBytes(value);
  }
  mapped = std::move(builder).Finish();
  mapped.SetValidity(strings.ValidRows());
  return mapped;
}

size_t CountCharacters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, [](char c) { return IsUtf8Continuation(c); });
}

size_t SizeOfCharacters(std::string_view text, uint64_t count) {
  size_t size = 0;
  for (; size < text.size(); ++size) {
    if (!IsUtf8Continuation(text[size]) && count-- == 0) break;
  }
  return size;
}

}  // namespace lakesift
