#include "expr/library/json_shape.h"

#include "base/bits.h"
#include "base/text.h"

namespace lakesift {
namespace {

constexpr uint64_t kOnes = 0x0101'0101'0101'0101;

// The high bit of the first byte below `limit` is the lowest that is set.
constexpr uint64_t MarkBelow(uint64_t word, uint8_t limit) {
  return (word - kOnes * limit) & ~word & (kOnes * 0x80);
}

// These return the end of what starts at `at`, or null. That may be a little past `end`.

const char* EndOfPlainString(const char* at, const char* end) {
  for (++at; at < end; at += 8) {
    const auto word = Load<uint64_t>(at);
    const uint64_t stops = MarkBelow(word ^ (kOnes * '"'), 1) |
                           MarkBelow(word ^ (kOnes * '\\'), 1) | MarkBelow(word, ' ');
    if (stops == 0) continue;
    at += std::countr_zero(stops) / 8;
    return *at == '"' ? at + 1 : nullptr;
  }
  return nullptr;
}

// Of one digit or more, up to `most`.
const char* EndOfDigits(const char* at, ptrdiff_t most) {
  for (const char* next = at; next - at <= most; next += 8) {
    const uint64_t digits = Load<uint64_t>(next) ^ (kOnes * '0');
    const uint64_t others =
        (((digits & (kOnes * 0x7F)) + kOnes * (0x80 - 10)) | digits) & (kOnes * 0x80);
    if (others == 0) continue;
    next += std::countr_zero(others) / 8;
    return next > at && next - at <= most ? next : nullptr;
  }
  return nullptr;
}

const char* EndOfPlainNumber(const char* at) {
  // So many digits surely fit 64 bits.
  const char* const first = *at == '-' ? at + 1 : at;
  const char* const point = EndOfDigits(first, first == at ? 19 : 18);
  if (point == nullptr || (*first == '0' && point > first + 1)) return nullptr;
  return *point == '.' ? EndOfDigits(point + 1, 32) : point;
}

const char* EndOfPlainValue(const char* at, const char* end) {
  if (*at == '"') return EndOfPlainString(at, end);
  if (*at <= '9') return EndOfPlainNumber(at);
  if (std::memcmp(at, "true", 4) == 0 || std::memcmp(at, "null", 4) == 0) return at + 4;
  return std::memcmp(at, "false", 5) == 0 ? at + 5 : nullptr;
}

// Both must be padded.
bool AreEqual(const char* a, const char* b, size_t size) {
  uint64_t differences = 0;
  for (; size > 8; size -= 8, a += 8, b += 8) differences |= Load<uint64_t>(a) ^ Load<uint64_t>(b);
  return (differences | ((Load<uint64_t>(a) ^ Load<uint64_t>(b)) & LowBits(8 * size))) == 0;
}

}  // namespace

std::optional<JsonShape> JsonShape::Of(std::string_view document) {
  JsonShape shape;
  const char* const end = document.data() + document.size();
  for (const char* at = document.data(); at < end;) {
    if (*at != '"' && *at != '-' && !IsNameCharacter(*at)) {
      shape.frame_ += *at++;
      continue;
    }
    const char* const next = EndOfPlainValue(at, end);
    if (next == nullptr || next > end || (next < end && IsNameCharacter(*next)))
      return std::nullopt;
    const char* following = next;
    while (following < end && IsSpace(*following)) ++following;
    if (following < end && *following == ':') {
      shape.frame_.append(at, next);
    } else {
      shape.ends_.push_back(shape.frame_.size());
    }
    at = next;
  }
  shape.ends_.push_back(shape.frame_.size());
  shape.frame_.append(8, ' ');
  return shape;
}

std::string JsonShape::Numbered() const {
  std::string document = frame_.substr(0, ends_[0]);
  for (size_t hole = 0; hole + 1 < ends_.size(); ++hole)
    document += std::to_string(hole) + frame_.substr(ends_[hole], ends_[hole + 1] - ends_[hole]);
  return document;
}

bool JsonShape::Fits(std::string_view document, size_t wanted, std::string_view& value) const {
  const char* at = document.data();
  const char* const end = at + document.size();
  for (size_t hole = 0, begin = 0;; begin = ends_[hole++]) {
    const size_t size = ends_[hole] - begin;
    if (end - at < static_cast<ptrdiff_t>(size) || !AreEqual(at, frame_.data() + begin, size))
      return false;
    at += size;
    if (hole + 1 == ends_.size()) return at == end;
    const char* const next = EndOfPlainValue(at, end);
    if (next == nullptr) return false;
    if (hole == wanted) value = {at, next};
    at = next;
  }
}

}  // namespace lakesift
