// JSON in strings. The whole of each is checked, so an answer never rests on half a document.

#include <fmt/core.h>
#include <simdjson.h>

#include <charconv>
#include <cmath>

#include "column/text/number_text.h"
#include "column/text/value_text.h"
#include "expr/functions/kernel.h"
#include "expr/library/json_path.h"
#include "expr/library/library.h"

namespace lakesift {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

static_assert(simdjson::SIMDJSON_PADDING <= kPadding);

bool Parse(simdjson::dom::parser& parser, std::string_view text, element& root) {
  const simdjson::error_code error = parser.parse(text.data(), text.size(), false).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS;
}

bool Follow(const JsonStep& step, element& value) {
  if (step.key && value.is_object()) return value.at_key(*step.key).get(value) == simdjson::SUCCESS;
  simdjson::dom::array items;
  if (!step.index || value.get(items) != simdjson::SUCCESS) return false;
  const int64_t index =
      *step.index < 0 ? static_cast<int64_t>(items.size()) + *step.index : *step.index;
  return index >= 0 && items.at(index).get(value) == simdjson::SUCCESS;
}

// As JavaScript writes it, but that it always shows that it is no integer.
void AppendReal(double value, std::string& out) {
  const double magnitude = std::fabs(value);
  char text[kMostNumberText];
  const bool is_plain = magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e21);
  std::string digits(
      text, std::to_chars(text, std::end(text), value,
                          is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                .ptr);
  if (const size_t e = digits.find('e'); e != std::string::npos) {
    out += fmt::format("{}e{}", digits.substr(0, e), std::stoi(digits.substr(e + 1)));
  } else {
    out += digits.find('.') == std::string::npos ? digits + ".0" : digits;
  }
}

void AppendElement(element value, std::string& out) {
  char digits[kMostNumberText];
  const char* separator = "";
  switch (value.type()) {
    case element_type::ARRAY:
      out += '[';
      for (const element item : simdjson::dom::array(value)) {
        out += std::exchange(separator, ",");
        AppendElement(item, out);
      }
      out += ']';
      break;
    case element_type::OBJECT:
      out += '{';
      for (const auto [key, item] : simdjson::dom::object(value)) {
        out += std::exchange(separator, ",");
        AppendJsonString(key, out);
        out += ':';
        AppendElement(item, out);
      }
      out += '}';
      break;
    case element_type::INT64: out.append(digits, WriteInteger(int64_t(value), digits)); break;
    case element_type::UINT64: out.append(digits, WriteUnsigned(uint64_t(value), digits)); break;
    case element_type::DOUBLE: AppendReal(double(value), out); break;
    case element_type::STRING: AppendJsonString(std::string_view(value), out); break;
    case element_type::BOOL: out += bool(value) ? "true" : "false"; break;
    default: out += "null";
  }
}

std::vector<JsonStep> PathOf(CallSite& call) {
  std::vector<JsonStep> path;
  for (size_t i = 1; i < call.size(); ++i) {
    if (IsInteger(call.type(i).id)) {
      path.push_back({.index = call.ConstantInteger(i)});
      continue;
    }
    const std::string text = call.ConstantText(i);
    for (JsonStep& step : At(*call[i].node, [&] { return ParseJsonPath(text); }))
      path.push_back(std::move(step));
  }
  return path;
}

// As JSON; or with `kAsText`, a string without its quotes and JSON's null as SQL's.
template <bool kAsText>
Function Extraction(CallSite& call) {
  call.NeedText(0);
  const auto kernel = [path = PathOf(call)](Frame& frame) {
    const Column& documents = frame.arguments[0];
    const Texts texts(documents);
    simdjson::dom::parser parser;
    Bitmap found(frame.rows, false);
    std::string json;
    Column values = EachText(frame, [&](size_t row, TextOut& out) {
      element value;
      if (!documents.IsValid(row)) return;
      if (!Parse(parser, texts[row], value)) return frame.failed.Set(row);
      for (const JsonStep& step : path) {
        if (!Follow(step, value)) return;
      }
      if (kAsText && value.is_null()) return;
      found.Set(row);
      if (kAsText && value.is_string()) return out += std::string_view(value);
      json.clear();
      AppendElement(value, json);
      out += json;
    });
    values.SetValidity(std::move(found));
    return values;
  };
  return {{TypeId::kString}, kernel, nullptr, "could not be parsed as JSON"};
}

Function IsValid(CallSite& call) {
  call.NeedText(0);
  return {{TypeId::kBool}, [](Frame& frame) {
            const Texts texts(frame.arguments[0]);
            simdjson::dom::parser parser;
            element root;
            return BoolColumn(Bitmap::Where(
                frame.rows, [&](size_t row) { return Parse(parser, texts[row], root); }));
          }};
}

constexpr LibraryEntry kEntries[] = {
    {"->", 2, SIZE_MAX, Extraction<false>},
    {"->>", 2, SIZE_MAX, Extraction<true>},
    {"json_extract", 2, 2, Extraction<false>},
    {"json_extract_string", 2, 2, Extraction<true>},
    {"json_valid", 1, 1, IsValid},
};

}  // namespace

std::span<const LibraryEntry> JsonEntries() { return kEntries; }

}  // namespace lakesift
