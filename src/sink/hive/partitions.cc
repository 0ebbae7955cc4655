#include "sink/hive/partitions.h"

#include <algorithm>

#include "base/runtime/host.h"
#include "column/gather.h"
#include "column/layout.h"
#include "column/type_traits.h"
#include "io/http/url.h"
#include "sink/cells.h"
#include "table/pandas_metadata.h"

namespace lakesift {
namespace {

std::vector<SortKey> OrderOf(const Schema& schema, std::span<const size_t> keys) {
  std::vector<SortKey> order;
  for (const size_t key : keys) order.push_back({key, PlainType(schema.fields[key].type)});
  return order;
}

}  // namespace

std::vector<size_t> Partitions::KeysNamed(const Schema& schema,
                                          std::span<const std::string> names) {
  ColumnSlots slots(schema.fields, schema.fields.size());
  std::vector<size_t> keys;
  for (const std::string& name : names) {
    const size_t slot =
        WithPlace([] { return "partition_by"; }, [&] { return slots.AddByText(name); });
    const ColumnRef& column = slots.columns()[slot];
    if (slot < keys.size()) Fail(ErrorKind::kInvalidArgument, "partition_by has '{}' twice", name);
    const DataType type = PlainType(column.field.type);
    const Family family = FamilyOf(type);
    if (column.path.size() > 1 || IsNested(family) || family == Family::kFloat ||
        (family == Family::kBytes && type.id != TypeId::kString && !IsUuid(column.field))) {
      Fail(ErrorKind::kTypeMismatch,
           "cannot partition by {}, which is {}; make a key among the columns with AS", name,
           column.path.size() > 1 ? "a field of a struct" : type.ToString());
    }
    keys.push_back(column.path[0]);
  }
  if (keys.size() == schema.fields.size())
    Fail(ErrorKind::kInvalidArgument, "partition_by leaves no column for the files");
  return keys;
}

Schema Partitions::WithoutKeys(Schema schema, std::span<const size_t> keys) {
  std::vector<Field> fields;
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    if (std::ranges::count(keys, i) == 0) fields.push_back(schema.fields[i]);
  }
  ForgetPandasRange(schema.metadata);
  return {std::move(fields), std::move(schema.metadata)};
}

Partitions::Partitions(BatchSource& batches, Run& run, const Schema& schema,
                       std::vector<size_t> keys, const Schema& files)
    : run_(run),
      schema_(schema),
      files_(files),
      keys_(std::move(keys)),
      all_{{}, std::make_shared<const Schema>(schema), {}, Projection::Form::kRaw},
      sorter_(OrderOf(schema, keys_), std::nullopt, run.budget().limit() / 4, run) {
  for (size_t i = 0; i < schema.fields.size(); ++i) all_.slots.push_back(i);
  while (std::optional<RowBatch> batch = batches.Next()) sorter_.Add(std::move(*batch));
}

bool Partitions::Fill() {
  if (batch_ && row_ == batch_->rows) {
    batch_ = sorter_.Next(all_, 0);
    row_ = 0;
  }
  return batch_.has_value();
}

std::string Partitions::FolderOf(size_t row) const {
  std::string folder;
  for (const size_t key : keys_) {
    const Field& field = schema_.fields[key];
    const Column& column = batch_->columns[key];  // NOLINT(bugprone-unchecked-optional-access)
    std::string value = column.IsValid(row) ? "" : "__HIVE_DEFAULT_PARTITION__";
    if (value.empty()) AppendCellText(column, row, IsUuid(field), value);
    std::string name = http::PercentEncoded(field.name);
    // Readers pass over hidden folders.
    if (name.starts_with('.')) name.replace(0, 1, "%2E");
    folder += name + "=" + http::PercentEncoded(value) + "/";
  }
  return folder;
}

std::optional<std::string> Partitions::NextFolder() {
  return Fill() ? std::optional(folder_ = FolderOf(row_)) : std::nullopt;
}

std::optional<RowBatch> Partitions::Next() {
  const HostUnlocked unlocked;
  if (!Fill() || !batch_ || FolderOf(row_) != folder_) return std::nullopt;
  std::vector<RowRef> rows;
  // The end of the partition is searched for in steps that double, since it may be near.
  const auto is_inside = [&](RowRef row) { return FolderOf(row.row) == folder_; };
  for (size_t step = 1;
       row_ + rows.size() < batch_->rows && (rows.empty() || is_inside(rows.back())); step *= 2) {
    for (size_t i = 0; i < step && row_ + rows.size() < batch_->rows; ++i)
      rows.push_back({0, static_cast<uint32_t>(row_ + rows.size())});
  }
  rows.erase(std::partition_point(rows.begin(), rows.end(), is_inside), rows.end());
  const size_t count = rows.size();
  row_ += count;
  RowBatch part{count};
  const std::vector<Column>& columns = batch_->columns;
  run_.Execute([&] {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (std::ranges::count(keys_, i) > 0) continue;
      const Column& whole = columns[i];
      part.columns.push_back(WithLayout(count == whole.length ? whole : Gather(whole, rows),
                                        files_.fields[part.columns.size()]));
      part.columns.back().LeaveBudget();
    }
  });
  return part;
}

}  // namespace lakesift
