#include "column/narrow_integers.h"

#include <algorithm>
#include <bit>

#include "column/gather.h"
#include "column/selection.h"
#include "column/type_traits.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

bool FitsOneWord(const Column& decimals) {
  const auto* words = decimals.values.as<int64_t>();
  for (size_t row = 0; row < decimals.length; ++row) {
    if (words[2 * row + 1] != words[2 * row] >> 63 && decimals.IsValid(row)) return false;
  }
  return true;
}

template <typename KeyAt>
std::pair<uint64_t, uint64_t> Extremes(const Selection& rows, const KeyAt key_at) {
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  rows.ForEachOffset([&](size_t row) {
    const uint64_t key = key_at(row);
    least = std::min(least, key);
    most = std::max(most, key);
  });
  return {least, most};
}

template <typename DistanceAt>
Bytes WriteOut(size_t count, size_t width, Int128 least, const DistanceAt distance_at) {
  Buffer values(count * width);
  WithWidth(width, [count, least, distance_at, out = values.data()](auto size) {
    for (size_t i = 0; i < count; ++i) {
      const Int128 value = least + distance_at(i);
      std::memcpy(out + i * size, &value, std::min<size_t>(size, sizeof(value)));
    }
  });
  return values;
}

}  // namespace

std::optional<NarrowIntegers> NarrowIntegers::OfCoded(const Column& wholes) {
  if (wholes.dictionary->length > wholes.length) return Of(Decoded(wholes));
  std::optional<NarrowIntegers> narrow = Of(*wholes.dictionary);
  if (!narrow || narrow->width_ == 0) return narrow;
  narrow->distances_ =
      WriteOut(wholes.length, narrow->width_, 0,
               [codes = wholes.codes(), first = narrow->distances_.data(), stride = narrow->width_](
                   size_t row) { return Load<uint64_t>(first + codes[row] * stride); });
  return narrow;
}

std::optional<NarrowIntegers> NarrowIntegers::Of(const Column& wholes) {
  if (wholes.dictionary) return OfCoded(wholes);
  const size_t stride = WidthOf(wholes.type);
  if (stride > 16 || (stride == 16 && !FitsOneWord(wholes))) return std::nullopt;
  const size_t bits = 8 * std::min<size_t>(stride, 8);
  // With its sign bit flipped, a signed value sorts as an unsigned one.
  const uint64_t bias = IsUnsigned(wholes.type.id) ? 0 : uint64_t{1} << (bits - 1);
  const auto key_at = [=, mask = LowBits(bits), values = wholes.values.data()](size_t row) {
    return (Load<uint64_t>(values + row * stride) & mask) ^ bias;
  };
  const Selection valid =
      wholes.null_count == 0 ? Selection({0, wholes.length}) : Selection(0, wholes.ValidRows());
  if (valid.empty()) return NarrowIntegers();
  const auto [least, most] = Extremes(valid, key_at);

  NarrowIntegers narrow;
  narrow.least_ = Int128{least} - bias;
  narrow.span_ = most - least;
  if (narrow.span_ == 0) return narrow;
  narrow.width_ = std::bit_ceil(CeilDiv(std::bit_width(narrow.span_), 8));
  Buffer distances(wholes.length * narrow.width_);
  if (!valid.all()) std::memset(distances.data(), 0, distances.size());
  // Each store runs over into later rows, with zeros.
  valid.ForEachOffset([key_at, least = least, width = narrow.width_, out = distances.data()](
                          size_t row) { Store<uint64_t>(out + row * width, key_at(row) - least); });
  narrow.distances_ = std::move(distances);
  return narrow;
}

NarrowIntegers NarrowIntegers::OfCodes(const Column& coded) {
  return Of({{TypeId::kUInt32}, coded.length, coded.null_count, coded.validity, coded.values})
      .value_or(NarrowIntegers());
}

Bytes NarrowIntegers::Slice(RowRange rows, size_t width) const {
  const uint8_t* const first = distances_.data() + rows.begin * width_;
  if (least_ == 0 && width == sizeof(uint32_t) && width_ > 0) {
    Buffer values(rows.size() * width);
    simd::UnpackBits(first, static_cast<int>(8 * width_), rows.size(), values.as<uint32_t>());
    return values;
  }
  return WriteOut(rows.size(), width, least_,
                  [first, stride = width_, mask = LowBits(8 * width_)](size_t i) {
                    return Load<uint64_t>(first + i * stride) & mask;
                  });
}

Bytes NarrowIntegers::Pick(std::span<const uint32_t> rows, size_t width) const {
  return WriteOut(rows.size(), width, least_,
                  [rows, first = distances_.data(), stride = width_, mask = LowBits(8 * width_)](
                      size_t i) { return Load<uint64_t>(first + rows[i] * stride) & mask; });
}

Bitmap NarrowIntegers::Mark(RowRange rows, const Int256& low, const Int256& high) const {
  const Int128 most = least_ + span_;
  if (low > high || low > most || high < least_) return {rows.size(), false};
  const auto from = static_cast<uint64_t>(std::max<Int256>(low, least_).ToInt128() - least_);
  const auto to = static_cast<uint64_t>(std::min<Int256>(high, most).ToInt128() - least_);
  if (to - from == span_) return {rows.size(), true};
  return Bitmap::Filled(rows.size(), [&](uint64_t* mask) {
    simd::MarkInRange(distances_.data() + rows.begin * width_, width_, rows.size(), from, to - from,
                      mask);
  });
}

}  // namespace lakesift
