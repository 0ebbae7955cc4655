#include "source/paimon/file_mapping.h"

#include <algorithm>

#include "column/builder.h"
#include "column/gather.h"
#include "column/type_traits.h"
#include "simd/kernels.h"
#include "table/deletes/deletion_vector.h"

namespace lakesift::paimon {
namespace {

constexpr size_t kSystemColumns = 2;

// From the kinds of records to whether they are rows.
class Liveness final : public ColumnAdapter {
 public:
  explicit Liveness(std::shared_ptr<const DeletedRows> deleted) : deleted_(std::move(deleted)) {}

  Column Adapt(const Column& kinds, const Selection& rows, uint64_t first_row) const override {
    Bitmap live = deleted_->Survivors(rows, first_row);
    live &= MarkAdditions(KindsOf(kinds), kinds.length);
    return BoolColumn(std::move(live));
  }

  Bounds Adapt(const Bounds& kinds, RowRange rows) const override {
    Bounds live = deleted_->Adapt(kinds, rows);
    if (kinds.most != Scalar(Int256(0))) live.least = Int256(0);
    return live;
  }

 private:
  std::shared_ptr<const DeletedRows> deleted_;
};

const Type& TypeAt(const Definition& definition, const FieldPath& path) {
  const Type* type = &definition.columns[path[0]].type;
  for (size_t i = 1; i < path.size(); ++i) type = &type->members[path[i]].type;
  return *type;
}

bool HasNanoseconds(const Member& member) {
  return (member.type.is_timestamp() && member.type.precision > 6) ||
         std::ranges::any_of(member.type.members, HasNanoseconds);
}

std::string FormatOf(std::string_view path) {
  std::string suffix(path.substr(path.find_last_of("./") + 1));
  if (suffix != "parquet" && suffix != "orc" && suffix != "avro")
    Fail(ErrorKind::kUnsupported, "the Paimon option file.format={} is not supported", suffix);
  return suffix;
}

std::shared_ptr<const DeletedRows> ReadDeletions(const DataFile& file, Storage& storage,
                                                 Counters& counters) {
  if (!file.deletions) return std::make_shared<const DeletedRows>();
  return WithPlace([&] { return file.deletions->path; },
                   [&] {
                     return std::make_shared<const DeletedRows>(
                         ReadDeletionVector(*storage.Open(file.deletions->path, counters),
                                            file.deletions->bytes, file.rows, counters));
                   });
}

}  // namespace

ColumnRef RefOf(SystemColumn column, const Branch& branch) {
  return {{branch.schema.fields.size() + static_cast<size_t>(column)},
          column == SystemColumn::kSequence ? Field{"_SEQUENCE_NUMBER", {TypeId::kInt64}}
                                            : Field{"_VALUE_KIND", {TypeId::kInt8}}};
}

ColumnRef WithMilliseconds(size_t column, const Branch& branch) {
  Field field = branch.schema.fields[column];
  field.type.unit = TimeUnit::kMilli;
  return {{branch.schema.fields.size() + kSystemColumns + column}, std::move(field)};
}

Type ComparedType(Type type) {
  if (type.is_timestamp() && type.precision == 0) {
    type.precision = 3;
    type.arrow.unit = TimeUnit::kMilli;
  }
  return type;
}

Bytes KindsOf(const Column& column) {
  uint64_t failures = 0;
  const Column kinds = Decoded(Cast(column, {TypeId::kInt8}, CastMode::kExact, failures));
  uint8_t all = 0;
  for (const uint8_t kind : kinds.values.span().first(kinds.length)) all |= kind;
  if (all > kDelete || kinds.null_count > 0)
    FailBadData("_VALUE_KIND holds a value other than 0 to 3");
  return kinds.values;
}

Bitmap MarkAdditions(const Bytes& kinds, size_t count) {
  const auto mark = [&](uint8_t kind) {
    return Bitmap::Filled(
        count, [&](uint64_t* mask) { simd::MarkInRange(kinds.data(), 1, count, kind, 0, mask); });
  };
  return std::move(mark(0) |= mark(2));
}

std::vector<const Member*> Trace(const Definition& written, const Definition& current,
                                 const FieldPath& path) {
  std::vector<const Member*> trace;
  std::span<const Member> then = written.columns;
  std::span<const Member> now = current.columns;
  for (const size_t index : path) {
    if (!trace.empty() && trace.back()->type.kind != Kind::kRow)
      Fail(ErrorKind::kUnsupported,
           "its type was changed from {} to ROW, and that cast is not supported",
           trace.back()->type.name);
    const std::optional<size_t> match = FindById(then, now[index].id, index);
    if (!match) return {};
    trace.push_back(&then[*match]);
    then = trace.back()->type.members;
    now = now[index].type.members;
  }
  return trace;
}

FileMapping::FileMapping(const Section& part, const DataFile& file, Schema stored,
                         std::shared_ptr<const DeletedRows> deleted)
    : branch_(*part.branch),
      part_(part),
      file_(file),
      written_(branch_.of_files.at(file.schema)),
      stored_(std::move(stored)),
      deleted_(std::move(deleted)) {}

ColumnSource FileMapping::Locate(const FieldPath& path) const {
  const size_t columns = branch_.schema.fields.size();
  if (path[0] < columns) return LocateOwn(path, false);
  return path[0] < columns + kSystemColumns
             ? LocateSystem(static_cast<SystemColumn>(path[0] - columns))
             : LocateOwn({path[0] - columns - kSystemColumns}, true);
}

ColumnSource FileMapping::LocateOwn(const FieldPath& path, bool is_compared) const {
  const auto as_needed = [&](const Type& type) { return is_compared ? ComparedType(type) : type; };
  if (auto value = branch_.PartitionValue(part_.partition, path[0]))
    return {.constant = std::move(*value)};

  const Type wanted = as_needed(TypeAt(branch_.definition, path));
  const std::vector<const Member*> trace = Trace(written_, branch_.definition, path);
  if (trace.empty() ||
      (file_.written_columns && std::ranges::count(*file_.written_columns, trace[0]->name) == 0))
    return {.constant = NullColumn(wanted.arrow, 1)};
  FieldPath stored;
  std::span<const Field> fields = stored_.fields;
  for (const Member* member : trace) {
    const std::optional<size_t> field = FindByName(fields, member->name, path[stored.size()]);
    if (!field) FailBadData("the file lacks '{}', which schema {} has", member->name, written_.id);
    stored.push_back(*field);
    const DataType& type = fields[*field].type;
    fields = type.id == TypeId::kStruct ? type.children : std::span<const Field>();
  }
  return Converted(std::move(stored), as_needed(trace.back()->type), wanted);
}

ColumnSource FileMapping::LocateSystem(SystemColumn column) const {
  const Field wanted = RefOf(column, branch_).field;
  const std::optional<size_t> field = FindByName(stored_.fields, wanted.name, 0);
  if (!field) FailBadData("the file lacks '{}', which a table with a primary key has", wanted.name);
  const Type type{.kind = Kind::kInteger, .name = wanted.type.ToString(), .arrow = wanted.type};
  return Converted({*field}, type, type);
}

ColumnSource FileMapping::Converted(FieldPath stored, const Type& written,
                                    const Type& wanted) const {
  const Zones zones{branch_.time_zone,
                    branch_.time_zone != "UTC" && file_.path.ends_with(".orc") &&
                        Flag(branch_.definition.options, "orc.timestamp-ltz.legacy.type", true)};
  auto conversion = std::make_shared<const Conversion>(
      PlainType(FieldAt(stored_.fields, stored).type), written, wanted, zones);
  return {std::move(stored), {}, conversion->changes_nothing() ? nullptr : std::move(conversion)};
}

ColumnSource FileMapping::LocateLiveness() const {
  ColumnSource source{.constant = SingleValue({TypeId::kBool}, Int256(1))};
  if (file_.deletions) source.adapter = deleted_;
  if (file_.retractions == 0) return source;
  source = LocateSystem(SystemColumn::kKind);
  source.adapter = std::make_shared<const Liveness>(deleted_);
  return source;
}

TableFile OpenDataFile(const Section& part, const DataFile& file, Storage& storage,
                       const OpenOptions& options, Counters& counters, const FileRange* range) {
  return WithPlace(
      [&] { return part.branch->Place(); },
      [&] {
        TableFile opened;
        WithPlace([&] { return file.path; },
                  [&] {
                    // Microseconds reach the years 1 and 9999, which tables often hold.
                    const bool needs_nanoseconds = std::ranges::any_of(
                        part.branch->of_files.at(file.schema).columns, HasNanoseconds);
                    const OpenOptions of_file{
                        .format = FormatOf(file.path),
                        .int96_unit = needs_nanoseconds && options.int96_unit == TimeUnit::kNano
                                          ? TimeUnit::kNano
                                          : TimeUnit::kMicro,
                        .verify_checksums = options.verify_checksums,
                        .julian_dates = false};
                    opened = TableFile::Of(storage, file.path, storage.Open(file.path, counters),
                                           of_file, {}, counters, range);
                    if (opened.reader && opened.reader->rows() != file.rows)
                      FailBadData("it has {} rows, but its manifest says {}", opened.reader->rows(),
                                  file.rows);
                    // A cut Avro file that ends between blocks would otherwise look whole.
                    if (!opened.reader && opened.version.size != file.size)
                      FailBadData("it has {} bytes, but its manifest says {}", opened.version.size,
                                  file.size);
                  });
        opened.view = std::make_shared<const FileMapping>(part, file, opened.stored_schema(),
                                                          ReadDeletions(file, storage, counters));
        return opened;
      });
}

}  // namespace lakesift::paimon
