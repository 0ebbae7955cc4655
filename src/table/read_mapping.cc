#include "table/read_mapping.h"
#include "column/variant.h"
#include "table/variant_part.h"

#include <algorithm>

#include "column/builder.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "table/derived_columns.h"
#include "table/field_ids.h"
#include "table/file_warnings.h"
#include "table/schema_union.h"
#include "table/widening.h"

namespace lakesift {

std::optional<Column> ValueFromPath(const OpenTable& table, size_t file, const ColumnRef& column) {
  const Part& part = table.parts()[file];
  if (table.VirtualColumnAt(column.path) == VirtualColumn::kFile && !part.is_unlisted)
    return SingleValue({TypeId::kString}, part.path);
  if (const auto own = table.ListedColumnOf(column)) return table.source().ConstantOf(file, *own);
  const KeyValue* entry = table.PartitionValue(file, column.path);
  if (entry == nullptr) return std::nullopt;
  const DataType type = PlainType(column.field.type);
  if (!entry->value) return NullColumn(type, 1);
  if (!CanCast({TypeId::kString}, type))
    Fail(ErrorKind::kTypeMismatch, "the partition key {} cannot be read as {}", entry->key,
         type.ToString());
  const auto value = CastScalar(*entry->value, {TypeId::kString}, type, CastMode::kExact);
  return value ? std::optional(SingleValue(type, *value)) : std::nullopt;
}

ReadMapping::ReadMapping(const OpenTable& table, TableFile file, std::span<const ColumnRef> columns)
    : file_(std::move(file)),
      columns_(columns),
      warns_of_new_keys_(table.TakesColumnsOfAnother(file_.number)) {
  origins_.reserve(columns.size());
  FieldMatcher fields(file_.schema().fields, table.schema().fields);
  for (const ColumnRef& column : columns) {
    origins_.push_back(
        column.within.empty()
            ? Resolve(table, fields, column)
            : LocateWithin(
                  Resolve(table, fields, {column.path, FieldAt(table.fields(), column.path)}),
                  column));
  }
  const auto made = std::ranges::find_if(origins_, [&](const Origin& origin) {
    return origin.kind == Origin::Kind::kStruct &&
           columns[&origin - origins_.data()].within.empty();
  });
  if (made != origins_.end()) FindLenders(made - origins_.begin());
}

void ReadMapping::FindLenders(size_t borrower) {
  for (Origin& field : origins_[borrower].fields) {
    const auto same = std::ranges::find_if(origins_, [&](const Origin& other) {
      return other.kind == Origin::Kind::kStored && other.path == field.path && !other.adapter &&
             !other.needs_cast;
    });
    if (same == origins_.end()) continue;
    if (!loan_) loan_ = SegmentColumns::Loan{borrower};
    field.lender = loan_->lenders.emplace_back(same - origins_.begin());
  }
}

ReadMapping::ReadMapping(TableFile file, std::span<const ColumnRef> columns)
    : file_(std::move(file)), columns_(columns) {
  for (const ColumnRef& column : columns) {
    const Origin whole = Locate(column.path, column);
    origins_.push_back(column.within.empty() ? whole : LocateWithin(whole, column));
  }
}

ReadMapping::Origin ReadMapping::OriginOf(ColumnSource source) {
  using Kind = Origin::Kind;
  Origin origin{.kind = !source.fields.empty() ? Kind::kStruct
                        : source.path.empty()  ? Kind::kConstant
                                               : Kind::kStored,
                .path = std::move(source.path),
                .constant = std::move(source.constant),
                .adapter = std::move(source.adapter)};
  for (ColumnSource& field : source.fields) origin.fields.push_back(OriginOf(std::move(field)));
  return origin;
}

ReadMapping::Origin ReadMapping::LocateWithin(const Origin& whole, const ColumnRef& column) const {
  const DataType wanted = PlainType(column.field.type);
  if (whole.kind == Origin::Kind::kConstant && !whole.constant.IsValid(0))
    return {.kind = Origin::Kind::kConstant, .constant = NullColumn(wanted, 1)};
  const Schema& stored = file_.stored_schema();
  if (whole.kind != Origin::Kind::kStored ||
      !HasVariantShape(FieldAt(stored.fields, whole.path).type))
    FailBadData("{}: {} is a part of a Variant, which this file does not store as one", file_.path,
                column.field.name);
  const auto cast = [&](Origin origin, const DataType& from) {
    origin.needs_cast = from != wanted;
    origin.cast_from = from;
    origin.cast_mode = column.rounds ? CastMode::kRound : CastMode::kExact;
    return origin;
  };
  VariantPart part = VariantPart::Locate(stored, whole.path, column.within, wanted);
  Origin origin = cast(OriginOf(std::move(part.text)), {TypeId::kString});
  if (part.shredded) {
    origin.shredded.push_back(
        cast({.path = *part.shredded}, PlainType(FieldAt(stored.fields, *part.shredded).type)));
    origin.residue = std::move(part.residue);
  }
  return origin;
}

const ReadMapping::Origin& ReadMapping::OriginIn(size_t segment, size_t slot) const {
  const Origin& origin = origins_[slot];
  if (origin.shredded.empty()) return origin;
  const bool has_residue =
      !origin.residue.empty() && file_.reader->BoundsOf(segment, origin.residue).may_have_value;
  return has_residue ? origin : origin.shredded[0];
}

ReadMapping::Origin ReadMapping::Locate(const FieldPath& path, const ColumnRef& column) const {
  Origin origin = !file_.view
                      ? Origin{.path = path}
                      : WithPlace([&] { return file_.path + ": column " + column.field.name; },
                                  [&] { return OriginOf(file_.view->Locate(path)); });
  if (origin.kind == Origin::Kind::kStored)
    WithPlace([&] { return file_.path; },
              [&] { CheckReadable(FieldAt(file_.stored_schema().fields, origin.path)); });
  return origin;
}

// A split was checked when it was cut, and a table format's ids are to be trusted.
void ReadMapping::CheckIdsAgree(const OpenTable& table, FieldMatcher& fields,
                                const ColumnRef& column) const {
  if (table.options().match_by || table.listing().range || file_.view) return;
  const auto conflict = FindIdConflict(fields, column.path);
  // Declaring a new name under an old id is how a column is renamed on purpose.
  if (!conflict || (conflict->is_mere_rename && table.options().schema)) return;
  FailBadData("{}: {} in {}; set match_by to name or field_id", file_.path, conflict->description,
              table.columns().first ? table.columns().first->path : "the table's schema");
}

ReadMapping::Origin ReadMapping::Resolve(const OpenTable& table, FieldMatcher& fields,
                                         const ColumnRef& column) const {
  using Kind = Origin::Kind;
  if (auto value = ValueFromPath(table, file_.number, column))
    return {.kind = Kind::kConstant, .constant = std::move(*value)};
  if (const auto kind = table.VirtualColumnAt(column.path)) return ResolveVirtual(table, *kind);
  // A partition value that does not fit is cast as it is read, so that its rows are counted.
  if (const KeyValue* entry = table.PartitionValue(file_.number, column.path)) {
    return {.kind = Kind::kConstant,
            .needs_cast = true,
            .constant = SingleValue({TypeId::kString}, entry->value.value_or("")),
            .cast_from = {TypeId::kString}};
  }

  CheckIdsAgree(table, fields, column);
  const DataType wanted = PlainType(column.field.type);
  const bool is_declared = table.columns().declared[column.path[0]];
  const auto table_place = [&] {
    return is_declared             ? "the declared schema"
           : table.columns().first ? table.columns().first->path
                                   : "the table";
  };
  Origin origin;
  FieldMatcher* level = &fields;
  for (const size_t index : column.path) {
    const std::span<const Field> stored_fields = level->stored();
    const Field& listed = level->wanted()[index];
    const auto match = origin.path.empty() ? MatchColumn(table, fields, index) : level->Find(index);
    if (!match && !column.field.nullable && !stored_fields.empty()) {
      FailBadData("column {} may not be null in {}, but is missing from {}; declare it nullable",
                  listed.name, table_place(), file_.path);
    }
    if (match && stored_fields[*match].type.id == TypeId::kNull)
      WithPlace([&] { return file_.path; }, [&] { CheckReadable(stored_fields[*match]); });
    if (!match || stored_fields[*match].type.id == TypeId::kNull)
      return {.kind = Kind::kConstant, .constant = NullColumn(wanted, 1)};
    origin.path.push_back(*match);
    const DataType& stored = stored_fields[*match].type;
    bool fits = stored.id == TypeId::kStruct;
    if (origin.path.size() == column.path.size()) {
      const DataType plain = PlainType(stored);
      origin.needs_cast = plain != wanted;
      const bool is_asked_for = is_declared || wanted != PlainType(listed.type);
      if (!is_asked_for && table.options().union_by_name) origin.cast_mode = CastMode::kLossless;
      fits =
          plain == wanted || (is_asked_for ? CanCast(plain, wanted)
                                           : Widens(plain, wanted, table.options().union_by_name));
    }
    if (!fits) {
      Fail(is_declared ? ErrorKind::kTypeMismatch : ErrorKind::kBadData,
           "column {} is {} in {}, but {} in {}; {}", listed.name, listed.type.ToString(),
           table_place(), stored.ToString(), file_.path,
           is_declared ? "the one cannot be cast to the other"
                       : HowToJoin(PlainType(listed.type), PlainType(stored),
                                   table.options().union_by_name));
    }
    if (origin.path.size() < column.path.size()) level = &level->Inside(index, *match);
  }
  Origin located = Locate(origin.path, column);
  located.needs_cast = origin.needs_cast;
  located.cast_mode = origin.cast_mode;
  if (origin.needs_cast)
    located.cast_from = PlainType(FieldAt(file_.schema().fields, origin.path).type);
  return located;
}

std::optional<size_t> ReadMapping::MatchColumn(const OpenTable& table, FieldMatcher& fields,
                                               size_t column) const {
  const std::span<const Field> stored = fields.stored();
  const auto match = fields.Find(column);
  if (match || !file_.reader || file_.reader->has_column_names() ||
      !table.columns().declared[column])
    return match;
  // Columns without names take those of a declared schema in order. Partition keys have no place.
  const auto& keys = table.columns().keys;
  const size_t position = std::count(keys.begin(), keys.begin() + column, std::nullopt);
  return position < stored.size() && !keys[column] ? std::optional(position) : std::nullopt;
}

ReadMapping::Origin ReadMapping::ResolveVirtual(const OpenTable& table,
                                                VirtualColumn column) const {
  if (column == VirtualColumn::kIsLive) {
    return OriginOf(file_.view ? WithPlace([&] { return file_.path; },
                                           [&] { return file_.view->LocateLiveness(); })
                               : ColumnSource{.constant = SingleValue({TypeId::kBool}, Int256(1))});
  }
  const std::optional<FileRange>& range = table.listing().range;
  const uint64_t number = range ? range->number : file_.number;
  return {.kind = Origin::Kind::kCounting,
          .first = column == VirtualColumn::kRowId ? number << kRowIdShift : 0};
}

Bounds ReadMapping::BoundsOf(size_t segment, size_t slot) const {
  const Origin& origin = OriginIn(segment, slot);
  const SegmentInfo rows = file_.reader->segments()[segment];
  if (origin.kind == Origin::Kind::kCounting) {
    const Int256 first = origin.first + rows.first_row;
    return {first, first + rows.rows - 1, false};
  }
  Bounds bounds = origin.kind == Origin::Kind::kStruct ? Bounds()
                  : origin.kind == Origin::Kind::kConstant
                      ? Bounds::OfConstant(origin.constant)
                      : WithPlace([&] { return file_.path; },
                                  [&] { return file_.reader->BoundsOf(segment, origin.path); });
  if (origin.adapter)
    bounds = origin.adapter->Adapt(bounds.Loosened(), {rows.first_row, rows.first_row + rows.rows});
  if (!origin.needs_cast) return bounds;
  return CastBounds(bounds, origin.cast_from, PlainType(columns_[slot].field.type),
                    origin.cast_mode);
}

std::unique_ptr<ColumnReader> ReadMapping::Present(const Origin& origin, const Field& field,
                                                   const StoredReaders& stored, uint64_t first_row,
                                                   WarningLog& warnings) {
  std::unique_ptr<ColumnReader> reader;
  switch (origin.kind) {
    case Origin::Kind::kCounting: return CountingColumn(field.type, origin.first + first_row);
    case Origin::Kind::kStored: reader = stored(origin); break;
    case Origin::Kind::kConstant: reader = ConstantColumn(origin.constant); break;
    case Origin::Kind::kStruct:
      std::vector<std::unique_ptr<ColumnReader>> fields;
      for (const Origin& one : origin.fields)
        fields.push_back(Present(one, field, stored, first_row, warnings));
      reader = StructColumn(std::move(fields));
  }
  if (origin.adapter) reader = AdaptedColumn(std::move(reader), origin.adapter, first_row);
  return origin.needs_cast
             ? CastColumn(std::move(reader), origin.cast_from, field, origin.cast_mode, warnings)
             : std::move(reader);
}

std::unique_ptr<ColumnReader> ReadMapping::OpenColumn(SegmentReader& stored, size_t segment,
                                                      size_t slot, SegmentColumns& others,
                                                      WarningLog& warnings) const {
  const auto open = [&](const Origin& origin) {
    return origin.lender ? others.Lend(*origin.lender) : stored.OpenColumn(origin.path);
  };
  return Present(OriginIn(segment, slot), columns_[slot].field, open,
                 file_.reader->segments()[segment].first_row, warnings);
}

Bounds ReadMapping::BoundsOf(size_t slot) const {
  const Origin& origin = origins_[slot];
  return origin.kind == Origin::Kind::kConstant && !origin.adapter && !origin.needs_cast
             ? Bounds::OfConstant(origin.constant)
             : Bounds();
}

Pushdown ReadMapping::PushDown(const Filter& filter, Pruning pruning) const {
  Pushdown pushdown{.pruning = pruning};
  const auto is_as_stored = [&](size_t slot) {
    const Origin& origin = origins_[slot];
    return origin.kind == Origin::Kind::kStored && !origin.needs_cast && !origin.adapter;
  };
  for (const Conjunct& conjunct : filter) {
    if (!std::ranges::all_of(conjunct.predicate->slots, is_as_stored)) continue;
    pushdown.filter.push_back(conjunct);
    for (const size_t slot : conjunct.predicate->slots) pushdown.paths[slot] = origins_[slot].path;
  }
  return pushdown;
}

void ReadMapping::AddStoredPaths(const Origin& origin, std::vector<FieldPath>& paths) {
  if (origin.kind == Origin::Kind::kStored) paths.push_back(origin.path);
  for (const Origin& field : origin.fields) AddStoredPaths(field, paths);
}

std::vector<FieldPath> ReadMapping::StoredPaths(std::span<const size_t> slots) const {
  std::vector<FieldPath> paths;
  for (const size_t slot : slots) AddStoredPaths(origins_[slot], paths);
  return paths;
}

std::vector<Column> ReadMapping::Convert(const Block& block, std::span<const size_t> slots,
                                         const Selection& rows, bool wants_whole_records,
                                         std::vector<Fault>& faults, WarningLog& warnings) const {
  std::optional<std::string> new_key;
  std::vector<Column> stored = block.Convert(
      {StoredPaths(slots), rows, wants_whole_records, warns_of_new_keys_ ? &new_key : nullptr},
      faults);
  if (new_key) WarnOfAddedColumn(file_, *new_key, warnings);
  auto next = stored.begin();
  const auto take_next = [&](const Origin&) { return ReadyColumn(std::move(*next++)); };
  std::vector<Column> columns;
  for (const size_t slot : slots) {
    columns.push_back(
        Present(origins_[slot], columns_[slot].field, take_next, block.rows().begin, warnings)
            ->Read(rows, false));
  }
  return columns;
}

}  // namespace lakesift
