#include <gtest/gtest.h>
#include <zstd.h>

#include <random>

#include "codec/codec.h"
#include "codec/zstd/frame.h"
#include "lakesift/error.h"

namespace lakesift {
namespace {

using Data = std::vector<uint8_t>;

// Stretches of skewed literals and of copies, whose lengths and distances differ from seed to seed.
Data RandomData(std::mt19937& random) {
  const auto up_to_power = [&](int bits) { return 1 + random() % (size_t{2} << random() % bits); };
  const size_t size = random() % 4 == 0 ? 300'000 : up_to_power(17);
  const size_t alphabet = up_to_power(8);
  const size_t most_literals = up_to_power(random() % 4 == 0 ? 18 : 6);
  const size_t most_match = 1 + up_to_power(random() % 4 == 0 ? 18 : 7);
  Data data;
  for (size_t offset = 1; data.size() < size;) {
    for (size_t i = random() % most_literals + (data.empty() ? 1 : 0); i > 0; --i)
      data.push_back(random() % alphabet * (random() % alphabet) / alphabet);
    if (random() % 3 == 0) offset = random() % 8 == 0 ? offset - 1 : up_to_power(18);
    offset = std::clamp<size_t>(offset, 1, data.size());
    for (size_t i = random() % most_match; i > 0; --i) data.push_back(data[data.size() - offset]);
  }
  return data;
}

Data Compressed(const Data& data, std::mt19937& random) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  constexpr int kLevels[] = {-5, 1, 1, 3, 3, 7, 16};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel,
                         kLevels[random() % std::size(kLevels)]);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, static_cast<int>(random() % 4 == 0));
  Data frame(2 * data.size() + 1000);
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  // Flushes make small blocks, which use the tables of earlier ones.
  const size_t piece = random() % 2 == 0 ? data.size() : 100 + random() % 5000;
  for (size_t done = 0; done < data.size(); done += piece) {
    ZSTD_inBuffer in{data.data() + done, std::min(piece, data.size() - done), 0};
    ZSTD_compressStream2(context.get(), &out, &in,
                         done + piece < data.size() ? ZSTD_e_flush : ZSTD_e_end);
  }
  return {frame.data(), frame.data() + out.pos};
}

// The output is exactly sized, so that a sanitizer sees any access beyond it.
std::optional<Data> Decoded(const Data& frame, size_t room, size_t wanted = SIZE_MAX) {
  Data output(room);
  const std::optional<size_t> size = zstd::DecompressFrame(frame, output, wanted);
  return size ? std::optional(Data(output.data(), output.data() + *size)) : std::nullopt;
}

TEST(Zstd, ReadsWhatTheLibraryWritesAndStopsWhereItIsAsked) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Data data = RandomData(random);
    const Data frame = Compressed(data, random);
    EXPECT_TRUE(Decoded(frame, data.size()) == data) << seed;
    EXPECT_TRUE(Decoded(frame, data.size() + 999) == data) << seed;
    EXPECT_FALSE(Decoded(frame, data.size() - 1)) << seed;
    const bool has_checksum = (frame[4] & 4) != 0;
    for (const size_t wanted : {random() % data.size(), random() % data.size() / 9}) {
      const Data expected(data.data(), data.data() + (has_checksum ? data.size() : wanted));
      EXPECT_TRUE(Decoded(frame, data.size(), wanted) == expected) << seed;
    }
  }
}

TEST(Zstd, AgreesWithTheLibraryOnDamagedFrames) {
  size_t taken = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Data data = RandomData(random);
    data.resize(std::min<size_t>(data.size(), 9000));
    const Data good = Compressed(data, random);
    for (int trial = 0; trial < 100; ++trial) {
      Data frame = good;
      frame[random() % frame.size()] ^= 1 << random() % 8;
      const std::optional<Data> ours = Decoded(frame, data.size());
      Data theirs(data.size());
      const size_t size = ZSTD_decompress(theirs.data(), theirs.size(), frame.data(), frame.size());
      if (!ours) continue;
      ASSERT_EQ(size, ours->size()) << seed << " " << trial;
      EXPECT_TRUE(std::equal(ours->begin(), ours->end(), theirs.begin())) << seed << " " << trial;
      ++taken;
    }
  }
  EXPECT_GT(taken, 100U);
}

TEST(Zstd, SeveralFramesAreLeftToTheLibrary) {
  std::mt19937 random(1);
  Data frames = Compressed({1, 2}, random);
  for (const uint8_t byte : Compressed({3, 4}, random)) frames.push_back(byte);
  Data output(4);
  EXPECT_EQ(DecompressPrefix(Codec::kZstd, frames, output, 3), 4U);
  EXPECT_EQ(output, (Data{1, 2, 3, 4}));
  frames.pop_back();
  EXPECT_THROW(Decompress(Codec::kZstd, frames, output), Error);
}

}  // namespace
}  // namespace lakesift
