#include "query/order/sort_key.h"

#include <cmath>

#include "base/lead.h"
#include "column/gather.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// The first byte of a key.
enum class Group : uint8_t { kValue, kNan, kNull };

char GroupByte(const SortKey& key, Group group) {
  return static_cast<char>(key.nulls_first ? 2 - static_cast<int>(group) : static_cast<int>(group));
}

// Bits that order as the float does. Adding zero makes the two zeros one.
uint64_t OrderedBits(double value) {
  const auto bits = std::bit_cast<uint64_t>(value + 0.0);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

double FromOrderedBits(uint64_t bits) {
  return std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits);
}

size_t WholeWidth(const DataType& type) { return std::max<size_t>(WidthOf(type), 1); }

// Zero bytes are escaped, so that two of them can end the value.
void AppendBytes(std::string_view bytes, std::string& out) {
  for (size_t zero = bytes.find('\0'); zero != std::string_view::npos; zero = bytes.find('\0')) {
    out.append(bytes.substr(0, zero + 1)).push_back('\1');
    bytes.remove_prefix(zero + 1);
  }
  out.append(bytes).append(2, '\0');
}

void AppendNumber(const DataType& type, const Scalar& value, std::string& out) {
  const auto* real = std::get_if<double>(&value);
  auto bytes =
      (real != nullptr ? Int256(OrderedBits(*real)) : std::get<Int256>(value)).ToLittleEndian();
  const size_t width = real != nullptr ? sizeof(double) : WholeWidth(type);
  if (real == nullptr && !IsUnsigned(type.id)) bytes[width - 1] ^= 0x80;
  for (size_t i = width; i-- > 0;) out += static_cast<char>(bytes[i]);
}

// `append` writes the value in ascending order.
template <typename Append>
void AppendValue(const SortKey& key, std::string& out, const Append& append) {
  out += GroupByte(key, Group::kValue);
  const size_t start = out.size();
  append();
  for (size_t i = start; key.descending && i < out.size(); ++i) out[i] = static_cast<char>(~out[i]);
}

Scalar DecodeValue(const SortKey& key, std::string_view encoded) {
  const auto byte_at = [&](size_t i) {
    return static_cast<uint8_t>(key.descending ? ~encoded[i] : encoded[i]);
  };
  const Family family = FamilyOf(key.type);
  if (family == Family::kBytes) {
    std::string bytes;
    for (size_t i = 0; byte_at(i) != 0 || byte_at(i + 1) != 0; i += byte_at(i) == 0 ? 2 : 1)
      bytes += static_cast<char>(byte_at(i));
    return bytes;
  }
  const size_t width = family == Family::kFloat ? sizeof(double) : WholeWidth(key.type);
  std::array<uint8_t, 32> bytes{};
  for (size_t i = 0; i < width; ++i) bytes[width - 1 - i] = byte_at(i);
  if (family == Family::kFloat) return FromOrderedBits(Load<uint64_t>(bytes.data()));
  if (!IsUnsigned(key.type.id)) bytes[width - 1] ^= 0x80;
  return Int256::FromLittleEndian({bytes.data(), width}, !IsUnsigned(key.type.id));
}

uint64_t RankOfSigned(Int128 value) {
  return static_cast<uint64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX)) ^ kSignBit;
}

// Calls `use` with the function that ranks a row of whole numbers, which are `width` bytes each.
template <typename Use>
auto WithWholeRanks(const Column& column, size_t width, const Use& use) {
  const uint8_t* const values = column.values.data();
  const uint64_t sign = IsUnsigned(column.type.id) ? 0 : kSignBit;
  if (width == 8) return use([=](size_t i) { return Load<uint64_t>(values + 8 * i) ^ sign; });
  if (width == 4 && sign != 0)
    return use([=](size_t i) { return RankOfSigned(Load<int32_t>(values + 4 * i)); });
  if (width == 16)
    return use([=](size_t i) { return RankOfSigned(Load<Int128>(values + 16 * i)); });
  return use([&](size_t i) {
    return RankOfSigned(std::clamp<Int256>(WholeAt(column, i), INT64_MIN, INT64_MAX).ToInt128());
  });
}

// In ascending order; the ranks of nulls and NaN are set afterwards.
void RankValues(const Column& column, uint64_t* ranks) {
  const auto fill = [ranks, count = column.length](const auto& rank_at) {
    for (size_t i = 0; i < count; ++i) ranks[i] = rank_at(i);
  };
  const Family family = FamilyOf(column.type);
  if (family == Family::kBytes) {
    fill([&](size_t i) { return LeadOf(column.BytesAt(i)); });
  } else if (family == Family::kFloat) {
    fill([&](size_t i) { return OrderedBits(FloatAt(column, i)); });
  } else {
    WithWholeRanks(column, WidthOf(column.type), fill);
  }
}

bool IsNanAt(const Column& column, size_t row) {
  return FamilyOf(column.type) == Family::kFloat && std::isnan(FloatAt(column, row));
}

constexpr size_t kBytesPerDigit = 7;

// Seven of the bytes, and then how many there are from these on. It is never 0, nor all ones.
uint64_t DigitOfBytes(std::string_view bytes, size_t depth) {
  bytes.remove_prefix(depth * kBytesPerDigit);
  const size_t size = std::min(bytes.size(), kBytesPerDigit + 1);
  return LeadOf(bytes.substr(0, kBytesPerDigit)) | (size + 1);
}

bool IsExtreme(uint64_t digit) { return digit == 0 || digit == UINT64_MAX; }

}  // namespace

Digits::Digits(const SortKey& key)
    : key_(key), family_(FamilyOf(key.type)), width_(WidthOf(key.type)) {}

uint64_t Digits::RankAt(const Column& values, size_t row) const {
  return WithWholeRanks(values, width_, [row](const auto& rank_at) { return rank_at(row); });
}

// A number's first digit is its rank. Nulls, NaN and very wide values share the extreme ranks, and
// are told apart by their encoded keys.
uint64_t Digits::At(const Column& column, size_t row, size_t depth) const {
  if (depth > 0 && family_ != Family::kBytes) {
    std::string encoded;
    AppendKey(key_, column, row, encoded);
    const size_t size = encoded.size();
    return DigitOfBytes({encoded.append(sizeof(uint64_t), '\0').data(), size}, depth - 1);
  }
  const uint64_t of_null = key_.nulls_first ? 0 : UINT64_MAX;
  if (!column.IsValid(row)) return of_null;
  const Column& values = column.dictionary ? *column.dictionary : column;
  if (column.dictionary) row = column.codes()[row];
  uint64_t digit = 0;
  if (family_ == Family::kFloat) {
    const double value = FloatAt(values, row);
    if (std::isnan(value)) return of_null;
    digit = OrderedBits(value);
  } else {
    digit =
        family_ == Family::kBytes ? DigitOfBytes(values.BytesAt(row), depth) : RankAt(values, row);
  }
  return key_.descending ? ~digit : digit;
}

bool Digits::HasAnotherAfter(uint64_t digit, size_t depth) const {
  if (family_ != Family::kBytes && depth == 0) return IsExtreme(digit);
  if (family_ == Family::kBytes && key_.descending) digit = ~digit;
  return (digit & 0xFF) == kBytesPerDigit + 2;
}

void AppendKey(const SortKey& key, const Column& column, size_t row, std::string& out) {
  if (!column.IsValid(row) || IsNanAt(column, row)) {
    out += GroupByte(key, column.IsValid(row) ? Group::kNan : Group::kNull);
  } else if (FamilyOf(key.type) == Family::kBytes) {
    AppendValue(key, out, [&] {
      AppendBytes(
          column.dictionary ? column.dictionary->BytesAt(column.codes()[row]) : column.BytesAt(row),
          out);
    });
  } else {
    AppendValue(key, out, [&] { AppendNumber(key.type, ScalarAt(column, row), out); });
  }
}

std::string BestKey(const SortKey& key, const Bounds& bounds) {
  const bool may_have_nan = bounds.may_have_nan && FamilyOf(key.type) == Family::kFloat;
  if (key.nulls_first && (bounds.may_have_null || may_have_nan))
    return {GroupByte(key, bounds.may_have_null ? Group::kNull : Group::kNan)};
  if (!bounds.may_have_value) return {GroupByte(key, may_have_nan ? Group::kNan : Group::kNull)};
  const std::optional<Scalar>& best = key.descending ? bounds.most : bounds.least;
  std::string out;
  AppendValue(key, out, [&] {
    if (!best) return;
    const auto* bytes = std::get_if<std::string>(&*best);
    bytes != nullptr ? AppendBytes(*bytes, out) : AppendNumber(key.type, *best, out);
  });
  return out;
}

void AppendRanks(const SortKey& key, const Column& column, Buffer& out) {
  const Column flat = Decoded(column);
  auto* ranks = out.Extend<uint64_t>(flat.length);
  if (flat.null_count < flat.length) RankValues(flat, ranks);
  for (size_t i = 0; key.descending && i < flat.length; ++i) ranks[i] = ~ranks[i];
  if (flat.null_count == 0 && FamilyOf(flat.type) != Family::kFloat) return;
  for (size_t i = 0; i < flat.length; ++i) {
    if (!flat.IsValid(i) || IsNanAt(flat, i)) ranks[i] = key.nulls_first ? 0 : UINT64_MAX;
  }
}

PredicatePtr SortsBefore(const SortKey& key, std::string_view encoded, bool or_equal) {
  const TermPtr column = key.AsTerm();
  const auto test = [&](ValueTestPtr values, bool negated = false) {
    return MakeLeaf({.kind = Predicate::Kind::kTest,
                     .negated = negated,
                     .left = column,
                     .test = std::move(values)});
  };
  const bool is_float = FamilyOf(key.type) == Family::kFloat;
  const auto all_of = [&](Group group) {
    if (group == Group::kNan) return is_float ? test(NanTest()) : Constant(false);
    if (group == Group::kValue && is_float) return test(NanTest(), true);
    return MakeLeaf(
        {.kind = Predicate::Kind::kIsNull, .negated = group == Group::kValue, .left = column});
  };

  std::vector<PredicatePtr> parts;
  for (const Group group : {Group::kValue, Group::kNan, Group::kNull}) {
    const char byte = GroupByte(key, group);
    if (byte == encoded[0] && group == Group::kValue) {
      const CompareOp op = or_equal ? CompareOp::kLessEqual : CompareOp::kLess;
      parts.push_back(test(ComparisonTest(key.type, key.descending ? Mirrored(op) : op,
                                          {DecodeValue(key, encoded.substr(1))})));
    } else if (byte < encoded[0] || (byte == encoded[0] && or_equal)) {
      parts.push_back(all_of(group));
    }
  }
  return AnyOf(parts);
}

}  // namespace lakesift
