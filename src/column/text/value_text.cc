#include "column/text/value_text.h"
#include "column/annotations.h"
#include "column/interval.h"

#include <fmt/core.h>

#include <cmath>
#include <iterator>

#include "column/text/number_text.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

// For any width and scale.
void AppendDecimal(const Int256& unscaled, int scale, std::string& out) {
  if (unscaled.negative()) out += '-';
  std::string digits = unscaled.ToString().substr(unscaled.negative() ? 1 : 0);
  if (scale > 0) {
    const auto places = static_cast<size_t>(scale);
    if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
    digits.insert(digits.size() - places, 1, '.');
  } else if (unscaled != 0) {
    digits.append(-scale, '0');
  }
  out += digits;
}

void AppendBinary(std::string_view bytes, std::string& out) {
  for (const uint8_t byte : AsBytes(bytes)) {
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      out += static_cast<char>(byte);
    } else {
      out += fmt::format("\\x{:02X}", byte);
    }
  }
}

std::string TextOf(const Column& column, size_t row) {
  std::string text;
  AppendText(column, row, text);
  return text;
}

void AppendJsonItems(const Column& lists, size_t row, std::string& out) {
  const bool is_map = lists.type.id == TypeId::kMap;
  const Column& items = lists.children[0];
  out += is_map ? '{' : '[';
  for (int32_t item = lists.offsets()[row]; item < lists.offsets()[row + 1]; ++item) {
    if (item > lists.offsets()[row]) out += ',';
    if (is_map) {
      AppendJsonString(TextOf(items.children[0], item), out);
      out += ':';
    }
    AppendJson(is_map ? items.children[1] : items, item, out);
  }
  out += is_map ? '}' : ']';
}

void AppendJsonFields(const Column& structs, size_t row, std::string& out) {
  out += '{';
  for (size_t i = 0; i < structs.children.size(); ++i) {
    if (i > 0) out += ',';
    AppendJsonString(structs.type.children[i].name, out);
    out += ':';
    AppendJson(structs.children[i], row, out);
  }
  out += '}';
}

}  // namespace

void AppendText(const DataType& type, const Scalar& value, std::string& out) {
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (!IsString(type.id)) return AppendBinary(*bytes, out);
    out += *bytes;
    return;
  }
  char text[kMostNumberText];
  if (const auto* real = std::get_if<double>(&value)) {
    out.append(text, WriteFloat(*real, type.id, text));
    return;
  }
  const auto& whole = std::get<Int256>(value);
  switch (FamilyOf(type)) {
    case Family::kBool: out += whole == 0 ? "false" : "true"; return;
    case Family::kExact: return AppendDecimal(whole, type.scale, out);
    default: out.append(text, TimeWriter(type).Write(whole.ToInt64(), text));
  }
}

void AppendText(const Column& column, size_t row, std::string& out) {
  if (column.dictionary) return AppendText(*column.dictionary, column.codes()[row], out);
  if (column.type.id == TypeId::kSparseUnion)
    return AppendText(column.children[column.values.data()[row]], row, out);
  if (IsPlainInterval(column.type)) return AppendIntervalText(column, row, out);
  if (IsNested(FamilyOf(column.type))) return AppendJson(column, row, out);
  if (column.type.id != TypeId::kString) return AppendText(column.type, ScalarAt(column, row), out);
  out += column.BytesAt(row);
}

void AppendJson(const Column& column, size_t row, std::string& out) {
  if (!column.IsValid(row)) {
    out += "null";
    return;
  }
  const Family family = FamilyOf(column.type);
  if (family == Family::kList) return AppendJsonItems(column, row, out);
  if (family == Family::kStruct && !IsPlainInterval(column.type))
    return AppendJsonFields(column, row, out);
  if (family == Family::kUnion)
    return AppendJson(column.children[column.values.data()[row]], row, out);
  const bool is_bare = family == Family::kBool || family == Family::kExact ||
                       (family == Family::kFloat && std::isfinite(FloatAt(column, row)));
  if (is_bare) return AppendText(column, row, out);
  AppendJsonString(TextOf(column, row), out);
}

void AppendUuid(std::string_view bytes, std::string& out) {
  const size_t start = out.size();
  for (const uint8_t byte : AsBytes(bytes)) fmt::format_to(std::back_inserter(out), "{:02x}", byte);
  for (const size_t hyphen : {8, 13, 18, 23}) out.insert(start + hyphen, 1, '-');
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n') {
      out += "\\n";
    } else if (static_cast<uint8_t>(c) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

}  // namespace lakesift
