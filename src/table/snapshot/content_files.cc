#include "table/snapshot/content_files.h"

#include <numeric>

#include "table/chunk_walk.h"
#include "table/snapshot/field_mapping.h"

namespace lakesift {
namespace {

bool HasNanoseconds(const TableField& field) {
  return field.field.type.unit == TimeUnit::kNano ||
         std::ranges::any_of(field.members, HasNanoseconds);
}

class DeleteFileView final : public FileView {
 public:
  DeleteFileView(const Layout& layout, const Schema& stored)
      : layout_(layout), schema_(layout.ToSchema()), mapping_(layout, stored) {}

  const Schema& schema() const override { return schema_; }
  ColumnSource Locate(const FieldPath& path) const override {
    ColumnSource source = mapping_.Locate(layout_.columns, path);
    if (source.path.empty()) FailBadData("the delete file lacks it");
    return source;
  }
  ColumnSource LocateLiveness() const override { return {}; }

 private:
  const Layout& layout_;
  Schema schema_;
  FieldMapping mapping_;
};

}  // namespace

TableFile OpenContent(const ContentFile& file, const Layout& layout, const FileAccess& access,
                      const FileRange* range) {
  // Microseconds reach the years 1 and 9999, which tables often hold.
  const OpenOptions options{
      .format = std::string(kFileFormatNames[static_cast<size_t>(file.format)]),
      .int96_unit =
          std::ranges::any_of(layout.columns, HasNanoseconds) ? TimeUnit::kNano : TimeUnit::kMicro,
      .verify_checksums = access.verifies_checksums,
      .julian_dates = layout.julian_dates};
  return WithPlace([&] { return access.storage.Shown(file.path); },
                   [&] {
                     TableFile opened = TableFile::Of(
                         access.storage, file.path, access.storage.Open(file.path, access.counters),
                         options, {}, access.counters, range);
                     if (const Statistics size = opened.statistics();
                         size.exact && file.rows && size.rows != file.rows &&
                         (opened.reader || range == nullptr))
                       FailBadData("it has {} rows, but the table's metadata says {}",
                                   size.rows.value_or(0), *file.rows);
                     // An Avro file that is cut between blocks would otherwise look whole.
                     if (!opened.reader && opened.version.size != file.size)
                       FailBadData("it has {} bytes, but the table's metadata says {}",
                                   opened.version.size, file.size);
                     return opened;
                   });
}

void ForEachBatch(const ContentFile& file, const Layout& layout, const FileAccess& access,
                  const std::function<void(std::span<const Column>)>& visit) {
  constexpr uint64_t kBatchRows = 16'384;
  TableFile opened = OpenContent(file, layout, access);
  opened.view = WithPlace(
      [&] { return opened.path; },
      [&] { return std::make_shared<const DeleteFileView>(layout, opened.stored_schema()); });
  std::vector<ColumnRef> columns;
  for (size_t column = 0; column < layout.columns.size(); ++column) {
    const FieldPath path = layout.FirstLeafOf(column);
    columns.push_back({path, layout.At(path).field});
  }
  std::vector<size_t> slots(columns.size());
  std::iota(slots.begin(), slots.end(), 0);
  const ReadContext context{access.counters};
  ChunkWalk walk(std::make_shared<const ReadMapping>(std::move(opened), columns), context);
  while (const std::unique_ptr<Chunk> chunk = walk.Next()) {
    for (uint64_t row = 0; row < chunk->rows().size(); row += kBatchRows) {
      const uint64_t end = std::min(row + kBatchRows, chunk->rows().size());
      const std::vector<Column> batch = chunk->Read(slots, Selection({row, end}));
      chunk->Here([&] { visit(batch); });
      chunk->columns().Release(end);
    }
  }
}

}  // namespace lakesift
