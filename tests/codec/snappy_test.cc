#include "codec/snappy.h"

#include <gtest/gtest.h>
#include <snappy.h>

#include <random>

#include "base/buffer.h"

namespace lakesift {
namespace {

// Noise, runs, and repeats of earlier bytes at every distance.
std::string RandomText(std::mt19937& random) {
  std::string text = "x";
  // The decoder has loops for short and for long elements, within the first 64 KiB and after.
  const unsigned length_bits = random() % 2 == 0 ? 3 : 9;
  for (const size_t size = random() % (size_t{1} << (random() % 19)); text.size() < size;) {
    const size_t distance =
        random() % 3 == 0 ? 0 : 1 + random() % std::min(text.size(), size_t{1} << (random() % 16));
    for (size_t length = random() % (2U << (random() % length_bits)); length > 0; --length) {
      text += distance == 0 ? static_cast<char>(random()) : text[text.size() - distance];
    }
  }
  return text;
}

// Both sides are exactly sized, so that a sanitizer sees any access beyond them.
std::optional<std::string> Ours(const std::string& block, size_t size, size_t wanted = SIZE_MAX) {
  const std::vector<uint8_t> input(block.begin(), block.end());
  std::vector<uint8_t> output(size);
  const std::optional<size_t> produced = SnappyDecompress(input, output, wanted);
  return produced ? std::optional(std::string(AsText(output).substr(0, *produced))) : std::nullopt;
}

TEST(Snappy, AgreesWithLibsnappyOnSoundAndDamagedBlocks) {
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    const std::string text = RandomText(random);
    std::string block;
    snappy::Compress(text.data(), text.size(), &block);
    ASSERT_EQ(Ours(block, text.size()), text);

    const size_t wanted = random() % text.size();
    const std::string prefix = Ours(block, text.size(), wanted).value();
    ASSERT_TRUE(prefix.size() >= wanted && text.starts_with(prefix));

    block[random() % block.size()] = static_cast<char>(random());
    if (random() % 8 == 0) block.resize(random() % block.size());
    size_t size = 0;
    std::string theirs;
    const bool valid = snappy::GetUncompressedLength(block.data(), block.size(), &size) &&
                       size <= text.size() &&
                       snappy::Uncompress(block.data(), block.size(), &theirs);
    ASSERT_EQ(Ours(block, text.size()), valid ? std::optional(theirs) : std::nullopt);
  }
}

TEST(Snappy, ReadsFourByteOffsets) {
  using namespace std::string_literals;
  EXPECT_EQ(Ours("\x07\x04xy\x13\x02\0\0\0"s, 7), "xyxyxyx");
}

}  // namespace
}  // namespace lakesift
