// From the buffers of a record batch, which cannot be trusted, to columns.

#include <algorithm>

#include "base/fail.h"
#include "base/memory_budget.h"
#include "column/gather.h"
#include "column/interval.h"
#include "column/row_ranges.h"
#include "column/scalar.h"
#include "column/type_traits.h"
#include "format/arrow/batch.h"

namespace lakesift::arrow {
namespace {

using Tag = ArrowTypeTag;

// Little-endian. A negative one is too large for anything.
uint64_t NumberAt(const Bytes& numbers, size_t width, size_t index) {
  return Load<uint64_t>(numbers.data() + index * width) & LowBits(8 * width);
}

// `row_at` gives a row of `source`, or UINT64_MAX for a null.
template <typename RowAt>
Column Picked(const Column& source, size_t length, const RowAt& row_at) {
  Buffer memory(length * sizeof(RowRef));
  const std::span<RowRef> refs(memory.as<RowRef>(), length);
  for (size_t i = 0; i < length; ++i) {
    const uint64_t row = row_at(i);
    if (row != UINT64_MAX && row >= source.length) FailBadData("an index is out of range");
    refs[i] = row == UINT64_MAX ? RowRef{RowRef::kNull} : RowRef{0, static_cast<uint32_t>(row)};
  }
  const Column* const sources[] = {&source};
  return Gather(source.type, sources, refs);
}

// One field of one batch.
class FieldDecoder {
 public:
  FieldDecoder(const StoredField& field, Place place, const DecodeSource& source, bool as_values)
      : field_(field), source_(source), place_(place), next_(place) {
    next_.Enter(field, source.batch, as_values);
    length_ = source.batch.nodes[place.node].length;
    out_ = {PlainType(field.type), length_};
    const bool is_coded = field.dictionary_id && !as_values;
    const bool has_validity = is_coded || (next_.buffer > place.buffer && field.tag != Tag::kUnion);
    if (has_validity && source.batch.nodes[place.node].nulls > 0) out_.SetValidity(Bits(0));
  }

  Column Values() {
    switch (field_.tag) {
      case Tag::kNull: return NullColumn(out_.type, length_);
      case Tag::kUnion: return Unions();
      case Tag::kRunEnds: return Runs();
      case Tag::kInterval: return Intervals();
      case Tag::kBool: out_.values = Bits(1).Freeze(); break;
      case Tag::kBinaryView:
      case Tag::kUtf8View: ReadViews(); break;
      case Tag::kStruct:
        for (const StoredField& child : field_.children)
          out_.children.push_back(DecodedDeeply(Child(child, length_)));
        break;
      default:
        if (FamilyOf(out_.type) == Family::kList) {
          ReadLists();
        } else if (out_.type.id == TypeId::kString || out_.type.id == TypeId::kBinary) {
          ReadStrings();
        } else {
          out_.values = Numbers(1, length_, field_.width);
        }
    }
    return std::move(out_);
  }

  Column Codes() {
    const size_t width = TraitsOf(field_.index).width;
    const Bytes stored = Numbers(1, length_, width);
    if (out_.null_count == length_) return NullColumn(out_.type, length_);
    const Dictionary& dictionary = source_.dictionary(field_.dictionary_id.value_or(0));
    if (dictionary.entries.type != out_.type) FailBadData("a dictionary has two types");
    const auto code_at = [&](size_t row) {
      const uint64_t code = NumberAt(stored, width, row);
      if (code >= dictionary.entries.length) FailBadData("a dictionary code is out of range");
      return code;
    };
    if (!dictionary.codable) {
      return Picked(dictionary.entries, length_,
                    [&](size_t row) { return out_.IsValid(row) ? code_at(row) : UINT64_MAX; });
    }
    Buffer codes(length_ * sizeof(uint32_t));
    for (size_t row = 0; row < length_; ++row)
      codes.as<uint32_t>()[row] = out_.IsValid(row) ? code_at(row) : 0;
    out_.values = std::move(codes);
    out_.dictionary = dictionary.codable;
    return std::move(out_);
  }

 private:
  Bytes Numbers(size_t buffer, uint64_t count, size_t width) const {
    const Bytes bytes = source_.buffer(place_.buffer + buffer);
    if (bytes.size() < count * width) FailBadData("a buffer is too short for its values");
    return bytes.Slice(0, count * width);
  }

  Bitmap Bits(size_t buffer) const {
    return Bitmap::CopyOf(Numbers(buffer, CeilDiv(length_, 8), 1).data(), 0, length_);
  }

  // The next child, cut to `length` if that is given.
  Column Child(const StoredField& child, std::optional<size_t> length = std::nullopt) {
    Column column = Decode(child, next_, source_);
    next_.Skip(child, source_.batch);
    if (length > column.length) FailBadData("a field has fewer values than its parent");
    if (length && *length < column.length) column.Truncate(*length);
    return column;
  }

  // Sets the offsets from the range of each valid row, which must lie within `size`. Returns
  // whether those follow each other from 0, so that nothing has to be moved.
  template <typename RangeAt>
  bool SetOffsets(uint64_t size, const RangeAt& range_at) {
    Buffer offsets((length_ + 1) * sizeof(int32_t));
    auto* const ends = offsets.as<int32_t>();
    bool is_in_place = true;
    uint64_t end = 0;
    ends[0] = 0;
    for (size_t row = 0; row < length_; ++row) {
      if (out_.IsValid(row)) {
        const RowRange range = range_at(row);
        if (range.begin > range.end || range.end > size) FailBadData("an offset is out of range");
        is_in_place &= range.begin == end || range.empty();
        end += range.size();
      }
      ends[row + 1] = static_cast<int32_t>(end);
    }
    if (end > INT32_MAX)
      Fail(ErrorKind::kUnsupported,
           "a column of one record batch has more than 2 GB or 2^31 items");
    out_.values = std::move(offsets);
    return is_in_place;
  }

  template <typename BytesAt>
  void CopyStrings(const BytesAt& bytes_at) {
    const int32_t* const ends = out_.offsets();
    Buffer data(ends[length_]);
    for (size_t row = 0; row < length_; ++row) {
      if (const size_t size = ends[row + 1] - ends[row])
        CopyPadded(data.data() + ends[row], bytes_at(row), size);
    }
    out_.data = std::move(data);
  }

  void ReadStrings() {
    const size_t width = field_.width;
    const Bytes offsets = Numbers(1, length_ == 0 ? 0 : length_ + 1, width);
    const Bytes data = source_.buffer(place_.buffer + 2);
    if (SetOffsets(data.size(), [&](size_t row) {
          return RowRange{NumberAt(offsets, width, row), NumberAt(offsets, width, row + 1)};
        })) {
      out_.data = data.Slice(0, out_.offsets()[length_]);
    } else {
      CopyStrings([&](size_t row) { return data.data() + NumberAt(offsets, width, row); });
    }
  }

  void ReadViews() {
    constexpr uint64_t kMostInline = 12;
    const Bytes views = Numbers(1, length_, 16);
    std::vector<Bytes> data;
    for (size_t i = place_.buffer + 2; i < next_.buffer; ++i) data.push_back(source_.buffer(i));
    const auto word = [&](size_t row, size_t i) { return NumberAt(views, 4, 4 * row + i); };
    SetOffsets(UINT32_MAX, [&](size_t row) {
      const uint64_t size = word(row, 0);
      if (size > kMostInline &&
          (word(row, 2) >= data.size() || word(row, 3) + size > data[word(row, 2)].size()))
        FailBadData("a view is out of range");
      return RowRange{0, size};
    });
    CopyStrings([&](size_t row) {
      return word(row, 0) <= kMostInline ? views.data() + 16 * row + 4
                                         : data[word(row, 2)].data() + word(row, 3);
    });
  }

  void ReadLists() {
    const size_t width = field_.width;
    const bool is_fixed = field_.tag == Tag::kFixedSizeList;
    const bool is_view = field_.tag == Tag::kListView || field_.tag == Tag::kLargeListView;
    const Bytes offsets =
        is_fixed || length_ == 0 ? Bytes() : Numbers(1, length_ + (is_view ? 0 : 1), width);
    const Bytes sizes = is_view ? Numbers(2, length_, width) : Bytes();
    const auto range_at = [&](size_t row) {
      if (is_fixed) return RowRange{row * field_.type.size, (row + 1) * field_.type.size};
      const uint64_t first = NumberAt(offsets, width, row);
      return RowRange{
          first, is_view ? first + NumberAt(sizes, width, row) : NumberAt(offsets, width, row + 1)};
    };
    Column items = DecodedDeeply(Child(field_.children[0]));
    const bool is_in_place = SetOffsets(items.length, range_at);
    const int32_t* const ends = out_.offsets();
    if (!is_in_place || items.length != static_cast<size_t>(ends[length_])) {
      size_t row = 0;
      items = Picked(items, ends[length_], [&](size_t item) {
        while (item >= static_cast<size_t>(ends[row + 1])) ++row;
        return range_at(row).begin + item - ends[row];
      });
    }
    out_.children.push_back(std::move(items));
  }

  Column Unions() {
    const size_t first = source_.batch.unions_have_validity ? 1 : 0;
    const Bytes codes = Numbers(first, length_, 1);
    const Bytes offsets = field_.is_dense ? Numbers(first + 1, length_, 4) : Bytes();
    Buffer tags(length_);
    for (size_t row = 0; row < length_; ++row) {
      const size_t member = field_.type_codes.find(codes.text()[row]);
      if (member == std::string::npos) FailBadData("a union has a value of none of its types");
      tags.data()[row] = member;
    }
    std::vector<Column> members;
    for (const StoredField& child : field_.children) {
      members.push_back(DecodedDeeply(Picked(Child(child), length_, [&](size_t row) -> uint64_t {
        if (tags.data()[row] != members.size()) return UINT64_MAX;
        return field_.is_dense ? NumberAt(offsets, 4, row) : row;
      })));
    }
    return UnionColumn(out_.type, std::move(tags), std::move(members));
  }

  Column Runs() {
    const Column ends = Decoded(Child(field_.children[0]));
    size_t run = 0;
    return Picked(Child(field_.children[1]), length_, [&](size_t row) {
      while (run < ends.length && NumberAt(ends.values, WidthOf(ends.type), run) <= row) ++run;
      return run;
    });
  }

  Column Intervals() const {
    const Bytes stored = Numbers(1, length_, field_.width);
    return IntervalColumn(out_.ValidRows(), [&](size_t row) {
      const uint8_t* const bytes = stored.data() + row * field_.width;
      if (field_.width == 4) return IntervalValue{Load<int32_t>(bytes)};
      if (field_.width == 16) return Load<IntervalValue>(bytes);
      return IntervalValue{0, Load<int32_t>(bytes), int64_t{Load<int32_t>(bytes + 4)} * 1'000'000};
    });
  }

  const StoredField& field_;
  const DecodeSource& source_;
  const Place place_;
  Place next_;
  size_t length_;
  Column out_;
};

}  // namespace

Column Decode(const StoredField& field, Place place, const DecodeSource& source, bool as_values) {
  FieldDecoder decoder(field, place, source, as_values);
  return field.dictionary_id && !as_values ? decoder.Codes() : decoder.Values();
}

}  // namespace lakesift::arrow
