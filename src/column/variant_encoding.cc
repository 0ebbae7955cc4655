#include "column/variant_encoding.h"

#include <cmath>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

constexpr const char* kSubject = "a Variant";
constexpr size_t kMostDepth = 500;

uint64_t NumberAt(std::string_view numbers, size_t width, size_t index) {
  uint64_t number = 0;
  std::memcpy(&number, numbers.data() + index * width, width);
  return number;
}

uint64_t ReadNumber(ByteReader& in, size_t width) {
  return NumberAt(AsText(in.Take(width)), width, 0);
}

// The type of a primitive that is stored as a whole number, by its id. Decimals lack their scale.
std::optional<DataType> WholeType(int id) {
  const auto timestamp = [](TimeUnit unit, bool is_instant) {
    return DataType{.id = TypeId::kTimestamp, .unit = unit, .timezone = is_instant ? "UTC" : ""};
  };
  switch (id) {
    case 3: return DataType{TypeId::kInt8};
    case 4: return DataType{TypeId::kInt16};
    case 5: return DataType{TypeId::kInt32};
    case 6: return DataType{TypeId::kInt64};
    case 8: return DataType{TypeId::kDecimal32};
    case 9: return DataType{TypeId::kDecimal64};
    case 10: return DataType{TypeId::kDecimal128};
    case 11: return DataType{TypeId::kDate32};
    case 12:
    case 13: return timestamp(TimeUnit::kMicro, id == 12);
    case 17: return DataType{TypeId::kTime64, TimeUnit::kMicro};
    case 18:
    case 19: return timestamp(TimeUnit::kNano, id == 18);
    default: return std::nullopt;
  }
}

// These return whether JSON needs quotes around the text.

bool AppendWhole(DataType type, ByteReader& in, std::string& out) {
  if (IsDecimal(type.id)) type.scale = in.Read<uint8_t>();
  if (type.scale > 38) FailBadData("a Variant has a decimal of scale {}", type.scale);
  const size_t width = WidthOf(type);
  UInt128 bits = 0;
  std::memcpy(&bits, in.Take(width).data(), width);
  const size_t spare = 128 - 8 * width;
  AppendText(type, Int256(static_cast<Int128>(bits << spare) >> spare), out);
  return FamilyOf(type) != Family::kExact;
}

bool AppendReal(TypeId id, double value, std::string& out) {
  AppendText(DataType{id}, value, out);
  return !std::isfinite(value);
}

bool AppendPrimitiveOf(int id, ByteReader& in, std::string& out) {
  if (std::optional<DataType> type = WholeType(id)) return AppendWhole(std::move(*type), in, out);
  switch (id) {
    case 0: out += "null"; return false;
    case 1: out += "true"; return false;
    case 2: out += "false"; return false;
    case 7: return AppendReal(TypeId::kFloat64, in.Read<double>(), out);
    case 14: return AppendReal(TypeId::kFloat32, in.Read<float>(), out);
    case 15:
      AppendText({TypeId::kBinary}, std::string(AsText(in.Take(in.Read<uint32_t>()))), out);
      return true;
    case 16: out += AsText(in.Take(in.Read<uint32_t>())); return true;
    case 20: AppendUuid(AsText(in.Take(16)), out); return true;
    default: Fail(ErrorKind::kUnsupported, "a Variant has a value of the unknown type {}", id);
  }
}

void Spend(size_t bytes, size_t& bytes_left) {
  if (bytes > bytes_left) FailBadData("the parts of a Variant overlap");
  bytes_left -= bytes;
}

}  // namespace

VariantKeys::VariantKeys(std::string_view metadata) {
  ByteReader in(AsBytes(metadata), "the metadata of a Variant");
  const auto header = in.Read<uint8_t>();
  if ((header & 15) != 1)
    Fail(ErrorKind::kUnsupported, "version {} of Variant is not supported", header & 15);
  width_ = (header >> 6) + 1;
  const uint64_t count = ReadNumber(in, width_);
  // Some writers leave out the one offset of no keys.
  if (count > 0) offsets_ = AsText(in.Take((count + 1) * width_));
  text_ = AsText(in.rest());
}

std::string_view VariantKeys::operator[](uint64_t id) const {
  if (id + 1 >= offsets_.size() / width_)
    FailBadData("a Variant has a key that its metadata lacks");
  const uint64_t begin = NumberAt(offsets_, width_, id);
  const uint64_t end = NumberAt(offsets_, width_, id + 1);
  if (begin > end || end > text_.size()) FailBadData("the metadata of a Variant is damaged");
  return text_.substr(begin, end - begin);
}

EncodedVariant::EncodedVariant(std::string_view bytes, const VariantKeys& keys) : keys_(&keys) {
  ByteReader in(AsBytes(bytes), kSubject);
  header_ = in.Read<uint8_t>();
  body_ = AsText(in.rest());
  if (!is_object() && !is_array()) return;
  offset_width_ = (header_ >> 2 & 3) + 1;
  id_width_ = is_object() ? (header_ >> 4 & 3) + 1 : 0;
  const bool is_large = (header_ & (is_object() ? 64 : 16)) != 0;
  size_ = ReadNumber(in, is_large ? 4 : 1);
  ids_ = AsText(in.Take(size_ * id_width_));
  offsets_ = AsText(in.Take((size_ + 1) * offset_width_));
  body_ = AsText(in.Take(NumberAt(offsets_, offset_width_, size_)));
}

std::string_view EncodedVariant::KeyAt(size_t index) const {
  return (*keys_)[NumberAt(ids_, id_width_, index)];
}

EncodedVariant EncodedVariant::At(size_t index) const {
  return {body_.substr(std::min(NumberAt(offsets_, offset_width_, index), body_.size())), *keys_};
}

std::optional<EncodedVariant> EncodedVariant::Find(const VariantStep& step) const {
  if (is_array()) {
    const std::optional<size_t> item = ItemOf(step, size_);
    return item ? std::optional(At(*item)) : std::nullopt;
  }
  // Keys should be in order, but writers disagree on which.
  const auto* key = std::get_if<std::string>(&step);
  for (size_t i = 0; key != nullptr && i < size_; ++i) {
    if (KeyAt(i) == *key) return At(i);
  }
  return std::nullopt;
}

void EncodedVariant::AppendJson(std::string& out) const {
  size_t bytes_left = 1 + body_.size();
  AppendJson(0, bytes_left, out);
}

void EncodedVariant::AppendText(std::string& out) const {
  if (is_object() || is_array()) return AppendJson(out);
  size_t bytes_left = body_.size();
  AppendPrimitive(bytes_left, out);
}

void EncodedVariant::AppendJson(size_t depth, size_t& bytes_left, std::string& out) const {
  Spend(1, bytes_left);
  if (!is_object() && !is_array()) {
    std::string text;
    if (AppendPrimitive(bytes_left, text)) return AppendJsonString(text, out);
    out += text;
    return;
  }
  if (depth == kMostDepth)
    Fail(ErrorKind::kUnsupported, "a Variant nests more than {} levels deep", kMostDepth);
  out += is_object() ? '{' : '[';
  for (size_t i = 0; i < size_; ++i) {
    if (i > 0) out += ',';
    if (is_object()) {
      AppendJsonString(KeyAt(i), out);
      out += ':';
    }
    At(i).AppendJson(depth + 1, bytes_left, out);
    CheckedOffset(out.size());
  }
  out += is_object() ? '}' : ']';
}

bool EncodedVariant::AppendPrimitive(size_t& bytes_left, std::string& out) const {
  ByteReader in(AsBytes(body_), kSubject);
  const bool is_short_string = (header_ & 3) == 1;
  if (is_short_string) out += AsText(in.Take(header_ >> 2));
  const bool needs_quotes = is_short_string || AppendPrimitiveOf(header_ >> 2, in, out);
  Spend(body_.size() - in.remaining(), bytes_left);
  return needs_quotes;
}

std::optional<size_t> ItemOf(const VariantStep& step, size_t size) {
  const auto* position = std::get_if<int64_t>(&step);
  if (position == nullptr || *position == 0) return std::nullopt;
  const size_t index = *position > 0 ? *position - 1 : size + *position;
  return index < size ? std::optional(index) : std::nullopt;
}

}  // namespace lakesift
