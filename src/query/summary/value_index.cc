#include "query/summary/value_index.h"

#include <algorithm>
#include <limits>

#include "column/builder.h"
#include "column/gather.h"
#include "column/numbers.h"
#include "column/selection.h"
#include "column/type_traits.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

Bytes WordsOf(const Column& flat) {
  if (FamilyOf(flat.type) != Family::kFloat) return Numbers<int64_t>(flat).bytes();
  const Numbers<double> values(flat);
  Buffer words(flat.length * sizeof(double));
  for (size_t row = 0; row < flat.length; ++row) {
    words.as<double>()[row] =
        std::isnan(values[row]) ? std::numeric_limits<double>::quiet_NaN() : values[row] + 0.0;
  }
  return words;
}

}  // namespace

ValueIndex::ValueIndex(DataType type)
    : type_(std::move(type)),
      has_words_(FamilyOf(type_) != Family::kBytes && WidthOf(type_) <= 8) {}

void ValueIndex::Number(const Column& values, uint32_t* ids) {
  if (values.null_count == 0)
    return values.dictionary ? NumberCodes(values, ids) : NumberFlat(values, ids);
  has_seen_null_ = true;
  std::fill_n(ids, values.length, 0);
  if (values.null_count == values.length) return;
  const Selection valid(0, values.ValidRows());
  Buffer dense(valid.count() * sizeof(uint32_t));
  Number(Filtered(values, valid), dense.as<uint32_t>());
  const uint32_t* next = dense.as<uint32_t>();
  valid.ForEachOffset([&](size_t row) { ids[row] = *next++; });
}

void ValueIndex::NumberCodes(const Column& coded, uint32_t* ids) {
  // Where values seldom repeat, hashing a word costs less than remembering its entry.
  if (has_words_ && coded.dictionary->length > coded.length / 4)
    return NumberFlat(Decoded(coded), ids);
  if (dictionary_ != coded.dictionary) {
    dictionary_ = nullptr;
    ids_of_entries_ = Buffer(coded.dictionary->length * sizeof(uint32_t));
    std::fill_n(ids_of_entries_.as<uint32_t>(), coded.dictionary->length, kNoId);
    dictionary_ = coded.dictionary;
  }
  const uint32_t* const codes = coded.codes();
  uint32_t* const known = ids_of_entries_.as<uint32_t>();
  const auto look_up = [&, rows = coded.length] {
    for (size_t row = 0; row < rows; ++row) ids[row] = known[codes[row]];
  };
  look_up();
  if (simd::Max(ids, coded.length) != kNoId) return;

  Buffer listed((coded.length + 1) * sizeof(RowRef));
  size_t count = 0;
  for (size_t row = 0; row < coded.length; ++row) {
    // Without a branch, which could not be predicted.
    const uint32_t is_new = known[codes[row]] == kNoId ? 1 : 0;
    known[codes[row]] += is_new;
    listed.as<RowRef>()[count] = {0, codes[row]};
    count += is_new;
  }
  const std::span<const RowRef> unknown(listed.as<RowRef>(), count);
  NumberFlat(Gather(*dictionary_, unknown), ids);
  for (size_t i = 0; i < unknown.size(); ++i) known[unknown[i].row] = ids[i];
  look_up();
}

void ValueIndex::NumberFlat(const Column& flat, uint32_t* ids) {
  const size_t rows = flat.length;
  if (has_words_) {
    words_.AddAll(WordsOf(flat).as<uint64_t>(), rows, ids);
    for (size_t row = 0; row < rows; ++row) ++ids[row];
    return;
  }
  const size_t width = FamilyOf(type_) == Family::kBytes ? 0 : WidthOf(type_);
  const auto bytes_at = [&](size_t row) {
    return width == 0 ? flat.BytesAt(row) : flat.values.text().substr(row * width, width);
  };
  // A few are hashed ahead, so that their cache misses overlap.
  constexpr size_t kAhead = 32;
  uint64_t hashes[kAhead];
  for (size_t first = 0; first < rows; first += kAhead) {
    const size_t count = std::min(kAhead, rows - first);
    for (size_t i = 0; i < count; ++i)
      bytes_.Prefetch(hashes[i] = HashOfBytes(bytes_at(first + i)));
    for (size_t i = 0; i < count; ++i)
      ids[first + i] = 1 + bytes_.Add(bytes_at(first + i), hashes[i]);
  }
}

Column ValueIndex::ValuesOf(std::span<const uint32_t> ids) const {
  if (size() == 1) return NullColumn(type_, ids.size());
  if (!has_words_) {
    ColumnBuilder values(type_);
    for (const uint32_t id : ids)
      id == 0 ? values.AppendNull() : values.AppendBytes(bytes_[id - 1]);
    return std::move(values).Finish();
  }
  Buffer words(ids.size() * sizeof(uint64_t));
  for (size_t i = 0; i < ids.size(); ++i)
    words.as<uint64_t>()[i] = words_[std::max(ids[i], 1U) - 1];
  Bitmap unused(ids.size(), false);
  Column values = FamilyOf(type_) == Family::kFloat
                      ? NumberColumn<double>(type_, std::move(words), unused)
                      : NumberColumn<int64_t>(type_, std::move(words), unused);
  values.SetValidity(Bitmap::Where(ids.size(), [&](size_t i) { return ids[i] != 0; }));
  return values;
}

}  // namespace lakesift
