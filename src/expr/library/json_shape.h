#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lakesift {

// A JSON document with a hole for each string, number, boolean and null that is a value. The
// documents of a column mostly differ only in those, and comparing one with a shape takes a
// fraction of the time of parsing it. Whatever fits a valid document's shape is valid, if it is
// UTF-8.
class JsonShape {
 public:
  // Requires valid JSON, followed by padding. Nothing if it would not fit its own shape.
  static std::optional<JsonShape> Of(std::string_view document);

  // A document of this shape that has each hole's number in it.
  std::string Numbered() const;

  // Whether a padded document has this shape, with no escape, exponent or huge number in a hole.
  // If so, `value` is the text in hole number `wanted`, if there is one.
  bool Fits(std::string_view document, size_t wanted, std::string_view& value) const;

 private:
  std::string frame_;         // What is not in a hole, and padding.
  std::vector<size_t> ends_;  // In it: of the piece before each hole, and of the last.
};

}  // namespace lakesift
