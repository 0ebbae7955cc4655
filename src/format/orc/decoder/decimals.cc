#include "format/orc/decoder/factories.h"
#include "format/orc/decoder/selected.h"
#include "format/orc/encoding/varints.h"

namespace lakesift::orc {
namespace {

// Digits beyond the column's scale are dropped, as other readers do.
Int128 Rescaled(Int128 value, int64_t from, int to) {
  for (; from > to && value != 0; --from) value /= 10;
  for (; from < to && value != 0; ++from) {
    if (__builtin_mul_overflow(value, 10, &value)) FailBadData("a decimal has more than 38 digits");
  }
  return value;
}

// The digits of each value, and its own scale.
class DecimalDecoder final : public Decoder {
 public:
  explicit DecimalDecoder(const ColumnSource& source)
      : Decoder(source),
        digits_(source.Open(StreamKind::kData, Coding::kRaw)),
        scales_(OpenIntegers<uint32_t>(source, StreamKind::kSecondary, true)) {}

 private:
  void SeekValues(size_t group) override {
    digits_.Seek(group);
    scales_.Seek(group);
  }

  void SkipValues(uint64_t count) override {
    SkipVarints(digits_, count);
    scales_.Skip(count);
  }

  void ReadValues(const Selection& values, Partial& out) override {
    Int128* const first = AddValues<Int128>(out, values.count());
    ReadVarints(digits_, values, first);
    const RowRange rest{values.window().begin + SkipUsualScales(values.size()),
                        values.window().end};
    if (rest.empty()) return;
    const Selection unusual = values.Slice(rest);
    uint32_t* const scales = Scratch<uint32_t>(wanted_scales_, unusual.count());
    ReadSelected(scales_, unusual, scratch_, scales);
    Int128* const digits = first + (values.count() - unusual.count());
    for (size_t i = 0; i < unusual.count(); ++i)
      digits[i] = Rescaled(digits[i], static_cast<int32_t>(scales[i]), type().scale);
  }

  // Most writers give every value the column's scale. Returns how many were passed.
  size_t SkipUsualScales(size_t most) {
    size_t passed = 0;
    while (passed < most) {
      const auto [scale, length] = scales_.PeekRepeat();
      if (length == 0 || static_cast<int32_t>(scale) != type().scale) break;
      const size_t step = std::min(length, most - passed);
      scales_.Skip(step);
      passed += step;
    }
    return passed;
  }

  Stream& digits_;
  IntegerRuns<uint32_t> scales_;
  Buffer wanted_scales_;
  Buffer scratch_;
};

// Integers at the column's scale.
class Decimal64Decoder final : public Decoder {
 public:
  explicit Decimal64Decoder(const ColumnSource& source)
      : Decoder(source), runs_(source.Open(StreamKind::kData, Coding::kIntegerRuns), true, true) {}

 private:
  void SeekValues(size_t group) override { runs_.Seek(group); }
  void SkipValues(uint64_t count) override { runs_.Skip(count); }

  void ReadValues(const Selection& values, Partial& out) override {
    ReadSelected(runs_, values, scratch_, Scratch<uint64_t>(wanted_, values.count()));
    std::copy_n(wanted_.as<int64_t>(), values.count(), AddValues<Int128>(out, values.count()));
  }

  IntegerRuns<uint64_t> runs_;
  Buffer wanted_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Decoder> MakeDecimalDecoder(const ColumnSource& source) {
  if (source.file().postscript().has_decimal64() && source.type.precision <= 18)
    return std::make_unique<Decimal64Decoder>(source);
  return std::make_unique<DecimalDecoder>(source);
}

}  // namespace lakesift::orc
