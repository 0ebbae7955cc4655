#include "sink/cells.h"
#include "column/annotations.h"

#include <algorithm>
#include <cmath>

#include "base/runtime/tasks.h"
#include "column/text/number_text.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

// The cells of this many rows stay in the cache until they are stitched.
constexpr uint64_t kSliceRows = 512;

template <typename Write>
Cells CellsOf(const Column& column, RowRange rows, std::string_view null, const Write& write) {
  Cells cells(rows.size());
  char* out = cells.Begin(rows.size() * (kMostNumberText + 2));
  for (size_t row = rows.begin; row < rows.end; ++row) {
    out = column.IsValid(row) ? write(row, out) : std::ranges::copy(null, out).out;
    cells.End(out);
  }
  return cells;
}

template <typename Write>
char* QuotedIf(bool is_quoted, char* out, const Write& write) {
  *out = '"';
  out = write(out + (is_quoted ? 1 : 0));
  *out = '"';
  return out + (is_quoted ? 1 : 0);
}

}  // namespace

std::optional<Cells> BareCells(const Column& column, RowRange rows, CellStyle style) {
  const DataType& type = column.type;
  const Family family = FamilyOf(type);
  const size_t width = WidthOf(type);
  const uint8_t* const values = column.values.data();
  // The bits above a narrow value, which are shifted out and back to extend its sign.
  const size_t spare = 64 - 8 * std::min<size_t>(width, 8);
  const auto signed_at = [=](size_t row) {
    return static_cast<int64_t>(Load<uint64_t>(values + row * width) << spare) >> spare;
  };
  const auto cells = [&](const auto& write) { return CellsOf(column, rows, style.null, write); };
  if (family == Family::kBool) {
    return cells([=](size_t row, char* out) {
      return std::ranges::copy(std::string_view(GetBit(values, row) ? "true" : "false"), out).out;
    });
  }
  if (family == Family::kFloat) {
    return cells([&](size_t row, char* out) {
      const double value = FloatAt(column, row);
      return QuotedIf(style.quotes_words && !std::isfinite(value), out,
                      [&](char* inner) { return WriteFloat(value, type.id, inner); });
    });
  }
  if (IsTemporal(family)) {
    TimeWriter writer(type);
    return cells([&](size_t row, char* out) {
      return QuotedIf(style.quotes_words, out,
                      [&](char* inner) { return writer.Write(signed_at(row), inner); });
    });
  }
  if (IsUnsigned(type.id)) {
    return cells([=](size_t row, char* out) {
      return WriteUnsigned(Load<uint64_t>(values + row * width) & LowBits(8 * width), out);
    });
  }
  if (IsInteger(type.id))
    return cells([=](size_t row, char* out) { return WriteInteger(signed_at(row), out); });
  if (!IsDecimal(type.id) || width > 16 || type.scale < 0 || type.scale > kMostWrittenScale)
    return std::nullopt;
  return cells([&](size_t row, char* out) {
    return WriteDecimal(width == 16 ? Load<Int128>(values + row * width) : signed_at(row),
                        type.scale, out);
  });
}

ByteFinder::ByteFinder(const Column& strings, RowRange rows, std::array<uint8_t, 4> bytes)
    : bytes_(bytes),
      begin_(strings.data.as<char>() + strings.offsets()[rows.begin]),
      end_(strings.data.as<char>() + strings.offsets()[rows.end]),
      next_(Find(begin_)) {}

const char* ByteFinder::Find(const char* from) const {
  using Lanes = uint8_t __attribute__((vector_size(16)));
  for (; from < end_; from += sizeof(Lanes)) {
    const auto text = Load<Lanes>(from);
    const auto hits = std::bit_cast<std::array<uint64_t, 2>>(
        (text < ' ') | (text == bytes_[0]) | (text == bytes_[1]) | (text == bytes_[2]) |
        (text == bytes_[3]));
    if (hits[0] != 0) return from + std::countr_zero(hits[0]) / 8;
    if (hits[1] != 0) return from + 8 + std::countr_zero(hits[1]) / 8;
  }
  return end_;
}

Bytes Stitch(std::span<const Bytes> leads, RowRange rows,
             const std::function<Cells(size_t, RowRange)>& cells_of,
             const std::function<void(Buffer&, size_t)>& mend) {
  size_t lead_bytes = 0;
  for (const Bytes& lead : leads) lead_bytes += lead.size();
  Buffer text;
  for (uint64_t first = rows.begin; first < rows.end; first += kSliceRows) {
    const RowRange slice = rows.Intersect({first, first + kSliceRows});
    std::vector<Cells> columns;
    size_t size = lead_bytes * slice.size();
    while (columns.size() + 1 < leads.size())
      size += columns.emplace_back(cells_of(columns.size(), slice)).byte_size();
    // The first slice shows about how long the rest will be.
    if (first == rows.begin) text.Reserve(size * rows.size() / slice.size() + size / 2);
    for (size_t row = 0; row < slice.size(); ++row) {
      const size_t start = text.size();
      text.Reserve(start + size);
      uint8_t* out = text.data() + start;
      const auto append = [&out](std::span<const uint8_t> bytes) {
        CopyPadded(out, bytes.data(), bytes.size());
        out += bytes.size();
      };
      for (size_t i = 0; i < columns.size(); ++i) {
        append(leads[i].span());
        append(columns[i][row]);
      }
      append(leads.back().span());
      text.Resize(out - text.data());
      size -= text.size() - start;
      if (mend) mend(text, start);
    }
  }
  return text;
}

bool IsUuid(const Field& field) {
  return field.type.id == TypeId::kFixedBinary && field.type.size == 16 &&
         MetadataValue(field, "ARROW:extension:name") == "arrow.uuid";
}

void AppendCellText(const Column& column, size_t row, bool is_uuid, std::string& out) {
  is_uuid ? AppendUuid(column.BytesAt(row), out) : AppendText(column, row, out);
}

}  // namespace lakesift
