#include "sink/json_cells.h"
#include "column/annotations.h"

#include "column/text/value_text.h"

namespace lakesift {
namespace {

constexpr std::string_view kNull = "null";

Cells ObjectCells(const Column& structs, RowRange rows) {
  const std::vector<Bytes> leads = JsonLeads(structs.type.children, "");
  std::vector<Cells> fields;
  size_t size = kNull.size() * rows.size();
  for (const Bytes& lead : leads) size += lead.size() * rows.size();
  for (size_t i = 0; i < structs.children.size(); ++i)
    size += fields.emplace_back(JsonCells(structs.children[i], rows, structs.type.children[i]))
                .byte_size();

  Cells cells(rows.size());
  char* out = cells.Begin(size);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (structs.IsValid(rows.begin + i)) {
      for (size_t field = 0; field < fields.size(); ++field)
        out = WritePadded(AsText(fields[field][i]), WritePadded(leads[field].text(), out));
      out = WritePadded(leads.back().text(), out);
    } else {
      out = std::ranges::copy(kNull, out).out;
    }
    cells.End(out);
  }
  return cells;
}

Cells ArrayCells(const Column& lists, RowRange rows) {
  const auto start_of = [&](size_t row) { return static_cast<uint64_t>(lists.offsets()[row]); };
  const RowRange all{start_of(rows.begin), start_of(rows.end)};
  const Cells items =
      all.empty() ? Cells(0) : JsonCells(lists.children[0], all, lists.type.children[0]);

  Cells cells(rows.size());
  char* out = cells.Begin(items.byte_size() + all.size() + kNull.size() * rows.size());
  for (size_t row = rows.begin; row < rows.end; ++row) {
    if (lists.IsValid(row)) {
      *out++ = '[';
      for (size_t item = start_of(row); item < start_of(row + 1); ++item) {
        if (item > start_of(row)) *out++ = ',';
        out = WritePadded(AsText(items[item - all.begin]), out);
      }
      *out++ = ']';
    } else {
      out = std::ranges::copy(kNull, out).out;
    }
    cells.End(out);
  }
  return cells;
}

}  // namespace

bool IsObject(const DataType& type) { return type.id == TypeId::kStruct && !IsPlainInterval(type); }

Cells JsonCells(const Column& column, RowRange rows, const Field& field, bool is_uuid) {
  if (!IsVariant(field)) return JsonCells(column, rows, is_uuid);
  Cells cells(rows.size());
  for (size_t row = rows.begin; row < rows.end; ++row)
    cells.Add(column.IsValid(row) ? column.BytesAt(row) : kNull);
  return cells;
}

Cells JsonCells(const Column& column, RowRange rows, bool is_uuid) {
  if (IsObject(column.type)) return ObjectCells(column, rows);
  if (column.type.id == TypeId::kList) return ArrayCells(column, rows);
  if (std::optional<Cells> bare = BareCells(column, rows, {kNull, true})) return std::move(*bare);

  std::optional<ByteFinder> finder;
  if (column.type.id == TypeId::kString)
    finder.emplace(column, rows, std::array<uint8_t, 4>{'"', '\\', '\\', '\\'});
  Cells cells(rows.size());
  if (finder) cells.Begin(finder->byte_size() + kNull.size() * rows.size());
  std::string text;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const std::string_view value = finder ? column.BytesAt(row) : "";
    if (finder && column.IsValid(row) && !finder->FindsAnyIn(value)) {
      char* out = cells.Begin(value.size() + 2);
      *out = '"';
      out = WritePadded(value, out + 1);
      *out = '"';
      cells.End(out + 1);
      continue;
    }
    text.clear();
    if (is_uuid && column.IsValid(row)) {
      AppendCellText(column, row, true, text += '"');
      text += '"';
    } else {
      AppendJson(column, row, text);
    }
    cells.Add(text);
  }
  return cells;
}

std::vector<Bytes> JsonLeads(std::span<const Field> fields, std::string_view end) {
  std::vector<Bytes> leads;
  for (const Field& field : fields) {
    std::string key = leads.empty() ? "{" : ",";
    AppendJsonString(field.name, key);
    leads.push_back(Bytes::CopyOf(AsBytes(key + ':')));
  }
  leads.push_back(Bytes::CopyOf(AsBytes((leads.empty() ? "{}" : "}") + std::string(end))));
  return leads;
}

}  // namespace lakesift
