#pragma once

#include <bit>
#include <string_view>

#include "base/buffer.h"
#include "base/text.h"
#include "column/text/utf8.h"
#include "format/quick_values.h"

namespace lakesift::json {

// A place in one record of padded text. Whatever it takes is valid JSON. It turns down what is not,
// and some rare forms that are, and is then of no further use.
class QuickTokens {
 public:
  explicit QuickTokens(std::string_view record) : at_(record.data()), end_(at_ + record.size()) {}

  bool is_done() { return Peek() == '\0' && at_ == end_; }

  // The next character that is no space; a zero at the end.
  char Peek() {
    for (; at_ < end_; ++at_) {
      if (*at_ > ' ' || (*at_ != ' ' && *at_ != '\t' && *at_ != '\r' && *at_ != '\n')) [[likely]]
        return *at_;
    }
    return '\0';
  }

  bool Take(char c) {
    if (Peek() != c) return false;
    ++at_;
    return true;
  }

  // Right here. `text` must be padded.
  bool TakeExactly(std::string_view text) {
    if (end_ - at_ < std::ssize(text)) return false;
    size_t done = 0;
    for (; done + 8 < text.size(); done += 8) {
      if (Load<uint64_t>(at_ + done) != Load<uint64_t>(text.data() + done)) return false;
    }
    const uint64_t difference = Load<uint64_t>(at_ + done) ^ Load<uint64_t>(text.data() + done);
    if (difference << (64 - 8 * (text.size() - done)) != 0) return false;
    at_ += text.size();
    return true;
  }

  // The next three require Peek to have given their first character.
  bool TakeNull() { return TakeExactly({"null\0\0\0\0", 4}); }

  bool TakeBool(bool& value) {
    value = *at_ == 't';
    return TakeExactly(value ? std::string_view("true\0\0\0\0", 4)
                             : std::string_view("false\0\0\0", 5));
  }

  // `is_whole` says that it has neither a fraction nor an exponent.
  bool TakeNumber(std::string_view& text, bool& is_whole) {
    const char* const start = at_;
    at_ += *at_ == '-' ? 1 : 0;
    const char* const digits = at_;
    if (!TakeDigits() || (*digits == '0' && at_ - digits > 1)) return false;
    const char* const end_of_whole = at_;
    if (*at_ == '.' && (++at_, !TakeDigits())) return false;
    if (AsciiLower(*at_) == 'e') {
      at_ += at_[1] == '+' || at_[1] == '-' ? 2 : 1;
      if (!TakeDigits()) return false;
    }
    text = {start, at_};
    is_whole = at_ == end_of_whole;
    return true;
  }

  // `raw` is what lies between the quotes.
  bool TakeString(std::string_view& raw, bool& has_escapes) {
    if (!Take('"')) return false;
    const char* const start = at_;
    uint64_t all_bits = 0;
    has_escapes = false;
    while (at_ < end_) {
      const auto word = Load<uint64_t>(at_);
      // The lowest mark is exact. Exchanging two bits puts the quote among the control characters.
      const uint64_t low = (word ^ kEveryByte * 2) - kEveryByte * 0x21;
      const uint64_t backslashes = (word ^ kEveryByte * '\\') - kEveryByte;
      const uint64_t marks = (low | backslashes) & ~word & kEveryByte * 0x80;
      all_bits |= word;
      if (marks == 0) {
        at_ += 8;
        continue;
      }
      at_ += std::countr_zero(marks) / 8;
      if (*at_ == '"') {
        raw = {start, at_++};
        return at_ <= end_ && ((all_bits & kEveryByte * 0x80) == 0 || IsUtf8(raw));
      }
      has_escapes = true;
      if (*at_ != '\\' || !TakeEscape(at_)) return false;
    }
    return false;
  }

  bool SkipValue(size_t depth_left);

  // Appends what a string that TakeString gave stands for.
  static void Unescape(std::string_view raw, Buffer& out);

 private:
  bool TakeDigits() {
    const char* const start = at_;
    for (int count = 8; count == 8 && at_ < end_; at_ += count) {
      const uint64_t digits = Load<uint64_t>(at_) ^ kEveryByte * '0';
      count = std::countr_zero((digits | (digits + kEveryByte * 0x76)) & kEveryByte * 0x80) / 8;
    }
    return at_ > start && at_ <= end_;
  }

  // Moves past one that starts at `at`, and gives its character. Nothing for half a surrogate pair.
  static std::optional<uint32_t> TakeEscape(const char*& at);
  bool SkipContainer(size_t depth_left);

  const char* at_;
  const char* end_;
};

inline bool QuickTokens::SkipValue(size_t depth_left) {
  std::string_view text;
  bool ignored = false;
  switch (Peek()) {
    case '"': return TakeString(text, ignored);
    case 'n': return TakeNull();
    case 't':
    case 'f': return TakeBool(ignored);
    case '[':
    case '{': return SkipContainer(depth_left);
    default: return TakeNumber(text, ignored);
  }
}

}  // namespace lakesift::json
