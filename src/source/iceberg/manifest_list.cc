#include "source/iceberg/manifest_list.h"

#include <cmath>

#include "source/iceberg/avro_records.h"
#include "source/iceberg/schema.h"

namespace lakesift::iceberg {
namespace {

std::optional<uint64_t> Sum(std::optional<uint64_t> a, std::optional<uint64_t> b) {
  return a && b ? std::optional(*a + *b) : std::nullopt;
}

Bounds ReadSummary(const Value& summary, const PartitionField& field) {
  std::vector<Value> fields;
  summary.ReadFields(fields);
  const RecordShape shape(summary.node());
  const auto at = [&](int32_t id, std::string_view name) {
    return FieldAt(fields, shape.Optional(id, name));
  };
  Bounds bounds{.may_have_null = at(509, "contains_null").Truth().value_or(true),
                .may_have_nan = at(518, "contains_nan").Truth().value_or(true)};
  const std::optional<std::string_view> lower = at(510, "lower_bound").Text();
  const std::optional<std::string_view> upper = at(511, "upper_bound").Text();
  // Java orders UUIDs as signed numbers.
  if (!lower || !upper || (field.transform.is_identity() && IsUuid(field.source->field)))
    return bounds;
  std::optional<Scalar> least = DecodeBound(AsBytes(*lower), field.type);
  std::optional<Scalar> most = DecodeBound(AsBytes(*upper), field.type);
  // A NaN at either end fails this too.
  if (least && most && *least <= *most) {
    bounds.least = std::move(least);
    bounds.most = std::move(most);
  }
  return bounds;
}

FilePartition ReadSummaries(const Value& summaries, const PartitionSpec& spec) {
  FilePartition partitions;
  size_t count = 0;
  summaries.ForEachItem([&](const Value& summary) {
    if (count < spec.fields.size() && spec.fields[count].source != nullptr) {
      const PartitionField& field = spec.fields[count];
      field.transform.Invert(ReadSummary(summary, field), *field.source, partitions);
    }
    ++count;
    return true;
  });
  return count == spec.fields.size() ? partitions : FilePartition();
}

// Writers have miscounted one total or another, so only both together show a cut. Java miscounts
// both once it has removed a file that was listed twice.
void CheckTotals(const AvroRecords& records, std::span<const ManifestInfo> manifests,
                 const SnapshotInfo& snapshot) {
  const auto total = [&](const std::string& name) {
    return snapshot.totals.contains(name) ? snapshot.totals.at(name) : 0;
  };
  for (const bool of_deletes : {false, true}) {
    std::optional<uint64_t> files = 0;
    std::optional<uint64_t> rows = 0;
    for (const ManifestInfo& manifest : manifests) {
      if (manifest.has_deletes != of_deletes) continue;
      files = Sum(files, manifest.live_files);
      rows = Sum(rows, manifest.live_rows);
    }
    const uint64_t stated_files = total(of_deletes ? "total-delete-files" : "total-data-files");
    const uint64_t stated_rows =
        of_deletes ? total("total-position-deletes") + total("total-equality-deletes")
                   : total("total-records");
    if (files && rows && *files < stated_files && *rows < stated_rows && !records.IsSurelyWhole())
      FailBadData("it lists {} of the {} {} files that its snapshot counts", *files, stated_files,
                  of_deletes ? "delete" : "data");
  }
}

}  // namespace

std::vector<ManifestInfo> ReadManifestList(Storage& storage, const std::string& path,
                                           const TableMetadata& table) {
  ParsedSchemas schemas;
  const AvroRecords records(storage, path, schemas);
  const RecordShape shape(records.root());
  const size_t manifest_path = shape.Required(500, "manifest_path");
  const size_t length = shape.Optional(501, "manifest_length");
  const size_t spec = shape.Required(502, "partition_spec_id");
  const size_t content = shape.Optional(517, "content");
  const size_t sequence = shape.Optional(515, "sequence_number");
  const size_t added_files = shape.Optional(504, "added_files_count");
  const size_t existing_files = shape.Optional(505, "existing_files_count");
  const size_t deleted_files = shape.Optional(506, "deleted_files_count");
  const size_t added_rows = shape.Optional(512, "added_rows_count");
  const size_t existing_rows = shape.Optional(513, "existing_rows_count");
  const size_t partitions = shape.Optional(507, "partitions");
  const size_t key = shape.Optional(519, "key_metadata");

  std::vector<ManifestInfo> manifests;
  std::vector<Value> fields;
  const auto at = [&](size_t position) { return FieldAt(fields, position); };
  for (size_t run = 0; run < records.runs(); ++run) {
    records.ForEach(run, [&](ByteReader& in) {
      ReadRecord(records.root(), in, fields);
      if (!at(key).Text().value_or("").empty())
        Fail(ErrorKind::kUnsupported, "encrypted tables are not supported");
      const int64_t kind = at(content).Integer().value_or(0);
      if (kind != 0 && kind != 1)
        Fail(ErrorKind::kUnsupported, "manifests of content {} are not supported", kind);
      const std::optional<uint64_t> live_files =
          Sum(at(added_files).Count(), at(existing_files).Count());
      manifests.push_back({std::string(at(manifest_path).Text().value_or("")), kind == 1,
                           at(sequence).Integer().value_or(0), at(spec).Integer(),
                           at(length).Count(), live_files,
                           Sum(live_files, at(deleted_files).Count()),
                           Sum(at(added_rows).Count(), at(existing_rows).Count()),
                           ReadSummaries(at(partitions), table.SpecOf(at(spec).Integer()))});
    });
  }
  if (table.snapshot()) CheckTotals(records, manifests, *table.snapshot());
  return manifests;
}

}  // namespace lakesift::iceberg
