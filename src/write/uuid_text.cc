#include <algorithm>

#include "column/builder.h"
#include "write/text_writer.h"

namespace lakesift {
namespace {

bool IsUuid(const Field& field) {
  const auto is_mark = [](const auto& entry) {
    return entry.first == "ARROW:extension:name" && entry.second == "arrow.uuid";
  };
  return field.type.id == TypeId::kFixedBinary && field.type.size == 16 &&
         std::any_of(field.metadata.begin(), field.metadata.end(), is_mark);
}

Column UuidsAsText(const Column& uuids) {
  ColumnBuilder builder({TypeId::kString});
  for (size_t row = 0; row < uuids.length; ++row) {
    std::string text;
    for (const uint8_t byte : AsBytes(uuids.BytesAt(row))) text += fmt::format("{:02x}", byte);
    for (const size_t hyphen : {8, 13, 18, 23}) text.insert(hyphen, 1, '-');
    uuids.IsValid(row) ? builder.AppendBytes(text) : builder.AppendNull();
  }
  return std::move(builder).Finish();
}

}  // namespace

RowBatch WithUuidsAsText(const Schema& schema, RowBatch batch) {
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    if (IsUuid(schema.fields[i])) batch.columns[i] = UuidsAsText(batch.columns[i]);
  }
  return batch;
}

}  // namespace lakesift
