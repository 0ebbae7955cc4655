#include "format/parquet/encoding/value_decoder.h"

namespace lakesift::parquet {
namespace {

class PlainFixedDecoder final : public ValueDecoder {
 public:
  explicit PlainFixedDecoder(EncodedValues values) : values_(values) {}

  void Read(const Selection& positions, DenseValues& out) override {
    const RowRange window = positions.window();
    const uint8_t* body = values_.body.UpTo(values_.offset + window.end * out.width).data();
    AppendFixed(body + values_.offset + window.begin * out.width, positions, out);
  }

 private:
  EncodedValues values_;
};

class PlainBooleanDecoder final : public ValueDecoder {
 public:
  explicit PlainBooleanDecoder(EncodedValues values) : values_(values) {}

  void Read(const Selection& positions, DenseValues& out) override {
    const RowRange window = positions.window();
    const uint8_t* bits =
        values_.body.UpTo(values_.offset + CeilDiv(window.end, 8)).data() + values_.offset;
    if (positions.all()) {
      out.bits.Append(bits, window.begin, window.size());
    } else {
      out.bits.Append(Bitmap::CopyOf(bits, window.begin, window.size()).Gather(positions.mask()));
    }
    out.count += positions.count();
  }

 private:
  EncodedValues values_;
};

// Each value is led by its length, so reaching one means stepping over all before it.
class PlainBytesDecoder final : public ValueDecoder {
 public:
  explicit PlainBytesDecoder(EncodedValues values) : values_(values), offset_(values.offset) {}

  void Read(const Selection& positions, DenseValues& out) override {
    const size_t average = (values_.body.size() - values_.offset) / values_.count;
    out.data.Reserve(out.data.size() + positions.count() * average);
    WithCopyStep(average - std::min(average, sizeof(uint32_t)),
                 [&](auto step) { Copy<step>(positions, out); });
  }

 private:
  template <size_t Step>
  [[gnu::flatten]] void Copy(const Selection& positions, DenseValues& out) {
    int32_t* ends = out.ExtendOffsets(positions.count());
    out.count += positions.count();

    // Locals, because the compiler must assume that a store of bytes changes any member.
    std::span<const uint8_t> body = values_.body.UpTo(offset_);
    size_t offset = offset_;
    size_t position = position_;
    uint8_t* target = out.data.data();
    size_t used = out.data.size();
    size_t room = std::min<size_t>(out.data.capacity(), INT32_MAX);

    const auto next = [&] {
      // The padding makes the length safe to load even where it is not all there.
      size_t size = Load<uint32_t>(body.data() + offset);
      if (offset + 4 + size > body.size()) [[unlikely]] {
        size = Load<uint32_t>(values_.body.UpTo(offset + 4).data() + offset);
        body = values_.body.UpTo(offset + 4 + size);
      }
      offset += 4 + size;
      ++position;
      return size;
    };
    positions.ForEachOffset([&, first = positions.window().begin](size_t i) {
      for (size_t unwanted = first + i - position; unwanted > 0; --unwanted) next();
      const size_t size = next();
      if (used + size > room) [[unlikely]] {
        out.data.Resize(used);
        out.data.Reserve(CheckedOffset(used + size));
        target = out.data.data();
        room = std::min<size_t>(out.data.capacity(), INT32_MAX);
      }
      CopyPadded<Step>(target + used, body.data() + offset - size, size);
      used += size;
      *ends++ = static_cast<int32_t>(used);
    });
    out.data.Resize(used);
    offset_ = offset;
    position_ = position;
  }
  EncodedValues values_;
  size_t offset_;
  size_t position_ = 0;
};

}  // namespace

std::unique_ptr<ValueDecoder> MakePlainDecoder(const Leaf& leaf, EncodedValues values) {
  if (leaf.physical == Physical::kBoolean) return std::make_unique<PlainBooleanDecoder>(values);
  if (leaf.physical == Physical::kByteArray) return std::make_unique<PlainBytesDecoder>(values);
  return std::make_unique<PlainFixedDecoder>(values);
}

}  // namespace lakesift::parquet
