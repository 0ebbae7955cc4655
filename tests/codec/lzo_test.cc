#include "codec/lzo.h"

#include <gtest/gtest.h>

#include <random>

#include "base/buffer.h"

namespace lakesift {
namespace {

using namespace std::string_literals;

const std::string kEnd = "\x11\0\0"s;

// Both sides are exactly sized, so that a sanitizer sees any access beyond them.
std::optional<std::string> Decoded(const std::string& block, size_t room) {
  const std::vector<uint8_t> input(block.begin(), block.end());
  std::vector<uint8_t> output(room);
  const std::optional<size_t> size = LzoDecompress(input, output);
  if (!size) return std::nullopt;
  return std::string(AsText(output).substr(0, *size));
}

// A block that starts with enough literals for every distance, and those literals.
std::pair<std::string, std::string> LongStart() {
  std::mt19937 random(1);
  std::string text(3 + 15 + 255 * 200 + 7, '\0');
  for (char& c : text) c = static_cast<char>(random());
  return {std::string(1 + 200, '\0') + "\x07" + text, text};
}

TEST(Lzo, ShortBlocks) {
  EXPECT_EQ(Decoded(kEnd, 0), "");
  EXPECT_EQ(Decoded("\x13xy" + kEnd, 2), "xy");
  // Two bytes from two back and a literal; then eight from one back.
  EXPECT_EQ(Decoded("\x13xy\x05\0z\xE0\0"s + kEnd, 13), "xyxyzzzzzzzzz");
}

TEST(Lzo, EveryKindOfMatch) {
  struct Case {
    std::string code;
    size_t length;
    size_t distance;
  };
  const auto [start, text] = LongStart();
  for (const Case& match :
       {Case{"\x08\x03", 3, 2049 + 4 * 3 + 2}, Case{"\x6C\x09", 4, 1 + 8 * 9 + 3},
        Case{"\x25\x04\x01", 7, 1 + 64 + 1},
        Case{"\x20\0\x02\0\x20"s, 2 + 31 + 255 + 2, 1 + 64 * 32},
        Case{"\x12\x08\0"s, 4, 16'384 + 2}, Case{"\x18\x05\0\x01"s, 2 + 7 + 5, 32'768 + 64}}) {
    const std::string expected = text + text.substr(text.size() - match.distance, match.length);
    for (const size_t spare : {0, 100})
      EXPECT_TRUE(Decoded(start + match.code + kEnd, expected.size() + spare) == expected)
          << match.distance;
  }
}

TEST(Lzo, RefusesDamage) {
  const std::string good = "\x13xy\x05\0z\xE0\0"s + kEnd;
  for (size_t size = 0; size < good.size(); ++size)
    EXPECT_EQ(Decoded(good.substr(0, size), 99), std::nullopt) << size;
  for (size_t room = 0; room < 13; ++room) EXPECT_EQ(Decoded(good, room), std::nullopt) << room;
  EXPECT_EQ(Decoded(good + "x", 99), std::nullopt);
  EXPECT_EQ(Decoded("\x13xy\x08\0"s + kEnd, 99), std::nullopt);
}

}  // namespace
}  // namespace lakesift
