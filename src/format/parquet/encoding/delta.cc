#include "base/byte_reader.h"
#include "base/fail.h"
#include "format/parquet/encoding/value_decoder.h"
#include "simd/kernels.h"

namespace lakesift::parquet {
namespace {

constexpr const char* kSubject = "a DELTA-encoded page";

// DELTA_BINARY_PACKED numbers of the unsigned type T. Each depends on all before it, so they are
// decoded from the first, as far as anyone has asked.
template <typename T>
class DeltaNumbers {
 public:
  // The page's levels say that there are `count`.
  DeltaNumbers(std::span<const uint8_t> bytes, size_t count) : in_(bytes, kSubject), count_(count) {
    const uint64_t block_size = in_.ReadVarint();
    miniblocks_ = in_.ReadVarint();
    const uint64_t stated = in_.ReadVarint();
    if (miniblocks_ == 0 || block_size == 0 || block_size > UINT32_MAX ||
        block_size % miniblocks_ != 0 || block_size / miniblocks_ % 8 != 0) {
      FailBadData("{} has blocks of {} values in {} parts", kSubject, block_size, miniblocks_);
    }
    if (stated != count)
      FailBadData("{} holds {} values where {} are expected", kSubject, stated, count);
    miniblock_size_ = block_size / miniblocks_;
    numbers_.Reserve(count * sizeof(T));
    *numbers_.Extend<T>(1) = static_cast<T>(in_.ReadZigZag());
  }

  // At least the first `end` numbers, padded.
  const T* UpTo(size_t end) {
    while (decoded() < end) DecodeMiniblock();
    return numbers_.as<T>();
  }

  // The bytes that follow all the numbers.
  std::span<const uint8_t> Rest() {
    UpTo(count_);
    return in_.rest();
  }

 private:
  size_t decoded() const { return numbers_.size() / sizeof(T); }

  void DecodeMiniblock() {
    if (widths_.empty()) {
      least_delta_ = static_cast<T>(in_.ReadZigZag());
      widths_ = in_.Take(miniblocks_);
    }
    const size_t width = widths_.front();
    widths_ = widths_.subspan(1);
    if (width > 64) FailBadData("{} packs values in {} bits", kSubject, width);
    const size_t count = std::min<uint64_t>(miniblock_size_, count_ - decoded());
    // Some writers leave out the padding of the last miniblock.
    const uint8_t* packed =
        in_.Take(std::max(CeilDiv(count * width, 8),
                          std::min<uint64_t>(miniblock_size_ / 8 * width, in_.remaining())))
            .data();

    T* out = numbers_.Extend<T>(count);
    T number = out[-1];
    const T least = least_delta_;
    if (width <= 32) {
      deltas_.Resize(count * sizeof(uint32_t));
      auto* deltas = deltas_.as<uint32_t>();
      simd::UnpackBits(packed, static_cast<int>(width), count, deltas);
      for (size_t i = 0; i < count; ++i) out[i] = number += least + deltas[i];
      return;
    }
    for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
      out[i] = number +=
          least + static_cast<T>((Load<UInt128>(packed + bit / 8) >> (bit % 8)) & LowBits(width));
    }
  }

  ByteReader in_;
  size_t count_;
  uint64_t miniblocks_ = 0;
  uint64_t miniblock_size_ = 0;
  T least_delta_ = 0;
  std::span<const uint8_t> widths_;  // Of the block's remaining miniblocks.
  Buffer numbers_;
  Buffer deltas_;
};

template <typename T>
class DeltaBinaryPackedDecoder final : public ValueDecoder {
 public:
  explicit DeltaBinaryPackedDecoder(EncodedValues values)
      : numbers_(values.Whole(), values.count) {}

  void Read(const Selection& positions, DenseValues& out) override {
    const T* numbers = numbers_.UpTo(positions.window().end) + positions.window().begin;
    AppendFixed(reinterpret_cast<const uint8_t*>(numbers), positions, out);
  }

 private:
  DeltaNumbers<T> numbers_;
};

// DELTA_LENGTH_BYTE_ARRAY is all lengths and then all bytes. DELTA_BYTE_ARRAY is the same for each
// value's suffix, led by how much of the value before it each one keeps.
class DeltaBytesDecoder final : public ValueDecoder {
 public:
  DeltaBytesDecoder(EncodedValues values, bool has_prefixes)
      : count_(values.count),
        prefixes_(has_prefixes ? std::make_optional<DeltaNumbers<uint32_t>>(values.Whole(), count_)
                               : std::nullopt),
        lengths_(prefixes_ ? prefixes_->Rest() : values.Whole(), count_),
        in_(lengths_.Rest(), kSubject) {}

  void Read(const Selection& positions, DenseValues& out) override {
    const uint32_t* lengths = lengths_.UpTo(count_);
    const uint32_t* prefixes = prefixes_ ? prefixes_->UpTo(count_) : nullptr;
    positions.ForEachOffset([&](size_t i) {
      std::span<const uint8_t> value;
      for (; position_ <= positions.window().begin + i; ++position_) {
        value = in_.Take(lengths[position_]);
        if (prefixes != nullptr) value = Complete(prefixes[position_], value);
      }
      Append(value, out);
    });
  }

 private:
  std::span<const uint8_t> Complete(size_t prefix, std::span<const uint8_t> suffix) {
    if (prefix > last_.size())
      FailBadData("a value in {} shares more bytes than the one before it has", kSubject);
    last_.Resize(prefix);
    CopyPadded(last_.Extend(suffix.size()), suffix.data(), suffix.size());
    return {last_.data(), last_.size()};
  }

  static void Append(std::span<const uint8_t> value, DenseValues& out) {
    const bool is_fixed = out.form == DenseValues::Form::kFixed;
    if (is_fixed && value.size() != out.width)
      FailBadData("a value of {} bytes in a column of {}-byte values", value.size(), out.width);
    if (!is_fixed) *out.ExtendOffsets(1) = CheckedOffset(out.data.size() + value.size());
    CopyPadded((is_fixed ? out.values : out.data).Extend(value.size()), value.data(), value.size());
    ++out.count;
  }

  size_t count_;
  std::optional<DeltaNumbers<uint32_t>> prefixes_;
  DeltaNumbers<uint32_t> lengths_;
  ByteReader in_;
  size_t position_ = 0;
  Buffer last_;
};

}  // namespace

std::unique_ptr<ValueDecoder> MakeDeltaBinaryPackedDecoder(const Leaf& leaf, EncodedValues values) {
  if (leaf.physical == Physical::kInt32)
    return std::make_unique<DeltaBinaryPackedDecoder<uint32_t>>(values);
  return std::make_unique<DeltaBinaryPackedDecoder<uint64_t>>(values);
}

std::unique_ptr<ValueDecoder> MakeDeltaBytesDecoder(EncodedValues values, bool has_prefixes) {
  return std::make_unique<DeltaBytesDecoder>(values, has_prefixes);
}

}  // namespace lakesift::parquet
