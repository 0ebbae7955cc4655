#include "column/layout.h"

#include "base/fail.h"
#include "column/calendar.h"
#include "column/coding.h"
#include "column/gather.h"
#include "column/generate.h"
#include "column/interval.h"
#include "column/scalar.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

Column Convert(const Column& column, const DataType& type);

Bytes WideOffsets(const Column& column) {
  return Generate<int64_t>(column.length + 1,
                           [ends = column.offsets()](size_t i) { return ends[i]; });
}

// Arrow's 16-byte view: the length, then the value itself if it fits, else its first four bytes,
// its buffer (always 0 here) and its offset.
struct View {
  uint64_t head;
  uint64_t tail;
};

View ViewOf(const int32_t* ends, const uint8_t* text, size_t row) {
  const auto start = static_cast<uint64_t>(ends[row]);
  const uint64_t size = ends[row + 1] - start;
  // Masks instead of branches, because lengths are unpredictable.
  const uint64_t kept = std::min<uint64_t>(size, 12);
  const UInt128 bytes = Load<UInt128>(text + start) & ((UInt128{1} << (8 * kept)) - 1);
  const uint64_t is_long = 0 - static_cast<uint64_t>(size > 12);
  return {size | static_cast<uint64_t>(bytes) << 32,
          (start << 32 & is_long) | (static_cast<uint64_t>(bytes >> 32) & ~is_long)};
}

Bytes ViewsOf(const Column& flat) {
  return Generate<View>(flat.length, [ends = flat.offsets(), text = flat.data.data()](size_t row) {
    return ViewOf(ends, text, row);
  });
}

Column ToViews(const Column& column, const DataType& type) {
  // A few rows should not keep a large dictionary alive.
  const bool share_dictionary = column.dictionary && column.dictionary->length <= column.length;
  const Column flat = share_dictionary ? *column.dictionary : Decoded(column);
  if (IsString(type.id)) CheckUtf8(flat);
  Column out{type, column.length, column.null_count, column.validity, ViewsOf(flat), flat.data};
  if (share_dictionary) {
    out.values =
        Generate<View>(column.length, [views = out.values.as<View>(), codes = column.codes()](
                                          size_t row) { return views[codes[row]]; });
  }
  return out;
}

Column ToDictionary(const Column& column, const DataType& type) {
  const Int256 most_entries = RangeOf({type.index}).most + 1;
  const auto fits = [&](const Column& coded) {
    return Int256(coded.dictionary->length) <= most_entries;
  };
  Column out = column.dictionary && fits(column) ? column : Coded(Decoded(column));
  if (!fits(out))
    throw BatchTooLarge(ErrorKind::kUnsupported,
                        "one row has too many values for " + type.ToString());
  out.type = type;
  out.dictionary = std::make_shared<const Column>(Convert(*out.dictionary, type.children[0].type));
  const auto code_at = [codes = out.codes()](size_t row) { return codes[row]; };
  const size_t width = TraitsOf(type.index).width;
  if (width == 1) out.values = Generate<uint8_t>(out.length, code_at);
  if (width == 2) out.values = Generate<uint16_t>(out.length, code_at);
  if (width == 8) out.values = Generate<uint64_t>(out.length, code_at);
  return out;
}

// For a field of a struct or an item of a fixed list, which has a row even where its parent is
// null. Arrow wants a required one to have a value there too.
Column ConvertChild(Column column, const Field& field, const Bitmap& has_parent) {
  if (field.nullable || column.null_count == 0 || field.type.id == TypeId::kNull)
    return Convert(column, field.type);
  Bitmap has_both = column.ValidRows();
  has_both &= has_parent;
  if (has_both.Count() < has_parent.Count()) return WithLayout(column, field);
  // A dictionary needs an entry for those rows. Other types are checked only where they are valid.
  if (field.type.id != TypeId::kDictionary) column = Convert(column, field.type);
  column.validity = {};
  column.null_count = 0;
  return field.type.id == TypeId::kDictionary ? Convert(column, field.type) : column;
}

// The items of a fixed list, where a null list takes up as many as any other.
Column FixedListItems(const Column& lists, int32_t size) {
  const int32_t* ends = lists.offsets();
  for (size_t row = 0; row < lists.length; ++row) {
    if (lists.IsValid(row) && ends[row + 1] - ends[row] != size) {
      FailBadData("a list has {} items, but its type says {}", ends[row + 1] - ends[row], size);
    }
  }
  if (lists.null_count == 0) return lists.children[0];
  std::vector<RowRef> refs;
  refs.reserve(CheckedOffset(lists.length * size));
  for (size_t row = 0; row < lists.length; ++row) {
    for (int32_t i = 0; i < size; ++i) {
      refs.push_back(
          {lists.IsValid(row) ? 0 : RowRef::kNull, static_cast<uint32_t>(ends[row] + i)});
    }
  }
  return Gather(lists.children[0], refs);
}

Column ConvertList(const Column& lists, const DataType& type) {
  Column out{type, lists.length, lists.null_count, lists.validity};
  const Field& item = type.children[0];
  if (type.id == TypeId::kFixedList) {
    Column items = FixedListItems(lists, type.size);
    const bool needs_values = !item.nullable && lists.null_count > 0;
    out.children.push_back(
        needs_values
            ? ConvertChild(items, item,
                           Bitmap::Where(items.length,
                                         [&](size_t i) { return lists.IsValid(i / type.size); }))
            : Convert(items, item.type));
    return out;
  }
  const bool wide = type.id == TypeId::kLargeList || type.id == TypeId::kLargeListView;
  out.values = wide ? WideOffsets(lists) : lists.values;
  const auto size_at = [ends = lists.offsets()](size_t row) { return ends[row + 1] - ends[row]; };
  if (type.id == TypeId::kListView) out.data = Generate<int32_t>(lists.length, size_at);
  if (type.id == TypeId::kLargeListView) out.data = Generate<int64_t>(lists.length, size_at);
  out.children.push_back(WithLayout(lists.children[0], item));
  return out;
}

Column ConvertStruct(const Column& column, const DataType& type) {
  Column out{type, column.length, column.null_count, column.validity};
  for (size_t i = 0; i < type.children.size(); ++i) {
    const Field& field = type.children[i];
    out.children.push_back(column.null_count > 0 && !field.nullable
                               ? ConvertChild(column.children[i], field, column.ValidRows())
                               : WithLayout(column.children[i], field));
  }
  return out;
}

Column ConvertUnion(Column column, const DataType& type) {
  column.type = type;
  for (size_t i = 0; i < type.children.size(); ++i)
    column.children[i] = Convert(column.children[i], type.children[i].type);
  return column;
}

// Says yes quickly for most decimals that fit their precision, and never for one that does not.
bool SurelyFitPrecision(const Column& decimals) {
  if (decimals.type.id != TypeId::kDecimal128) return false;
  const auto most = static_cast<UInt128>(RangeOf(decimals.type).most.ToInt128());
  const Bitmap fits = Bitmap::Filled(decimals.length, [&](uint64_t* mask) {
    simd::MarkWideInRange(decimals.values.data(), decimals.length, -most, 2 * most, mask);
  });
  return fits.Count() == decimals.length;
}

Column CheckedDecimals(const Column& column) {
  Column decimals = Decoded(column);
  const bool dictionary_is_shorter = column.dictionary && column.dictionary->length < column.length;
  if (dictionary_is_shorter && SurelyFitPrecision(*column.dictionary)) return decimals;
  if (SurelyFitPrecision(decimals)) return decimals;
  const WholeRange range = RangeOf(decimals.type);
  for (size_t row = 0; row < decimals.length; ++row) {
    if (!decimals.IsValid(row)) continue;
    if (const Int256 value = WholeAt(decimals, row); value < range.least || value > range.most)
      FailBadData("a value has more digits than {} allows", decimals.type.ToString());
  }
  return decimals;
}

void CheckTimesOfDay(const Column& times) {
  const uint64_t last = kNanosPerDay / NanosPerTick(times.type) - 1;
  Bitmap outside = Bitmap::Filled(times.length, [&](uint64_t* mask) {
    simd::MarkInRange(times.values.data(), WidthOf(times.type), times.length, 0, last, mask);
  });
  outside.Flip();
  outside &= times.ValidRows();
  if (outside.Count() > 0) FailBadData("a value of {} is not a time of day", times.type.ToString());
}

bool HasShortAsciiDictionary(const Column& strings) {
  return strings.dictionary && strings.dictionary->length < strings.length &&
         IsAscii(strings.dictionary->data.text());
}

Column Convert(const Column& column, const DataType& type) {
  if (type.id == TypeId::kDictionary) return ToDictionary(column, type);
  if (type.id == TypeId::kStringView || type.id == TypeId::kBinaryView)
    return ToViews(column, type);
  if (type.id == TypeId::kStruct) return ConvertStruct(column, type);
  if (type.id == TypeId::kInterval) return PackedIntervals(column);
  if (type.id == TypeId::kSparseUnion) return ConvertUnion(column, type);
  if (FamilyOf(type) == Family::kList) return ConvertList(column, type);
  Column out = IsDecimal(type.id) ? CheckedDecimals(column) : Decoded(column);
  if (IsString(type.id) && !HasShortAsciiDictionary(column)) CheckUtf8(out);
  if (FamilyOf(type) == Family::kTime) CheckTimesOfDay(out);
  if (type.id == TypeId::kLargeString || type.id == TypeId::kLargeBinary)
    out.values = WideOffsets(out);
  out.type = type;
  return out;
}

}  // namespace

Column WithLayout(const Column& column, const Field& field) {
  if (!field.nullable && column.null_count > 0 && field.type.id != TypeId::kNull) {
    FailBadData("'{}' holds a null, but the schema says that it has none", field.name);
  }
  return Convert(column, field.type);
}

}  // namespace lakesift
