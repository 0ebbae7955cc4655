#include "simd/kernels.h"

// clang-format off
#include "simd/targets.h"
// clang-format on

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>

#include "base/byte_reader.h"
#include "column/bitmap.h"
#include "simd/scalar.h"

namespace lakesift {
namespace {

constexpr size_t kCounts[] = {0, 1, 7, 8, 31, 63, 64, 65, 127, 500, 1025};

// Runs once for each instruction set that this machine has.
class Kernels : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // The padding is random too: no result may depend on it.
  Buffer RandomBytes(size_t size, unsigned below = 256) {
    Buffer bytes(size);
    for (size_t i = 0; i < size + kPadding; ++i) bytes.data()[i] = random_() % below;
    return bytes;
  }

  template <typename Kernel>
  static std::string Marks(size_t count, const Kernel& kernel) {
    std::string marks(count, '0');
    Bitmap::Filled(count, kernel).ForEachSet([&](size_t i) { marks[i] = '1'; });
    return marks;
  }

  template <typename Kernel>
  static std::string Written(size_t size, const Kernel& kernel) {
    Buffer out(size);
    kernel(out);
    return {out.as<char>(), size};
  }

  std::mt19937_64 random_{1};
};

TEST_P(Kernels, DispatchesToTheTargetUnderTest) {
  EXPECT_STREQ(simd::TargetName(), hwy::TargetName(GetParam()));
}

TEST_P(Kernels, UnpacksTheSpecificationsExample) {
  const Bytes packed = Bytes::CopyOf(std::array<uint8_t, 3>{0b10001000, 0b11000110, 0b11111010});
  Buffer out(8 * sizeof(uint32_t));
  simd::UnpackBits(packed.data(), 3, 8, out.as<uint32_t>());
  EXPECT_EQ(std::vector(out.as<uint32_t>(), out.as<uint32_t>() + 8),
            (std::vector<uint32_t>{0, 1, 2, 3, 4, 5, 6, 7}));
}

TEST_P(Kernels, UnpackBitsAndMax) {
  for (int width = 0; width <= 32; ++width) {
    for (const size_t count : kCounts) {
      const Buffer packed = RandomBytes(CeilDiv(count * width, 8));
      const auto with = [&](auto unpack) {
        return Written(4 * count, [&](Buffer& out) {
          unpack(packed.data(), width, count, out.as<uint32_t>());
          EXPECT_EQ(simd::Max(out.as<uint32_t>(), count),
                    simd::scalar::Max(out.as<uint32_t>(), count));
        });
      };
      ASSERT_EQ(with(simd::UnpackBits), with(simd::scalar::UnpackBits)) << width << " " << count;
    }
  }
}

TEST_P(Kernels, UnpackBigEndian) {
  for (int width = 1; width <= 64; ++width) {
    for (const size_t count : {0, 1, 7, 8, 9, 67}) {
      const Buffer packed = RandomBytes(CeilDiv(count * width, 8));
      for (const auto& [zigzag, size] :
           {std::pair{false, 2}, {true, 2}, {false, 4}, {true, 4}, {false, 8}, {true, 8}}) {
        std::string expected;
        for (size_t i = 0; i < count; ++i) {
          uint64_t value = 0;
          for (size_t bit = i * width; bit < (i + 1) * width; ++bit)
            value = 2 * value + static_cast<uint64_t>(GetBit(packed.data(), bit ^ 7));
          if (zigzag) value = value % 2 == 0 ? value / 2 : ~(value / 2);
          expected.append(reinterpret_cast<const char*>(&value), size);
        }
        for (const auto unpack : {simd::UnpackBigEndian, simd::scalar::UnpackBigEndian}) {
          Buffer out(expected.size());
          unpack(packed.data(), width, count, zigzag, size, out.data());
          ASSERT_EQ(std::string(out.as<char>(), out.size()), expected) << width << " " << count;
        }
      }
    }
  }
}

TEST_P(Kernels, ListVarintEnds) {
  for (const size_t size : kCounts) {
    const Buffer bytes = RandomBytes(size);
    std::vector<uint16_t> expected;
    for (size_t i = 0; i < size; ++i) {
      if (bytes.data()[i] < 0x80) expected.push_back(i + 1);
    }
    for (const auto list : {simd::ListVarintEnds, simd::scalar::ListVarintEnds}) {
      std::vector<uint16_t> ends(size + kPadding / 2);
      ends.resize(list(bytes.data(), size, ends.data()));
      ASSERT_EQ(ends, expected) << size;
    }
  }
}

TEST_P(Kernels, DecodeShortVarints) {
  for (const size_t count : kCounts) {
    Buffer words = RandomBytes(4 * count);
    std::vector<Int128> expected;
    for (size_t i = 0; i < count; ++i) {
      words.data()[4 * i + random_() % 4] &= 0x7F;
      expected.push_back(ByteReader({words.data() + 4 * i, 4}, "a word").ReadZigZag());
    }
    for (const auto decode : {simd::DecodeShortVarints, simd::scalar::DecodeShortVarints}) {
      Buffer out(16 * count);
      ASSERT_TRUE(decode(words.as<uint32_t>(), count, out.data()));
      ASSERT_TRUE(std::equal(expected.begin(), expected.end(), out.as<Int128>())) << count;
    }
    if (count == 0) continue;
    words.as<uint32_t>()[random_() % count] |= 0x8080'8080;
    for (const auto decode : {simd::DecodeShortVarints, simd::scalar::DecodeShortVarints})
      ASSERT_FALSE(decode(words.as<uint32_t>(), count, Buffer(16 * count).data()));
  }
}

TEST_P(Kernels, Compress) {
  for (const size_t width : {1, 2, 3, 4, 8, 16}) {
    for (const size_t count : kCounts) {
      const Buffer values = RandomBytes(count * width);
      const Bitmap mask = Bitmap::Where(count, [&](size_t) { return random_() % 3 == 0; });
      std::string expected;
      mask.ForEachSet([&](size_t i) { expected.append(values.as<char>() + i * width, width); });
      for (const auto compress : {simd::Compress, simd::scalar::Compress}) {
        ASSERT_EQ(Written(expected.size(),
                          [&](Buffer& out) {
                            compress(values.data(), width, count, mask.words(), out.data());
                          }),
                  expected);
      }
    }
  }
}

TEST_P(Kernels, MarkInRange) {
  for (const size_t width : {1, 2, 4, 8}) {
    for (const size_t count : kCounts) {
      const Buffer values = RandomBytes(count * width);
      const uint64_t low = random_();
      const uint64_t span = random_() & LowBits(8 * width);
      const auto with = [&](auto mark) {
        return Marks(count,
                     [&](uint64_t* mask) { mark(values.data(), width, count, low, span, mask); });
      };
      ASSERT_EQ(with(simd::MarkInRange), with(simd::scalar::MarkInRange)) << width << " " << count;
    }
  }
}

TEST_P(Kernels, MarkWideInRange) {
  // Halves at the edges make every borrow and tie happen.
  const uint64_t halves[] = {0, 1, 5, INT64_MAX, uint64_t{1} << 63, UINT64_MAX};
  const auto wide = [&] { return UInt128{halves[random_() % 6]} << 64 | halves[random_() % 6]; };
  for (size_t round = 0; round < 200; ++round) {
    const size_t count = kCounts[round % std::size(kCounts)];
    Buffer values = RandomBytes(16 * count);
    std::generate_n(values.as<UInt128>(), count, wide);
    const auto with = [&, low = wide(), span = wide()](auto mark) {
      return Marks(count, [&](uint64_t* mask) { mark(values.data(), count, low, span, mask); });
    };
    ASSERT_EQ(with(simd::MarkWideInRange), with(simd::scalar::MarkWideInRange)) << round;
  }
}

TEST_P(Kernels, MarkFloatsAndDoubles) {
  const double choices[] = {-INFINITY, -2, -0.0, 0.0, 1, 2, INFINITY, NAN};
  for (const size_t count : kCounts) {
    Buffer floats(4 * count);
    Buffer doubles(8 * count);
    std::string expected;
    for (size_t i = 0; i < count; ++i) {
      const size_t choice = random_() % std::size(choices);
      floats.as<float>()[i] = static_cast<float>(doubles.as<double>()[i] = choices[choice]);
      expected += choice >= 2 && choice <= 4 ? '1' : '0';
    }
    for (const auto mark : {simd::MarkFloats, simd::scalar::MarkFloats}) {
      EXPECT_EQ(Marks(count, [&](uint64_t* mask) { mark(floats.as<float>(), count, 0, 1, mask); }),
                expected);
    }
    for (const auto mark : {simd::MarkDoubles, simd::scalar::MarkDoubles}) {
      EXPECT_EQ(
          Marks(count, [&](uint64_t* mask) { mark(doubles.as<double>(), count, 0, 1, mask); }),
          expected);
    }
  }
}

TEST_P(Kernels, MarkCodes) {
  for (const size_t entries : {1, 33, 128, 129, 256, 257, 512, 513, 70'000}) {
    const Bitmap table = Bitmap::Where(entries, [&](size_t) { return random_() % 2 == 0; });
    for (const size_t count : kCounts) {
      Buffer codes = RandomBytes(4 * count);
      for (size_t i = 0; i < count; ++i) codes.as<uint32_t>()[i] %= entries;
      const auto with = [&](auto mark) {
        return Marks(count, [&](uint64_t* mask) {
          mark(codes.as<uint32_t>(), count, table.words(), entries, mask);
        });
      };
      ASSERT_EQ(with(simd::MarkCodes), with(simd::scalar::MarkCodes)) << entries << " " << count;
    }
  }
}

TEST_P(Kernels, Find) {
  for (const size_t count : kCounts) {
    for (size_t size = 1; size < 12; ++size) {
      const Buffer haystack = RandomBytes(count, 2);
      const Bytes needle = RandomBytes(size, 2);
      ASSERT_EQ(simd::Find({haystack.data(), count}, needle.text()),
                simd::scalar::Find({haystack.data(), count}, needle.text()));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace lakesift
