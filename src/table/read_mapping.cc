#include "table/read_mapping.h"

#include "column/builder.h"
#include "column/type_traits.h"
#include "table/derived_columns.h"
#include "table/widening.h"

namespace lakesift {

ReadMapping::ReadMapping(const FileTable& table, TableFile file, std::span<const ColumnRef> columns)
    : file_(std::move(file)), columns_(columns) {
  sources_.reserve(columns.size());
  for (const ColumnRef& column : columns) sources_.push_back(Resolve(table, column));
}

ReadMapping::Source ReadMapping::Resolve(const FileTable& table, const ColumnRef& column) const {
  if (const auto kind = table.VirtualColumnAt(column.path)) return ResolveVirtual(*kind);
  const DataType wanted = PlainType(column.field.type);
  Source source;
  std::span<const Field> stored_fields = file_.reader->schema().fields;
  std::span<const Field> table_fields = table.schema().fields;
  for (const size_t index : column.path) {
    const auto match = MatchField(stored_fields, table_fields, index);
    if (!match || stored_fields[*match].type.id == TypeId::kNull)
      return {.kind = Source::Kind::kConstant, .constant = NullColumn(wanted, 1)};
    source.path.push_back(*match);
    const DataType& stored = stored_fields[*match].type;
    const DataType& listed = table_fields[index].type;
    bool fits = stored.id == TypeId::kStruct;
    if (source.path.size() == column.path.size()) {
      const DataType plain = PlainType(stored);
      if (plain != wanted) source.kind = Source::Kind::kCast;
      fits = plain == wanted ||
             (wanted == PlainType(listed) ? Widens(plain, wanted) : CanCast(plain, wanted));
    }
    if (!fits) {
      FailBadData("column {} is {} in {}, but {} in {}", table_fields[index].name,
                  listed.ToString(), table.paths()[0], stored.ToString(), file_.path);
    }
    stored_fields = stored.children;
    table_fields = listed.children;
  }
  return source;
}

ReadMapping::Source ReadMapping::ResolveVirtual(VirtualColumn column) const {
  if (column == VirtualColumn::kFile)
    return {.kind = Source::Kind::kConstant,
            .constant = SingleValue({TypeId::kString}, file_.path)};
  return {.kind = Source::Kind::kCounting,
          .first = column == VirtualColumn::kRowId ? uint64_t{file_.number} << kRowIdShift : 0};
}

DataType ReadMapping::StoredType(const Source& source) const {
  return PlainType(FieldAt(file_.reader->schema().fields, source.path).type);
}

Bounds ReadMapping::BoundsOf(size_t segment, size_t slot) const {
  const Source& source = sources_[slot];
  if (source.kind == Source::Kind::kConstant) return Bounds::OfConstant(source.constant);
  if (source.kind == Source::Kind::kCounting) {
    const SegmentInfo rows = file_.reader->segments()[segment];
    const Int256 first = source.first + rows.first_row;
    return {first, first + rows.rows - 1, false};
  }
  const Bounds bounds = WithPlace([&] { return file_.path; },
                                  [&] { return file_.reader->BoundsOf(segment, source.path); });
  if (source.kind == Source::Kind::kStored) return bounds;
  return CastBounds(bounds, StoredType(source), PlainType(columns_[slot].field.type),
                    CastMode::kExact);
}

std::unique_ptr<ColumnReader> ReadMapping::OpenColumn(SegmentReader& stored, size_t segment,
                                                      size_t slot, WarningLog& warnings) const {
  const Source& source = sources_[slot];
  const Field& field = columns_[slot].field;
  switch (source.kind) {
    case Source::Kind::kStored: return stored.OpenColumn(source.path);
    case Source::Kind::kCast:
      return CastColumn(stored.OpenColumn(source.path), StoredType(source), field, warnings);
    case Source::Kind::kConstant: return ConstantColumn(source.constant);
    case Source::Kind::kCounting: break;
  }
  return CountingColumn(field.type, source.first + file_.reader->segments()[segment].first_row);
}

}  // namespace lakesift
