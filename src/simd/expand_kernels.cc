// The kernels of kernels.h that expand big-endian packing and varints.

#include "base/bits.h"
#include "simd/kernels.h"
#include "simd/packing.h"
#include "simd/scalar.h"
#include "simd/targets.h"

// Highway includes this file once more for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/expand_kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lakesift::simd::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_HAVE_SCALABLE

using namespace scalar;  // NOLINT(google-build-using-namespace): the twins are this target.

#else

namespace hn = hwy::HWY_NAMESPACE;

using FourWords = hn::Full128<uint32_t>;

// Stores four values as integers of T's width.
template <typename T, bool IsSigned>
HWY_INLINE void StoreFour(hn::Vec<FourWords> values, uint8_t* out) {
  const hn::Full128<uint8_t> bytes;
  if constexpr (sizeof(T) == 2) {
    const auto halves = hn::BitCast(hn::Full128<uint16_t>(), values);
    hn::StoreU(hn::BitCast(bytes, hn::ConcatEven(hn::Full128<uint16_t>(), halves, halves)), bytes,
               out);
  } else if constexpr (sizeof(T) == 4) {
    hn::StoreU(hn::BitCast(bytes, values), bytes, out);
  } else {
    const FourWords d;
    const auto signs = hn::BroadcastSignBit(hn::BitCast(hn::Full128<int32_t>(), values));
    const auto high = IsSigned ? hn::BitCast(d, signs) : hn::Zero(d);
    const auto store_two = [&](auto two, auto their_high, uint8_t* target) HWY_ATTR {
      if constexpr (sizeof(T) == 8) return hn::StoreU(hn::BitCast(bytes, two), bytes, target);
      const hn::Full128<uint64_t> halves;
      const auto bottoms = hn::BitCast(halves, two);
      const auto tops = hn::BitCast(halves, their_high);
      hn::StoreU(hn::BitCast(bytes, hn::InterleaveLower(halves, bottoms, tops)), bytes, target);
      hn::StoreU(hn::BitCast(bytes, hn::InterleaveUpper(halves, bottoms, tops)), bytes,
                 target + 16);
    };
    store_two(hn::InterleaveLower(d, values, high), hn::InterleaveLower(d, high, high), out);
    store_two(hn::InterleaveUpper(d, values, high), hn::InterleaveUpper(d, high, high),
              out + 2 * sizeof(T));
  }
}

HWY_INLINE hn::Vec<FourWords> FromZigZagLanes(hn::Vec<FourWords> stored) {
  const FourWords d;
  return hn::ShiftRight<1>(stored) ^ (hn::Zero(d) - (stored & hn::Set(d, 1)));
}

// Eight values take up `width` whole bytes, and each four of them lie within one load.
template <typename T, bool ZigZag>
HWY_INLINE void UnpackEights(const uint8_t* packed, int width, size_t count, uint8_t* out) {
  const FourWords d;
  const hn::Full128<uint8_t> bytes;
  const auto unpacker = [&](const FourPacked& four) HWY_ATTR {
    return [=, first_byte = four.first_byte, order = hn::LoadU(bytes, four.bytes),
            bits_before = hn::LoadU(d, four.bits_before)](const uint8_t* eight) HWY_ATTR {
      const auto words = hn::TableLookupBytes(hn::LoadU(bytes, eight + first_byte), order);
      const auto values = hn::ShiftRightSame(hn::BitCast(d, words) << bits_before, 32 - width);
      return ZigZag ? FromZigZagLanes(values) : values;
    };
  };
  const auto first_four = unpacker(kEightPacked[width][0]);
  const auto last_four = unpacker(kEightPacked[width][1]);
  for (size_t i = 0; i < count; i += 8, packed += width) {
    StoreFour<T, ZigZag>(first_four(packed), out + i * sizeof(T));
    StoreFour<T, ZigZag>(last_four(packed), out + (i + 4) * sizeof(T));
  }
}

void UnpackBigEndian(const uint8_t* packed, int width, size_t count, bool zigzag, size_t out_width,
                     uint8_t* out) {
  if (!FitsWordLanes(width))
    return scalar::UnpackBigEndian(packed, width, count, zigzag, out_width, out);
  const auto unpack = [&]<typename T>(T) HWY_ATTR {
    zigzag ? UnpackEights<T, true>(packed, width, count, out)
           : UnpackEights<T, false>(packed, width, count, out);
  };
  if (out_width == 2) return unpack(uint16_t{});
  if (out_width == 4) return unpack(uint32_t{});
  unpack(uint64_t{});
}

size_t ListVarintEnds(const uint8_t* bytes, size_t size, uint16_t* ends) {
  const hn::Full128<uint8_t> d;
  const hn::Full128<uint16_t> positions;
  auto after_first = hn::Set(positions, 1);
  size_t count = 0;
  const auto list_eight = [&](uint64_t marks) HWY_ATTR {
    hn::StoreU(hn::LoadU(positions, kSetBits[marks].data()) + after_first, positions, ends + count);
    count += std::popcount(marks);
    after_first += hn::Set(positions, 8);
  };
  const auto list_sixteen = [&](size_t start, uint64_t inside) HWY_ATTR {
    uint8_t is_last[8] = {};
    const auto high_bits = hn::LoadU(d, bytes + start) & hn::Set(d, 0x80);
    hn::StoreMaskBits(d, high_bits == hn::Zero(d), is_last);
    const uint64_t marks = Load<uint16_t>(is_last) & inside;
    list_eight(marks & 0xFF);
    list_eight(marks >> 8);
  };
  size_t start = 0;
  for (; start + 16 <= size; start += 16) list_sixteen(start, 0xFFFF);
  list_sixteen(start, LowBits(size - start));
  return count;
}

bool DecodeShortVarints(const uint32_t* words, size_t count, uint8_t* out) {
  const FourWords d;
  auto too_long = hn::Zero(d);
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const auto four = hn::LoadU(d, words + i);
    const auto last_bytes = hn::AndNot(four, hn::Set(d, 0x8080'8080));
    too_long |= hn::VecFromMask(d, last_bytes == hn::Zero(d));
    // One less sets every bit before the first of them.
    auto bits = four & hn::Set(d, 0x7F7F'7F7F) & (last_bytes - hn::Set(d, 1));
    bits -= hn::ShiftRight<1>(bits & hn::Set(d, 0x7F00'7F00));
    bits = (bits & hn::Set(d, 0xFFFF)) | hn::ShiftLeft<14>(hn::ShiftRight<16>(bits));
    StoreFour<Int128, true>(FromZigZagLanes(bits), out + 16 * i);
  }
  return hn::AllTrue(d, too_long == hn::Zero(d)) &&
         scalar::DecodeShortVarints(words + i, count - i, out + 16 * i);
}

#endif

}  // namespace lakesift::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lakesift::simd {

HWY_EXPORT(UnpackBigEndian);
HWY_EXPORT(ListVarintEnds);
HWY_EXPORT(DecodeShortVarints);

void UnpackBigEndian(const uint8_t* packed, int width, size_t count, bool zigzag, size_t out_width,
                     uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackBigEndian)(packed, width, count, zigzag, out_width, out);
}

size_t ListVarintEnds(const uint8_t* bytes, size_t size, uint16_t* ends) {
  return HWY_DYNAMIC_DISPATCH(ListVarintEnds)(bytes, size, ends);
}

bool DecodeShortVarints(const uint32_t* words, size_t count, uint8_t* out) {
  return HWY_DYNAMIC_DISPATCH(DecodeShortVarints)(words, count, out);
}

}  // namespace lakesift::simd
#endif
