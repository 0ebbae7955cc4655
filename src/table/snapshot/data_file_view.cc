#include "table/snapshot/data_file_view.h"

#include "column/builder.h"
#include "table/deletes/deletes.h"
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

// Errors name the file.
std::vector<KeyLiveness::Keys> KeysOf(const FileDeletes& deletes, const FileAccess& access,
                                      KeptValues& kept) {
  std::vector<KeyLiveness::Keys> keys;
  for (const std::shared_ptr<const EqualityDeletes>& group : deletes.by_equality) {
    const auto load = [&] {
      const auto deleted = std::make_shared<const DeletedKeys>(*group, access);
      return KeptValues::Loaded{deleted, deleted->bytes()};
    };
    keys.push_back({std::static_pointer_cast<const DeletedKeys>(kept.Get(group.get(), load)),
                    group->keys.columns.size()});
  }
  return keys;
}

class DataFileView final : public FileView {
 public:
  // A table may keep the view, and must be able to let go of the keys. So it asks for them.
  struct Deletes {
    std::shared_ptr<const DeletedRows> by_position{};
    std::function<std::vector<KeyLiveness::Keys>()> find_keys{};
  };

  DataFileView(const DataFile& file, const Layout& layout, const Schema& schema,
               const Schema& stored, Deletes deletes)
      : file_(file),
        layout_(layout),
        schema_(schema),
        mapping_(layout, stored),
        deletes_(std::move(deletes)) {}

  const Schema& schema() const override { return schema_; }

  ColumnSource Locate(const FieldPath& path) const override { return Locate(layout_, path); }

  ColumnSource LocateLiveness() const override {
    ColumnSource source{.constant = SingleValue({TypeId::kBool}, Int256(1)),
                        .adapter = deletes_.by_position};
    if (!deletes_.find_keys) return source;
    source.adapter = std::make_shared<const KeyLiveness>(deletes_.by_position, deletes_.find_keys(),
                                                         file_.sequence);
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
  Deletes deletes_;
};

DataFileView::Deletes ReadDeletes(const DataFile& file, uint64_t rows, const FileAccess& access,
                                  KeptValues& kept) {
  if (!file.deletes) return {};
  DataFileView::Deletes deletes{
      std::make_shared<const DeletedRows>(DeletedPositions(file, rows, access, kept))};
  // Reading them now counts their bytes in this run.
  if (KeysOf(*file.deletes, access, kept).empty()) return deletes;
  deletes.find_keys = [&file, &kept, &storage = access.storage,
                       verifies = access.verifies_checksums] {
    Counters uncounted;
    return KeysOf(*file.deletes, {storage, verifies, uncounted}, kept);
  };
  return deletes;
}

}  // namespace

TableFile OpenDataFile(const DataFile& file, const Layout& layout, const Schema& schema,
                       const FileAccess& access, KeptValues& kept_deletes, const FileRange* range) {
  TableFile opened = OpenContent(file.file, layout, access, range);
  const uint64_t rows = opened.reader ? opened.reader->rows() : file.file.rows.value_or(0);
  auto deletes = WithPlace([&] { return "the deletes of " + opened.path; },
                           [&] { return ReadDeletes(file, rows, access, kept_deletes); });
  opened.view = WithPlace([&] { return opened.path; },
                          [&] {
                            return std::make_shared<const DataFileView>(
                                file, layout, schema, opened.stored_schema(), std::move(deletes));
                          });
  return opened;
}

}  // namespace lakesift
