#include "table/snapshot/data_file_view.h"

#include "column/builder.h"
#include "table/deletes.h"
#include "table/snapshot/deleted_keys.h"
#include "table/snapshot/field_mapping.h"
#include "table/snapshot/position_deletes.h"

namespace lakesift {
namespace {

// From a struct of the key columns of all equality deletes in turn, to whether rows are live.
class KeyLiveness final : public ColumnAdapter {
 public:
  struct Keys {
    std::shared_ptr<const DeletedKeys> deleted;
    size_t columns;
  };

  KeyLiveness(std::shared_ptr<const DeletedRows> by_position, std::vector<Keys> by_key,
              int64_t sequence)
      : by_position_(std::move(by_position)), by_key_(std::move(by_key)), sequence_(sequence) {}

  Column Adapt(const Column& stored, const Selection& rows, uint64_t first_row) const override {
    Bitmap live = by_position_->Survivors(rows, first_row);
    std::span<const Column> columns = stored.children;
    for (const Keys& keys : by_key_) {
      keys.deleted->Remove(columns.first(keys.columns), sequence_, live);
      columns = columns.subspan(keys.columns);
    }
    return BoolColumn(std::move(live));
  }

  Bounds Adapt(const Bounds& stored, RowRange rows) const override {
    Bounds live = by_position_->Adapt(stored, rows);
    live.least = Int256(0);
    return live;
  }

 private:
  std::shared_ptr<const DeletedRows> by_position_;
  std::vector<Keys> by_key_;
  int64_t sequence_;
};

class DataFileView final : public FileView {
 public:
  DataFileView(const DataFile& file, const Layout& layout, const Schema& schema,
               const Schema& stored, std::shared_ptr<const ColumnAdapter> liveness)
      : file_(file),
        layout_(layout),
        schema_(schema),
        mapping_(layout, stored),
        liveness_(std::move(liveness)) {}

  const Schema& schema() const override { return schema_; }

  ColumnSource Locate(const FieldPath& path) const override { return Locate(layout_, path); }

  ColumnSource LocateLiveness() const override {
    ColumnSource source{.constant = SingleValue({TypeId::kBool}, Int256(1)), .adapter = liveness_};
    if (!file_.deletes) return source;
    for (const auto& deletes : file_.deletes->by_equality) {
      for (size_t key = 0; key < deletes->keys.columns.size(); ++key)
        source.fields.push_back(Locate(deletes->keys, deletes->keys.FirstLeafOf(key)));
    }
    return source;
  }

 private:
  ColumnSource Locate(const Layout& layout, const FieldPath& path) const {
    const TableField& column = layout.columns[path[0]];
    if (const FilePartition::Constant* constant = file_.partition->ConstantOf(column.id))
      return {.constant = SingleOrNull(column.field.type, constant->value)};
    return mapping_.Locate(layout.columns, path);
  }

  const DataFile& file_;
  const Layout& layout_;
  const Schema& schema_;

  FieldMapping mapping_;
  std::shared_ptr<const ColumnAdapter> liveness_;
};

std::shared_ptr<const ColumnAdapter> ReadLiveness(const DataFile& file, uint64_t rows,
                                                  const FileAccess& access, KeptValues& kept) {
  if (!file.deletes) return nullptr;
  auto by_position =
      std::make_shared<const DeletedRows>(DeletedPositions(*file.deletes, rows, access, kept));
  if (file.deletes->by_equality.empty()) return by_position;
  std::vector<KeyLiveness::Keys> by_key;
  for (const std::shared_ptr<const EqualityDeletes>& deletes : file.deletes->by_equality) {
    const auto load = [&] {
      const auto keys = std::make_shared<const DeletedKeys>(*deletes, access);
      return KeptValues::Loaded{keys, keys->bytes()};
    };
    by_key.push_back({std::static_pointer_cast<const DeletedKeys>(kept.Get(deletes.get(), load)),
                      deletes->keys.columns.size()});
  }
  return std::make_shared<const KeyLiveness>(std::move(by_position), std::move(by_key),
                                             file.sequence);
}

}  // namespace

TableFile OpenDataFile(const DataFile& file, const Layout& layout, const Schema& schema,
                       const FileAccess& access, KeptValues& kept_deletes, const FileRange* range) {
  TableFile opened = OpenContent(file.file, layout, access, range);
  const uint64_t rows = opened.reader ? opened.reader->rows() : file.file.rows.value_or(0);
  auto liveness = WithPlace([&] { return "the deletes of " + opened.path; },
                            [&] { return ReadLiveness(file, rows, access, kept_deletes); });
  opened.view = WithPlace([&] { return opened.path; },
                          [&] {
                            return std::make_shared<const DataFileView>(
                                file, layout, schema, opened.stored_schema(), std::move(liveness));
                          });
  return opened;
}

}  // namespace lakesift
