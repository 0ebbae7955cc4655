#include "format/parquet/encoding/value_decoder.h"

#include "base/fail.h"
#include "format/parquet/encoding/rle.h"
#include "simd/kernels.h"

namespace lakesift::parquet {
namespace {

// Dictionary codes: their width in one byte, then runs.
class CodeDecoder final : public ValueDecoder {
 public:
  explicit CodeDecoder(ByteReader in)
      : width_(in.Read<uint8_t>()), runs_(in.rest(), width_, kSubject) {}

  void Read(const Selection& positions, DenseValues& out) override {
    runs_.Read(positions, out.values.Extend<uint32_t>(positions.count()));
    out.count += positions.count();
  }

  static constexpr const char* kSubject = "a page's dictionary codes";

 private:
  int width_;
  RleDecoder runs_;
};

// Booleans: the size of the runs in four bytes, then runs.
class RleBooleanDecoder final : public ValueDecoder {
 public:
  explicit RleBooleanDecoder(ByteReader in) : runs_(in.Take(in.Read<uint32_t>()), 1, kSubject) {}

  void Read(const Selection& positions, DenseValues& out) override {
    Bitmap bits;
    runs_.ReadBits(positions.window().end - position_, bits);
    bits = bits.Slice(positions.window().begin - position_, bits.size());
    out.bits.Append(positions.all() ? std::move(bits) : bits.Gather(positions.mask()));
    out.count += positions.count();
    position_ = positions.window().end;
  }

  static constexpr const char* kSubject = "a page's booleans";

 private:
  RleDecoder runs_;
  uint64_t position_ = 0;
};

}  // namespace

std::unique_ptr<ValueDecoder> MakeDecoder(Encoding encoding, const Leaf& leaf,
                                          EncodedValues values) {
  const Physical type = leaf.physical;
  if (encoding == Encoding::kPlain) return MakePlainDecoder(leaf, values);
  if (UsesDictionary(encoding))
    return std::make_unique<CodeDecoder>(ByteReader(values.Whole(), CodeDecoder::kSubject));
  if (encoding == Encoding::kRle && type == Physical::kBoolean) {
    return std::make_unique<RleBooleanDecoder>(
        ByteReader(values.Whole(), RleBooleanDecoder::kSubject));
  }
  if (encoding == Encoding::kByteStreamSplit && leaf.width > 0)
    return MakeByteStreamSplitDecoder(leaf, values);
  if (encoding == Encoding::kDeltaBinaryPacked &&
      (type == Physical::kInt32 || type == Physical::kInt64)) {
    return MakeDeltaBinaryPackedDecoder(leaf, values);
  }
  if ((encoding == Encoding::kDeltaLengthByteArray || encoding == Encoding::kDeltaByteArray) &&
      type >= Physical::kByteArray) {
    return MakeDeltaBytesDecoder(values, encoding == Encoding::kDeltaByteArray);
  }
  Fail(ErrorKind::kUnsupported, "the encoding {} is not supported for {} values", NameOf(encoding),
       NameOf(type));
}

void AppendFixed(const uint8_t* values, const Selection& positions, DenseValues& out) {
  uint8_t* target = out.values.Extend(positions.count() * out.width);
  out.count += positions.count();
  if (positions.all()) {
    std::memcpy(target, values, positions.count() * out.width);
  } else if (positions.sparse()) {
    positions.ForEachOffset(
        [&](size_t i) { target = std::copy_n(values + i * out.width, out.width, target); });
  } else {
    simd::Compress(values, out.width, positions.size(), positions.mask().words(), target);
  }
}

}  // namespace lakesift::parquet
