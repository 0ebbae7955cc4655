#include "format/parquet/schema_element.h"

namespace lakesift::parquet {
namespace {

using Kind = Annotation::Kind;

constexpr Annotation Integer(int32_t bits, bool is_signed) {
  return {.kind = Kind::kInteger, .bits = bits, .is_signed = is_signed};
}

// In the order of the ConvertedType enumeration.
constexpr Annotation kConvertedTypes[] = {
    {Kind::kString},
    {Kind::kMap},
    {Kind::kMap},
    {Kind::kList},
    {Kind::kEnum},
    {Kind::kDecimal},
    {Kind::kDate},
    {Kind::kTime, TimeUnit::kMilli},
    {Kind::kTime, TimeUnit::kMicro},
    {Kind::kTimestamp, TimeUnit::kMilli},
    {Kind::kTimestamp, TimeUnit::kMicro},
    Integer(8, false),
    Integer(16, false),
    Integer(32, false),
    Integer(64, false),
    Integer(8, true),
    Integer(16, true),
    Integer(32, true),
    Integer(64, true),
    {Kind::kJson},
    {Kind::kBson},
    {Kind::kInterval},
};

Annotation ReadLogicalType(ThriftReader& in) {
  Annotation type{Kind::kOther};
  in.ForEachField([&](int64_t tag) {
    // Kind follows the numbering of the LogicalType union.
    if (tag < 1 || tag >= static_cast<int64_t>(Kind::kOther)) return;
    type.kind = static_cast<Kind>(tag);
    const bool is_temporal = type.kind == Kind::kTime || type.kind == Kind::kTimestamp;
    in.ForEachField([&](int64_t id) {
      if (type.kind == Kind::kDecimal && id == 1) type.scale = in.ReadInt32();
      if (type.kind == Kind::kDecimal && id == 2) type.precision = in.ReadInt32();
      if (type.kind == Kind::kInteger && id == 1) type.bits = in.ReadInt32();
      if (type.kind == Kind::kInteger && id == 2) type.is_signed = in.ReadBool();
      if (type.kind >= Kind::kGeometry && id == 1) type.crs = in.ReadBinary();
      if (type.kind == Kind::kGeography && id == 2) type.edges = in.ReadInt32();
      if (is_temporal && id == 1) type.is_utc = in.ReadBool();
      if (is_temporal && id == 2) {
        const int64_t unit = in.ReadUnionTag();
        if (unit >= 1 && unit <= 3) type.unit = static_cast<TimeUnit>(unit);
      }
    });
    if (is_temporal && type.unit == TimeUnit::kSecond) type.kind = Kind::kOther;
  });
  return type;
}

}  // namespace

SchemaElement ReadSchemaElement(ThriftReader& in) {
  SchemaElement element;
  std::optional<Annotation> logical;
  int32_t precision = 0;
  int32_t scale = 0;
  in.ForEachField([&](int64_t id) {
    if (id == 1) element.physical = static_cast<Physical>(in.ReadInt32());
    if (id == 2) element.type_length = in.ReadInt32();
    if (id == 3) element.repetition = static_cast<Repetition>(in.ReadInt32());
    if (id == 4) element.name = in.ReadBinary();
    if (id == 5) element.children = in.ReadInt32();
    if (id == 6) {
      const auto converted = static_cast<uint32_t>(in.ReadInt32());
      element.annotation = converted < std::size(kConvertedTypes) ? kConvertedTypes[converted]
                                                                  : Annotation{Kind::kOther};
    }
    if (id == 7) scale = in.ReadInt32();
    if (id == 8) precision = in.ReadInt32();
    if (id == 9) element.field_id = in.ReadInt32();
    if (id == 10) logical = ReadLogicalType(in);
  });
  element.annotation.precision = precision;
  element.annotation.scale = scale;
  if (logical && (logical->kind != Kind::kOther || element.annotation.kind == Kind::kNone))
    element.annotation = *logical;
  if (element.field_id < 0) element.field_id.reset();
  return element;
}

}  // namespace lakesift::parquet
