#include "base/fail.h"
#include "format/parquet/encoding/value_decoder.h"

namespace lakesift::parquet {
namespace {

// Byte k of every value is in stream k.
class ByteStreamSplitDecoder final : public ValueDecoder {
 public:
  ByteStreamSplitDecoder(std::span<const uint8_t> bytes, size_t width, size_t count)
      : streams_(bytes.data()), stream_size_(bytes.size() / width) {
    if (bytes.size() % width != 0 || stream_size_ < count) {
      FailBadData("a BYTE_STREAM_SPLIT page of {} values has {} bytes", count, bytes.size());
    }
  }

  void Read(const Selection& positions, DenseValues& out) override {
    uint8_t* const target = out.values.Extend(positions.count() * out.width);
    out.count += positions.count();
    WithWidth(out.width, [&positions, target, first = streams_ + positions.window().begin,
                          stride = stream_size_](auto width) {
      uint8_t* __restrict next = target;
      positions.ForEachOffset([&](size_t i) {
        for (size_t k = 0; k < width; ++k) *next++ = first[k * stride + i];
      });
    });
  }

 private:
  const uint8_t* streams_;
  size_t stream_size_;
};

}  // namespace

std::unique_ptr<ValueDecoder> MakeByteStreamSplitDecoder(const Leaf& leaf, EncodedValues values) {
  return std::make_unique<ByteStreamSplitDecoder>(values.Whole(), leaf.width, values.count);
}

}  // namespace lakesift::parquet
