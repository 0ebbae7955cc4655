#include "column/gather.h"

#include "column/type_traits.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

bool HasOffsetsAndData(const DataType& type) { return IsString(type.id) || IsBinary(type.id); }

// Writes out the strings that `value_at` gives, each of which must be padded.
template <typename ValueAt>
void CopyStrings(Column& out, const ValueAt value_at) {
  const size_t length = out.length;
  Buffer offsets(sizeof(int32_t) * (length + 1));
  auto* ends = offsets.as<int32_t>();
  uint64_t total = 0;
  ends[0] = 0;
  for (size_t i = 0; i < length; ++i) {
    total += value_at(i).size();
    ends[i + 1] = static_cast<int32_t>(total);
  }
  Buffer data(CheckedOffset(total));
  WithCopyStep(total / std::max<size_t>(length, 1),
               [value_at, length, ends, target = data.data()](auto step) {
                 for (size_t i = 0; i < length; ++i) {
                   const std::string_view value = value_at(i);
                   CopyPadded<step>(target + ends[i], AsBytes(value).data(), value.size());
                 }
               });
  out.values = std::move(offsets);
  out.data = std::move(data);
}

// Writes out the fixed-width values that `address_of(row, width)` points to.
template <typename AddressOf>
void CopyFixed(Column& out, const AddressOf& address_of) {
  Buffer values(out.length * WidthOf(out.type));
  WithWidth(WidthOf(out.type),
            [address_of, length = out.length, target = values.data()](auto width) {
              for (size_t i = 0; i < length; ++i)
                std::memcpy(target + i * width, address_of(i, width), width);
            });
  out.values = std::move(values);
}

// When no entry is longer than one copy, there is no need to add up the lengths first.
template <size_t Longest>
void DecodeShortStrings(const Column& coded, Column& out) {
  Buffer offsets(sizeof(int32_t) * (coded.length + 1));
  Buffer data(Longest * coded.length);
  const uint32_t* const codes = coded.codes();
  const int32_t* const starts = coded.dictionary->offsets();
  const uint8_t* const text = coded.dictionary->data.data();
  uint8_t* const target = data.data();
  auto* const ends = offsets.as<int32_t>();
  size_t end = ends[0] = 0;
  for (size_t row = 0, rows = coded.length; row < rows; ++row) {
    const int32_t* const entry = starts + codes[row];
    const size_t size = entry[1] - entry[0];
    std::memcpy(target + end, text + entry[0], Longest);
    ends[row + 1] = static_cast<int32_t>(end += size);
  }
  data.Resize(end);
  out.values = std::move(offsets);
  out.data = std::move(data);
}

// Flags and codes often have entries of one length, which makes them values of a fixed width.
void DecodeEvenStrings(const Column& coded, int32_t size, Column& out) {
  const size_t rows = coded.length;
  Buffer offsets(sizeof(int32_t) * (rows + 1));
  Buffer data(size * rows);
  auto* const ends = offsets.as<int32_t>();
  for (size_t row = 0; row <= rows; ++row) ends[row] = static_cast<int32_t>(row) * size;
  WithWidth(size, [rows, codes = coded.codes(), text = coded.dictionary->data.data(),
                   target = data.data()](auto width) {
    for (size_t row = 0; row < rows; ++row)
      std::memcpy(target + row * width, text + codes[row] * width, width);
  });
  out.values = std::move(offsets);
  out.data = std::move(data);
}

// Returns false, having done nothing, unless the entries are few and short and no row is null.
bool DecodeFromSmallDictionary(const Column& coded, Column& out) {
  constexpr int32_t kMostShortBytes = 32;
  const Column& entries = *coded.dictionary;
  if (coded.null_count > 0 || entries.length > coded.length / 8 ||
      coded.length > INT32_MAX / kMostShortBytes)
    return false;
  int32_t longest = 0;
  for (size_t i = 0; i < entries.length; ++i)
    longest = std::max(longest, entries.offsets()[i + 1] - entries.offsets()[i]);
  if (longest > kMostShortBytes) return false;
  if (std::has_single_bit<uint32_t>(longest) && longest <= 16 &&
      entries.offsets()[entries.length] == longest * static_cast<int64_t>(entries.length)) {
    DecodeEvenStrings(coded, longest, out);
  } else if (longest <= 16) {
    DecodeShortStrings<16>(coded, out);
  } else {
    DecodeShortStrings<kMostShortBytes>(coded, out);
  }
  return true;
}

void DecodeStrings(const Column& coded, Column& out) {
  if (DecodeFromSmallDictionary(coded, out)) return;
  const auto entry = [codes = coded.codes(), ends = coded.dictionary->offsets(),
                      text = coded.dictionary->data.as<char>()](size_t row) {
    const size_t code = codes[row];
    return std::string_view(text + ends[code], ends[code + 1] - ends[code]);
  };
  if (coded.null_count == 0) return CopyStrings(out, entry);
  CopyStrings(out, [entry, valid = coded.validity.data()](size_t row) {
    const std::string_view value = entry(row);
    return std::string_view(value.data(), value.size() * static_cast<size_t>(GetBit(valid, row)));
  });
}

class Gatherer {
 public:
  Gatherer(std::span<const Column* const> sources, std::span<const RowRef> rows)
      : sources_(sources), rows_(rows) {
    for (const RowRef& row : rows) all_sources_ |= row.source;
  }

  Column Run(const DataType& type) const {
    if (type.id == TypeId::kSparseUnion) return GatherUnions(type);
    Column out{type, rows_.size()};
    if (MayHaveNulls()) out.SetValidity(ValidRows());
    if (out.null_count == out.length) return NullColumn(type, out.length);
    const Family family = FamilyOf(type);
    if (family == Family::kStruct) {
      for (size_t c = 0; c < type.children.size(); ++c)
        out.children.push_back(Child(type, c, rows_));
    } else if (family == Family::kList) {
      GatherLists(out);
    } else if (auto dictionary = SharedDictionary()) {
      GatherCodes(out);
      out.dictionary = std::move(dictionary);
    } else {
      GatherFlat(out);
    }
    return out;
  }

 private:
  // A flat source, laid out for a tight loop.
  struct Flat {
    explicit Flat(const Column& column) : codes(column.dictionary ? column.codes() : nullptr) {
      const Column& entries = column.dictionary ? *column.dictionary : column;
      values = entries.values.data();
      text = entries.data.as<char>();
    }

    size_t EntryOf(uint32_t row) const { return codes != nullptr ? codes[row] : row; }

    const uint32_t* codes;
    const uint8_t* values;
    const char* text;
  };

  bool MayHaveNulls() const {
    return all_sources_ == RowRef::kNull || std::ranges::any_of(sources_, [](const Column* source) {
             return source->null_count > 0;
           });
  }

  Bitmap ValidRows() const {
    if (!IsFromOne() || sources_[0]->validity.empty())
      return Bitmap::Where(rows_.size(), [&](size_t i) { return IsValid(i); });
    return Bitmap::Where(rows_.size(), [rows = rows_.data(), bits = sources_[0]->validity.data()](
                                           size_t i) { return GetBit(bits, rows[i].row); });
  }

  bool IsValid(size_t i) const {
    return rows_[i].source != RowRef::kNull && sources_[rows_[i].source]->IsValid(rows_[i].row);
  }

  // Keeping a dictionary keeps the order of its entries, which an ordered one must.
  std::shared_ptr<const Column> SharedDictionary() const {
    std::shared_ptr<const Column> shared;
    for (const Column* source : sources_) {
      if (source->null_count == source->length || (shared && source->dictionary == shared))
        continue;
      const Column* mine = source->dictionary.get();
      if (mine == nullptr) return nullptr;
      if (!shared) shared = source->dictionary;
      if (mine->length != shared->length || mine->values.text() != shared->values.text() ||
          mine->data.text() != shared->data.text())
        return nullptr;
    }
    return shared;
  }

  // Whether every row is one of the only source, whose buffers can then stay in registers.
  bool IsFromOne() const { return sources_.size() == 1 && all_sources_ == 0; }

  void GatherCodes(Column& out) const {
    Buffer codes(out.length * sizeof(uint32_t));
    if (IsFromOne()) {
      std::ranges::transform(rows_, codes.as<uint32_t>(),
                             [own = sources_[0]->codes()](RowRef row) { return own[row.row]; });
      out.values = std::move(codes);
      return;
    }
    for (size_t i = 0; i < out.length; ++i)
      codes.as<uint32_t>()[i] =
          out.IsValid(i) ? sources_[rows_[i].source]->codes()[rows_[i].row] : 0;
    out.values = std::move(codes);
  }

  Column Child(const DataType& type, size_t index, std::span<const RowRef> rows) const {
    std::vector<const Column*> children;
    for (const Column* source : sources_) children.push_back(&source->children[index]);
    return Gather(type.children[index].type, children, rows);
  }

  // Even a null keeps its tag.
  Column GatherUnions(const DataType& type) const {
    Buffer tags(rows_.size());
    for (size_t i = 0; i < rows_.size(); ++i) {
      const auto [source, row] = rows_[i];
      tags.data()[i] = source == RowRef::kNull ? 0 : sources_[source]->values.data()[row];
    }
    std::vector<Column> members;
    for (size_t m = 0; m < type.children.size(); ++m) members.push_back(Child(type, m, rows_));
    return UnionColumn(type, std::move(tags), std::move(members));
  }

  void GatherLists(Column& out) const {
    std::vector<RowRef> items;
    Buffer offsets;
    *offsets.Extend<int32_t>(1) = 0;
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (out.IsValid(i)) {
        const int32_t* bounds = sources_[rows_[i].source]->offsets() + rows_[i].row;
        for (int32_t item = bounds[0]; item < bounds[1]; ++item) {
          items.push_back({rows_[i].source, static_cast<uint32_t>(item)});
        }
      }
      *offsets.Extend<int32_t>(1) = CheckedOffset(items.size());
    }
    out.values = std::move(offsets);
    out.children.push_back(Child(out.type, 0, items));
  }

  void GatherFlat(Column& out) const {
    if (IsFromOne() && !sources_[0]->dictionary && out.type.id != TypeId::kBool)
      return CopyFromOne(*sources_[0], out);
    const Column null = NullColumn(out.type, 1);
    std::vector<Flat> flats;
    for (const Column* source : sources_) flats.emplace_back(*source);
    flats.emplace_back(null);
    if (out.null_count == 0)
      return CopyFlat(out, flats.data(), [rows = rows_.data()](size_t i) { return rows[i]; });
    CopyFlat(out, flats.data(),
             [rows = rows_.data(), valid = out.validity.data(),
              none = RowRef{static_cast<uint32_t>(sources_.size()), 0}](size_t i) {
               return GetBit(valid, i) ? rows[i] : none;
             });
  }

  void CopyFromOne(const Column& source, Column& out) const {
    const RowRef* const rows = rows_.data();
    if (!HasOffsetsAndData(out.type)) {
      return CopyFixed(out, [rows, values = source.values.data()](size_t i, auto width) {
        return values + rows[i].row * width;
      });
    }
    CopyStrings(out, [rows, ends = source.offsets(), text = source.data.as<char>()](size_t i) {
      const int32_t* const own = ends + rows[i].row;
      return std::string_view(text + own[0], own[1] - own[0]);
    });
  }

  template <typename RowAt>
  static void CopyFlat(Column& out, const Flat* flats, const RowAt row_at) {
    if (out.type.id == TypeId::kBool) {
      out.values = Bitmap::Where(out.length, [=](size_t i) {
                     const auto [source, row] = row_at(i);
                     return GetBit(flats[source].values, flats[source].EntryOf(row));
                   }).Freeze();
    } else if (HasOffsetsAndData(out.type)) {
      CopyStrings(out, [=](size_t i) {
        const auto [source, row] = row_at(i);
        const Flat& flat = flats[source];
        const int32_t* const ends =
            reinterpret_cast<const int32_t*>(flat.values) + flat.EntryOf(row);
        return std::string_view(flat.text + ends[0], ends[1] - ends[0]);
      });
    } else {
      CopyFixed(out, [=](size_t i, auto width) {
        const auto [source, row] = row_at(i);
        return flats[source].values + flats[source].EntryOf(row) * width;
      });
    }
  }

  std::span<const Column* const> sources_;
  std::span<const RowRef> rows_;
  uint32_t all_sources_ = 0;  // The bits of all the rows' sources.
};

}  // namespace

Column Decoded(const Column& column) {
  if (!column.dictionary) return column;
  Column out{column.type, column.length, column.null_count, column.validity};
  const uint32_t* codes = column.codes();
  const uint8_t* entries = column.dictionary->values.data();
  if (HasOffsetsAndData(out.type)) {
    DecodeStrings(column, out);
  } else if (out.type.id == TypeId::kBool) {
    out.values =
        Bitmap::Where(out.length, [=](size_t i) { return GetBit(entries, codes[i]); }).Freeze();
  } else {
    CopyFixed(out, [=](size_t i, auto width) { return entries + codes[i] * width; });
  }
  return out;
}

Column DecodedDeeply(Column column) {
  for (Column& child : column.children) child = DecodedDeeply(std::move(child));
  return Decoded(column);
}

Column Gather(const DataType& type, std::span<const Column* const> sources,
              std::span<const RowRef> rows) {
  return Gatherer(sources, rows).Run(type);
}

Column Gather(const Column& source, std::span<const RowRef> rows) {
  const Column* const only = &source;
  return Gather(source.type, {&only, 1}, rows);
}

Column Concatenated(std::span<const Column> parts) {
  if (parts.size() == 1) return parts[0];
  std::vector<const Column*> sources;
  std::vector<RowRef> rows;
  for (const Column& part : parts) {
    for (uint32_t row = 0; row < part.length; ++row)
      rows.push_back({static_cast<uint32_t>(sources.size()), row});
    sources.push_back(&part);
  }
  return Gather(parts[0].type, sources, rows);
}

Column Filtered(const Column& column, const Selection& rows) {
  if (rows.count() == column.length) return column;
  const size_t width = column.dictionary                 ? sizeof(uint32_t)
                       : IsNested(FamilyOf(column.type)) ? 0
                                                         : WidthOf(column.type);
  if (width > 0 && !rows.all() && !rows.sparse()) {
    Buffer values(rows.count() * width);
    simd::Compress(column.values.data(), width, rows.size(), rows.mask().words(), values.data());
    Column out{.type = column.type,
               .length = rows.count(),
               .values = std::move(values),
               .dictionary = column.dictionary};
    if (column.null_count > 0)
      out.SetValidity(column.ValidRows().Slice(0, rows.size()).Gather(rows.mask()));
    return out;
  }
  std::vector<RowRef> refs;
  refs.reserve(rows.count());
  rows.ForEachOffset([&](size_t row) { refs.push_back({0, static_cast<uint32_t>(row)}); });
  return Gather(column, refs);
}

Column FieldOf(Column column, std::span<const size_t> path) {
  for (const size_t index : path) {
    Column field = std::move(column.children[index]);
    if (column.null_count > 0) {
      std::vector<RowRef> rows(column.length);
      for (uint32_t row = 0; row < rows.size(); ++row)
        rows[row] = {column.IsValid(row) ? 0 : RowRef::kNull, row};
      field = Gather(field, rows);
    }
    column = std::move(field);
  }
  return column;
}

Column Repeated(const Column& single, size_t length) {
  if (single.null_count > 0) return NullColumn(single.type, length);
  if (IsNested(FamilyOf(single.type))) return Gather(single, std::vector<RowRef>(length));
  Buffer codes(length * sizeof(uint32_t));
  std::memset(codes.data(), 0, codes.size());
  Column out{single.type, length};
  out.values = std::move(codes);
  out.dictionary = std::make_shared<const Column>(Decoded(single));
  return out;
}

}  // namespace lakesift
