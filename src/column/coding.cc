#include "column/coding.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "column/gather.h"
#include "column/hash_index.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

std::string_view StoredBytes(const Column& flat, size_t row) {
  if (FamilyOf(flat.type) == Family::kBytes) return flat.BytesAt(row);
  if (flat.type.id == TypeId::kBool) return GetBit(flat.values.data(), row) ? "1" : "0";
  return flat.values.text().substr(row * WidthOf(flat.type), WidthOf(flat.type));
}

Column WithCodes(const Column& column, Buffer codes, Column entries) {
  Column coded{column.type, column.length, column.null_count, column.validity, std::move(codes)};
  coded.dictionary = std::make_shared<const Column>(std::move(entries));
  return coded;
}

// `is_too_many` is told how many entries the rows so far have needed.
std::optional<Column> Code(const Column& flat,
                           const std::function<bool(size_t entries, size_t rows)>& is_too_many) {
  BytesIndex book;
  Bitmap first_uses(flat.length, false);
  Buffer codes(flat.length * sizeof(uint32_t));
  for (size_t row = 0; row < flat.length; ++row) {
    const size_t known = book.size();
    codes.as<uint32_t>()[row] = flat.IsValid(row) ? book.Add(StoredBytes(flat, row)) : 0;
    if (book.size() == known) continue;
    if (is_too_many(book.size(), row + 1)) return std::nullopt;
    first_uses.Set(row);
  }
  return WithCodes(flat, std::move(codes), Filtered(flat, Selection(0, std::move(first_uses))));
}

}  // namespace

bool HasDictionary(const DataType& type) {
  return type.id == TypeId::kDictionary ||
         std::ranges::any_of(type.children, HasDictionary, &Field::type);
}

Column Coded(const Column& flat) {
  return Code(flat, [](size_t, size_t) { return false; }).value_or(flat);
}

std::optional<Column> CodedIfSmaller(const Column& flat) {
  constexpr size_t kTellingEntries = 4096;
  return Code(flat, [&](size_t entries, size_t rows) {
    return entries > flat.length / 2 || (entries > kTellingEntries && entries > rows - rows / 16);
  });
}

Column WithoutUnusedEntries(const Column& coded) {
  const uint32_t* const old_codes = coded.codes();
  Bitmap used(coded.dictionary->length, false);
  for (size_t row = 0; row < coded.length; ++row) used.Set(old_codes[row]);
  if (used.Count() == used.size()) return coded;
  Buffer renumbered(used.size() * sizeof(uint32_t));
  uint32_t next = 0;
  used.ForEachSet([&](size_t entry) { renumbered.as<uint32_t>()[entry] = next++; });
  Buffer codes(coded.length * sizeof(uint32_t));
  for (size_t row = 0; row < coded.length; ++row)
    codes.as<uint32_t>()[row] = renumbered.as<uint32_t>()[old_codes[row]];
  return WithCodes(coded, std::move(codes),
                   Filtered(*coded.dictionary, Selection(0, std::move(used))));
}

}  // namespace lakesift
