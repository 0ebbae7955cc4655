#include "format/parquet/leaf_type.h"

#include "base/fail.h"
#include "column/type_traits.h"

namespace lakesift::parquet {
namespace {

using Kind = Annotation::Kind;
using MaybeType = std::optional<DataType>;

MaybeType If(bool fits, DataType type) { return fits ? MaybeType(std::move(type)) : std::nullopt; }

DataType PhysicalType(const SchemaElement& element, TimeUnit int96_unit) {
  switch (element.physical.value()) {
    case Physical::kBoolean: return {TypeId::kBool};
    case Physical::kInt32: return {TypeId::kInt32};
    case Physical::kInt64: return {TypeId::kInt64};
    case Physical::kInt96: return {TypeId::kTimestamp, int96_unit};
    case Physical::kFloat: return {TypeId::kFloat32};
    case Physical::kDouble: return {TypeId::kFloat64};
    case Physical::kByteArray: return {TypeId::kBinary};
    case Physical::kFixedByteArray:
      if (element.type_length <= 0)
        FailBadData("a fixed-length type of {} bytes", element.type_length);
      return {.id = TypeId::kFixedBinary, .size = element.type_length};
  }
  FailBadData("unknown physical type {}", NameOf(*element.physical));
}

MaybeType IntegerType(const Annotation& annotation, Physical physical) {
  const auto first = static_cast<int>(annotation.is_signed ? TypeId::kInt8 : TypeId::kUInt8);
  for (int step = 0; step < 4; ++step) {
    if (annotation.bits != 8 << step) continue;
    return If(physical == (step < 3 ? Physical::kInt32 : Physical::kInt64),
              {static_cast<TypeId>(first + step)});
  }
  return std::nullopt;
}

MaybeType DecimalOf(const Annotation& annotation, Physical physical) {
  if (annotation.precision > 76)
    Fail(ErrorKind::kUnsupported, "decimals of {} digits are not supported; the most is 76",
         annotation.precision);
  const bool storage_fits = physical == Physical::kInt32 || physical == Physical::kInt64 ||
                            physical >= Physical::kByteArray;
  return If(storage_fits && annotation.precision >= 1 && annotation.scale >= 0 &&
                annotation.scale <= annotation.precision,
            DecimalType(annotation.precision, annotation.scale));
}

MaybeType AnnotatedType(const SchemaElement& element) {
  const Annotation& annotation = element.annotation;
  const Physical physical = element.physical.value();
  const int32_t fixed_size = physical == Physical::kFixedByteArray ? element.type_length : 0;
  switch (annotation.kind) {
    case Kind::kString:
    case Kind::kJson: return If(physical == Physical::kByteArray, {TypeId::kString});
    case Kind::kEnum:
    case Kind::kBson: return If(physical == Physical::kByteArray, {TypeId::kBinary});
    case Kind::kDecimal: return DecimalOf(annotation, physical);
    case Kind::kInteger: return IntegerType(annotation, physical);
    case Kind::kDate: return If(physical == Physical::kInt32, {TypeId::kDate32});
    case Kind::kTime:
      if (annotation.unit == TimeUnit::kMilli)
        return If(physical == Physical::kInt32, {TypeId::kTime32, annotation.unit});
      return If(physical == Physical::kInt64, {TypeId::kTime64, annotation.unit});
    case Kind::kTimestamp:
      return If(physical == Physical::kInt64, {.id = TypeId::kTimestamp,
                                               .unit = annotation.unit,
                                               .timezone = annotation.is_utc ? "UTC" : ""});
    case Kind::kUuid: return If(fixed_size == 16, {.id = TypeId::kFixedBinary, .size = 16});
    case Kind::kFloat16: return If(fixed_size == 2, {TypeId::kFloat16});
    case Kind::kNull: return DataType{TypeId::kNull};
    default: return std::nullopt;
  }
}

}  // namespace

Leaf DescribeLeaf(const SchemaElement& element, TimeUnit int96_unit, Metadata& metadata) {
  Leaf leaf;
  leaf.physical = element.physical.value();
  leaf.type = PhysicalType(element, int96_unit);
  leaf.width = leaf.physical == Physical::kInt96 ? 12 : WidthOf(leaf.type);
  const Kind kind = element.annotation.kind;
  if (MaybeType annotated = AnnotatedType(element)) {
    leaf.type = std::move(*annotated);
    if (kind == Kind::kUuid || kind == Kind::kJson) {
      metadata = {{"ARROW:extension:name", kind == Kind::kUuid ? "arrow.uuid" : "arrow.json"},
                  {"ARROW:extension:metadata", ""}};
    }
  } else {
    leaf.has_sort_order = kind == Kind::kNone;
  }
  return leaf;
}

}  // namespace lakesift::parquet
