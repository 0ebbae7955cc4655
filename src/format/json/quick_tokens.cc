#include "format/json/quick_tokens.h"

#include <utf8proc.h>

#include <charconv>

namespace lakesift::json {
namespace {

// Of \uXXXX.
std::optional<uint32_t> TakeCodeUnit(const char*& at) {
  uint32_t unit = 0;
  if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, at + 6, unit, 16).ptr != at + 6)
    return std::nullopt;
  at += 6;
  return unit;
}

}  // namespace

std::optional<uint32_t> QuickTokens::TakeEscape(const char*& at) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const size_t letter = kLetters.find(at[1]); letter != std::string_view::npos) {
    at += 2;
    return kMeanings[letter];
  }
  const std::optional<uint32_t> unit = TakeCodeUnit(at);
  if (!unit || *unit < 0xD800 || *unit > 0xDFFF) return unit;
  const std::optional<uint32_t> low = *unit < 0xDC00 ? TakeCodeUnit(at) : std::nullopt;
  if (!low || *low < 0xDC00 || *low > 0xDFFF) return std::nullopt;
  return 0x10000 + ((*unit - 0xD800) << 10) + (*low - 0xDC00);
}

void QuickTokens::Unescape(std::string_view raw, Buffer& out) {
  const size_t start = out.size();
  uint8_t* const first = out.Extend(raw.size());
  uint8_t* next = first;
  for (const char* at = raw.data(); at < raw.data() + raw.size();) {
    if (*at != '\\') {
      *next++ = *at++;
    } else {
      next += utf8proc_encode_char(static_cast<int32_t>(TakeEscape(at).value_or(0)), next);
    }
  }
  out.Resize(start + (next - first));
}

bool QuickTokens::SkipContainer(size_t depth_left) {
  const bool is_object = *at_++ == '{';
  const char closing = is_object ? '}' : ']';
  if (depth_left == 0) return false;
  if (Take(closing)) return true;
  do {
    std::string_view key;
    bool has_escapes = false;
    if (is_object && (!TakeString(key, has_escapes) || !Take(':'))) return false;
    if (!SkipValue(depth_left - 1)) return false;
  } while (Take(','));
  return Take(closing);
}

}  // namespace lakesift::json
