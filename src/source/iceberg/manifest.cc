#include "source/iceberg/manifest.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "column/text/parse_value.h"
#include "format/reader.h"
#include "source/iceberg/schema.h"

namespace lakesift::iceberg {
namespace {

constexpr int64_t kDeletedStatus = 2;
constexpr int32_t kFilePathId = 2147483546;

// A manifest of a snapshot without a list says it itself.
std::optional<int64_t> SpecIdIn(const Metadata& header) {
  for (const auto& [name, text] : header) {
    int64_t id = 0;
    if (name == "partition-spec-id" &&
        std::from_chars(text.data(), text.data() + text.size(), id).ec == std::errc())
      return id;
  }
  return std::nullopt;
}

// Version 1 did not keep these ids apart, so the order counts where they do not tell.
std::vector<size_t> FindPartitionFields(const avro::Node& record, const PartitionSpec& spec) {
  const RecordShape shape(record);
  std::vector<size_t> positions;
  for (const PartitionField& field : spec.fields) positions.push_back(shape.Optional(field.id, ""));
  if (std::ranges::count(positions, RecordShape::kAbsent) == 0) return positions;
  if (record.children.size() != positions.size())
    FailBadData("its partitions are not those of spec {}", spec.id);
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = i;
  return positions;
}

void AppendIdentity(const std::optional<Scalar>& value, std::string& identity) {
  if (!value) {
    identity += " null";
  } else if (const auto* bytes = std::get_if<std::string>(&*value)) {
    identity += fmt::format(" {}:{}", bytes->size(), *bytes);
  } else if (const auto* real = std::get_if<double>(&*value)) {
    identity += fmt::format(" {}", *real);
  } else {
    identity += ' ' + std::get<Int256>(*value).ToString();
  }
}

}  // namespace

Manifest::Manifest(AvroRecords records, const ManifestInfo& info, const TableMetadata& table)
    : records_(std::move(records)),
      info_(info),
      spec_(&table.SpecOf(info.spec ? info.spec : SpecIdIn(records_.metadata()))),
      shape_() {
  // An Avro file that is cut between blocks looks whole.
  if (info.entries && records_.count() < *info.entries)
    FailBadData("it has {} of the {} entries that its list counts", records_.count(),
                *info.entries);
  if (!info.entries && info.size && records_.size() < *info.size)
    FailBadData("it has {} of the {} bytes that its list counts", records_.size(), *info.size);
  if (!info.size && records_.count() == 0) FailBadData("it has no entries");
  const RecordShape entry(records_.root());
  const size_t file_position = entry.Required(2, "data_file");
  const avro::Node& file_node = records_.root().children[file_position];
  const RecordShape file(file_node);
  shape_ = {.status = entry.Required(0, "status"),
            .sequence = entry.Optional(3, "sequence_number"),
            .file = file_position,
            .content = file.Optional(134, "content"),
            .path = file.Required(100, "file_path"),
            .format = file.Required(101, "file_format"),
            .partition = file.Required(102, "partition"),
            .rows = file.Required(103, "record_count"),
            .size = file.Required(104, "file_size_in_bytes"),
            .nulls = file.Optional(110, "null_value_counts"),
            .nans = file.Optional(137, "nan_value_counts"),
            .lower = file.Optional(125, "lower_bounds"),
            .upper = file.Optional(128, "upper_bounds"),
            .key = file.Optional(131, "key_metadata"),
            .equality_ids = file.Optional(135, "equality_ids"),
            .referenced = file.Optional(143, "referenced_data_file"),
            .offset = file.Optional(144, "content_offset"),
            .length = file.Optional(145, "content_size_in_bytes")};
  partition_fields_ = FindPartitionFields(file_node.children[shape_.partition], *spec_);
}

void Manifest::ForEachLive(size_t run, const std::function<void(const Entry&)>& visit) const {
  const std::vector<avro::Node>& nodes = records_.root().children;
  Entry entry(*this);
  entry.own_.resize(nodes.size());
  records_.ForEach(run, [&](ByteReader& in) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (i != shape_.file) {
        entry.own_[i] = Value(nodes[i], in);
        continue;
      }
      if (avro::ReadBranch(nodes[i], in) == nodes[i].null_branch)
        FailBadData("an entry has no file");
      ReadRecord(nodes[i], in, entry.file_);
    }
    const int64_t status = entry.own_[shape_.status].Integer().value_or(-1);
    if (status < 0 || status > kDeletedStatus) FailBadData("an entry has the status {}", status);
    if (status == kDeletedStatus) return;
    if ((entry.content() != Entry::Content::kData) != info_.has_deletes)
      FailBadData("it mixes data files and deletes");
    visit(entry);
  });
}

bool Manifest::Entry::HasFormat(std::string_view name) const {
  return EqualsIgnoringCase(At(shape_.format).Text().value_or(""), name);
}

Manifest::Entry::Content Manifest::Entry::content() const {
  const int64_t content = At(shape_.content).Integer().value_or(0);
  if (content < 0 || content > 2)
    Fail(ErrorKind::kUnsupported, "files of content {} are not supported", content);
  return content == 1 && HasFormat("puffin") ? Content::kVector : static_cast<Content>(content);
}

int64_t Manifest::Entry::sequence() const {
  return FieldAt(own_, shape_.sequence).Integer().value_or(manifest_.info_.sequence);
}

uint64_t Manifest::Entry::rows() const {
  const std::optional<uint64_t> rows = At(shape_.rows).Count();
  if (!rows || *rows > kMaxFileRows) FailBadData("{} has no valid record_count", path());
  return *rows;
}

ContentFile Manifest::Entry::file() const {
  if (!At(shape_.key).Text().value_or("").empty())
    Fail(ErrorKind::kUnsupported, "encrypted tables are not supported");
  const auto* format = std::ranges::find_if(kFileFormatNames,
                                            [&](std::string_view name) { return HasFormat(name); });
  if (format == std::end(kFileFormatNames))
    Fail(ErrorKind::kUnsupported, "the file format {} is not supported",
         At(shape_.format).Text().value_or(""));
  return {std::string(path()), static_cast<FileFormat>(format - std::begin(kFileFormatNames)),
          At(shape_.size).Count().value_or(0), rows()};
}

FilePartition Manifest::Entry::ReadPartition(bool with_identity) const {
  const PartitionSpec& spec = manifest_.spec();
  FilePartition partition;
  if (with_identity) partition.identity = std::to_string(spec.id);
  if (spec.fields.empty()) return partition;
  At(shape_.partition).ReadFields(partition_);
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    const Value& stored = partition_[manifest_.partition_fields_[i]];
    std::optional<Scalar> value = stored.ToScalar();
    // Some writers spell a UUID out.
    if (value && field.type.id == TypeId::kFixedBinary &&
        stored.node().field.type.id == TypeId::kString)
      value = ParseUuid(std::get<std::string>(*value)).value_or("");
    if (with_identity) AppendIdentity(value, partition.identity);
    if (field.source == nullptr) continue;
    if (value && !Fits(*value, field.type)) {
      if (field.transform.is_identity())
        FailBadData("a partition's {} is no {}", field.text, field.type.ToString());
    } else if (field.transform.is_identity() && field.is_of_column) {
      partition.constants.push_back({field.source->id, std::move(value)});
    } else if (field.type.id != TypeId::kFloat32 && field.type.id != TypeId::kFloat64) {
      field.transform.Invert(value ? Bounds{value, value, false, false} : Bounds::OnlyNulls(),
                             *field.source, partition);
    }
  }
  return partition;
}

Bounds Manifest::Entry::BoundsOf(const FileSearch::Target& target) const {
  const TableField& field = *target.field;
  const DataType& type = field.field.type;
  Bounds bounds = FileSearch::OfNullCount(target, At(shape_.nulls).At(field.id).Count(), rows());
  // Java orders UUIDs as signed numbers.
  if (!bounds.may_have_value || IsUuid(field.field)) return bounds;
  if (FamilyOf(type) == Family::kFloat)
    bounds.may_have_nan = At(shape_.nans).At(field.id).Count() != 0;
  if (const auto lower = At(shape_.lower).At(field.id).Text())
    bounds.least = DecodeBound(AsBytes(*lower), type);
  if (const auto upper = At(shape_.upper).At(field.id).Text())
    bounds.most = DecodeBound(AsBytes(*upper), type);
  // They come from ORC's statistics, which are in milliseconds.
  if (type.id == TypeId::kTimestamp && HasFormat("orc")) {
    const Int256 millisecond = 1'000'000 / NanosPerTick(type);
    if (bounds.least) bounds.least = std::get<Int256>(*bounds.least) - millisecond;
    if (bounds.most) bounds.most = std::get<Int256>(*bounds.most) + millisecond;
  }
  return bounds;
}

std::pair<std::optional<std::string_view>, std::optional<std::string_view>>
Manifest::Entry::NamedPaths() const {
  if (const std::optional<std::string_view> path = At(shape_.referenced).Text())
    return {path, path};
  return {At(shape_.lower).At(kFilePathId).Text(), At(shape_.upper).At(kFilePathId).Text()};
}

std::vector<int32_t> Manifest::Entry::EqualityIds() const {
  std::vector<int32_t> ids;
  At(shape_.equality_ids).ForEachItem([&](const Value& id) {
    ids.push_back(static_cast<int32_t>(id.Integer().value_or(-1)));
    return true;
  });
  std::ranges::sort(ids);
  return ids;
}

DeletionVector Manifest::Entry::vector() const {
  const std::optional<uint64_t> offset = At(shape_.offset).Count();
  const std::optional<uint64_t> length = At(shape_.length).Count();
  if (!offset || !length || At(shape_.referenced).is_null())
    FailBadData("a deletion vector in {} lacks its data file or its place", path());
  return {std::string(path()), {*offset, *length}, {}, rows()};
}

}  // namespace lakesift::iceberg
