#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lakesift {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char AsciiLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
// Letters, digits, the underscore and everything beyond ASCII.
constexpr bool IsNameCharacter(char c) {
  return (AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z') || IsDigit(c) || c == '_' ||
         static_cast<uint8_t>(c) >= 0x80;
}
constexpr bool IsUtf8Continuation(char c) { return (static_cast<uint8_t>(c) & 0xC0) == 0x80; }

bool EqualsIgnoringCase(std::string_view a, std::string_view b);
std::string AsciiLowered(std::string_view text);
std::string_view Trim(std::string_view text);
// Whether UTF-8 text has only what Java counts as white space.
bool IsBlank(std::string_view text);
std::string Join(std::span<const std::string> parts, std::string_view separator);

// `text` between two `quote` characters, those inside it doubled.
std::string Quote(std::string_view text, char quote);

// Undoes %XX escapes. Any other percent sign stands for itself, and so does a plus.
std::string PercentDecoded(std::string_view text);

// The fewest insertions, deletions and replacements that turn one into the other, case aside.
size_t EditDistance(std::string_view a, std::string_view b);

// Such as "1.5 MB".
std::string FormatBytes(uint64_t bytes);
// Such as "1,500,000".
std::string FormatCount(uint64_t count);
// Such as "1 file" and "2 files".
std::string Plural(uint64_t count, std::string_view noun);

}  // namespace lakesift
