// JSON in strings. The whole of each is checked, so an answer never rests on half a document.

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "column/text/number_text.h"
#include "column/text/utf8.h"
#include "column/text/value_text.h"
#include "expr/functions/kernel.h"
#include "expr/library/json_path.h"
#include "expr/library/json_shape.h"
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

bool Follow(std::span<const JsonStep> path, element& value) {
  return std::ranges::all_of(path, [&](const JsonStep& step) { return Follow(step, value); });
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
      for (const element item : value.get_array()) {
        out += std::exchange(separator, ",");
        AppendElement(item, out);
      }
      out += ']';
      break;
    case element_type::OBJECT:
      out += '{';
      for (const auto [key, item] : value.get_object()) {
        out += std::exchange(separator, ",");
        AppendJsonString(key, out);
        out += ':';
        AppendElement(item, out);
      }
      out += '}';
      break;
    case element_type::INT64:
      out.append(digits, WriteInteger(value.get_int64().value(), digits));
      break;
    case element_type::UINT64:
      out.append(digits, WriteUnsigned(value.get_uint64().value(), digits));
      break;
    case element_type::DOUBLE: AppendReal(value.get_double().value(), out); break;
    case element_type::STRING: AppendJsonString(value.get_string().value(), out); break;
    case element_type::BOOL: out += value.get_bool().value() ? "true" : "false"; break;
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

// Finds the value at a path in one document after another.
class PathFinder {
 public:
  enum class Outcome : uint8_t { kFound, kAbsent, kMalformed };

  // With `as_text`, a string loses its quotes, and JSON's null is absent.
  PathFinder(std::span<const JsonStep> path, bool as_text, const Column& documents)
      : path_(path), as_text_(as_text), credit_(IsUtf8(documents.data.text()) ? kFirstCredit : 0) {}

  Outcome Extract(std::string_view document, TextOut& out) {
    for (size_t i = 0; i < shapes_.size() && credit_ > 0; ++i, --credit_) {
      std::string_view value;
      if (!shapes_[i].first.Fits(document, shapes_[i].second, value)) continue;
      credit_ = std::min(credit_ + kCreditForAFit, kFirstCredit);
      if (i > 0) std::swap(shapes_[i], shapes_[i - 1]);
      return WritePlain(value, out);
    }
    element value;
    if (!Parse(parser_, document, value)) return Outcome::kMalformed;
    const Outcome outcome = Follow(path_, value) ? Write(value, out) : Outcome::kAbsent;
    if (credit_ > 0 && shapes_.size() < kMostShapes) Learn(document);
    return outcome;
  }

 private:
  // Each shape that is tried in vain costs one, so they are given up where documents are unalike.
  static constexpr int kFirstCredit = 512;
  static constexpr int kCreditForAFit = 6;
  static constexpr size_t kMostShapes = 12;

  void Learn(std::string_view document) {
    credit_ -= kCreditForAFit;
    std::optional<JsonShape> shape = JsonShape::Of(document);
    element hole;
    if (!shape || parser_.parse(shape->Numbered()).get(hole) != simdjson::SUCCESS) return;
    uint64_t number = SIZE_MAX;
    if (!Follow(path_, hole) || hole.get(number) == simdjson::SUCCESS)
      shapes_.emplace_back(std::move(*shape), number);
  }

  Outcome WritePlain(std::string_view value, TextOut& out) {
    if (value.empty() || (as_text_ && value == "null")) return Outcome::kAbsent;
    if (value[0] == '"') {
      out += as_text_ ? value.substr(1, value.size() - 2) : value;
    } else if (element number; (value.find('.') != std::string_view::npos || value == "-0") &&
                               Parse(parser_, value, number)) {
      return Write(number, out);
    } else {
      out += value;
    }
    return Outcome::kFound;
  }

  Outcome Write(element value, TextOut& out) {
    if (as_text_ && value.is_null()) return Outcome::kAbsent;
    if (as_text_ && value.is_string()) {
      out += std::string_view{value};
    } else {
      json_.clear();
      AppendElement(value, json_);
      out += json_;
    }
    return Outcome::kFound;
  }

  std::span<const JsonStep> path_;
  bool as_text_;
  int credit_;
  simdjson::dom::parser parser_;
  std::vector<std::pair<JsonShape, size_t>> shapes_;  // With the hole that the path leads to.
  std::string json_;
};

template <bool kAsText>
Function Extraction(CallSite& call) {
  call.NeedText(0);
  const auto kernel = [path = PathOf(call)](Frame& frame) {
    const Column& documents = frame.arguments[0];
    const Texts texts(documents);
    PathFinder finder(path, kAsText, documents);
    Bitmap found(frame.rows, false);
    Column values = EachText(frame, [&](size_t row, TextOut& out) {
      if (!documents.IsValid(row)) return;
      const PathFinder::Outcome outcome = finder.Extract(texts[row], out);
      if (outcome == PathFinder::Outcome::kFound) found.Set(row);
      if (outcome == PathFinder::Outcome::kMalformed) frame.failed.Set(row);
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

constexpr LibraryEntry kJsonEntries[] = {
    {"->", 2, SIZE_MAX, Extraction<false>},
    {"->>", 2, SIZE_MAX, Extraction<true>},
    {"json_extract", 2, 2, Extraction<false>},
    {"json_extract_string", 2, 2, Extraction<true>},
    {"json_valid", 1, 1, IsValid},
};

}  // namespace

std::span<const LibraryEntry> JsonEntries() { return kJsonEntries; }

}  // namespace lakesift
