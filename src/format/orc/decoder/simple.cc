#include "format/orc/decoder/factories.h"
#include "format/orc/decoder/selected.h"

namespace lakesift::orc {
namespace {

class BooleanDecoder final : public Decoder {
 public:
  explicit BooleanDecoder(const ColumnSource& source)
      : Decoder(source), bits_(source.Open(StreamKind::kData, Coding::kBitRuns)) {}

 private:
  void SeekValues(size_t group) override { bits_.Seek(group); }
  void SkipValues(uint64_t count) override { bits_.Skip(count); }

  void ReadValues(const Selection& values, Partial& out) override {
    Bitmap bits = bits_.Read(values.size());
    if (!values.all()) bits = bits.Gather(values.mask());
    out.values.bits.Append(bits);
    out.values.count += bits.size();
  }

  BitRuns bits_;
};

// Values that are stored as Arrow holds them.
template <typename T>
class RawValues {
 public:
  explicit RawValues(Stream& in) : in_(in) {}

  void Seek(size_t group) { in_.Seek(group); }
  void Skip(uint64_t count) { in_.Skip(count * sizeof(T)); }

  void Read(size_t count, T* out) {
    auto* next = reinterpret_cast<uint8_t*>(out);
    for (size_t left = count * sizeof(T); left > 0;) {
      const size_t step = std::min(left, in_.Peek().size());
      next = std::copy_n(in_.Take(step), step, next);
      left -= step;
    }
  }

 private:
  Stream& in_;
};

template <typename Values, typename T>
class FixedDecoder final : public Decoder {
 public:
  FixedDecoder(const ColumnSource& source, Coding coding)
      : Decoder(source), values_(source.Open(StreamKind::kData, coding)) {}

 private:
  void SeekValues(size_t group) override { values_.Seek(group); }
  void SkipValues(uint64_t count) override { values_.Skip(count); }

  void ReadValues(const Selection& values, Partial& out) override {
    ReadSelected(values_, values, scratch_, AddValues<T>(out, values.count()));
  }

  Values values_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Decoder> MakeSimpleDecoder(const ColumnSource& source) {
  switch (source.type.id) {
    case TypeId::kBool: return std::make_unique<BooleanDecoder>(source);
    case TypeId::kInt8:
      return std::make_unique<FixedDecoder<ByteRuns, uint8_t>>(source, Coding::kByteRuns);
    case TypeId::kFloat32:
      return std::make_unique<FixedDecoder<RawValues<float>, float>>(source, Coding::kRaw);
    default: return std::make_unique<FixedDecoder<RawValues<double>, double>>(source, Coding::kRaw);
  }
}

}  // namespace lakesift::orc
