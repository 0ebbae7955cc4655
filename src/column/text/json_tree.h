#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/fail.h"

namespace lakesift {

// A small JSON document. Its strings hold any bytes: those that are not UTF-8 are written as
// {"hex": "..."}. Asking a value for what it is not throws an invalid-argument Error.
class JsonTree {
 public:
  using Items = std::vector<JsonTree>;
  using Members = std::vector<std::pair<std::string, JsonTree>>;

  // NOLINTBEGIN(google-explicit-constructor): documents are written as nested literals.
  JsonTree() = default;
  template <std::integral T>
  JsonTree(T number) {
    if constexpr (std::same_as<T, bool>) {
      value_ = number;
    } else if constexpr (std::unsigned_integral<T>) {
      value_ = uint64_t{number};
    } else {
      value_ = int64_t{number};
    }
  }
  JsonTree(std::string text) : value_(std::move(text)) {}
  JsonTree(std::string_view text) : value_(std::string(text)) {}
  JsonTree(const char* text) : value_(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)
  static JsonTree Array(Items items);
  // Null members are left out.
  static JsonTree Object(Members members);

  static JsonTree Parse(std::string_view json);
  std::string ToJson() const;

  bool is_null() const { return value_.index() == 0; }
  bool is_integer() const { return std::holds_alternative<int64_t>(value_); }
  bool is_text() const { return std::holds_alternative<std::string>(value_); }
  bool is_array() const { return std::holds_alternative<Items>(value_); }
  bool truth() const;
  int64_t integer() const;
  uint64_t count(uint64_t most = UINT64_MAX) const;
  const std::string& text() const;
  // A null has none of these.
  const Items& items() const;
  const Members& members() const;
  // Null if there is no such member.
  const JsonTree& operator[](std::string_view name) const;
  // The same, but then it throws.
  const JsonTree& Required(std::string_view name) const;

 private:
  friend struct JsonImport;
  template <typename T>
  const T& As(const char* noun) const;
  void AppendTo(std::string& out) const;

  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, Items, Members> value_;
};

template <typename Range, typename Convert>
JsonTree ArrayOf(const Range& range, const Convert& convert) {
  JsonTree::Items items;
  for (const auto& item : range) items.emplace_back(convert(item));
  return JsonTree::Array(std::move(items));
}
template <typename Range>
JsonTree ArrayOf(const Range& range) {
  return ArrayOf(range, [](const typename Range::value_type& item) { return item; });
}
std::vector<std::string> TextsOf(const JsonTree& array);

JsonTree OrNull(const auto& optional) { return optional ? JsonTree(*optional) : JsonTree(); }
inline std::optional<uint64_t> CountOrNothing(const JsonTree& json) {
  return json.is_null() ? std::nullopt : std::optional(json.count());
}

// Runs `read` on a document that a file or a server gave, where anything unexpected is bad data.
template <typename Read>
auto AsBadData(const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(error.kind() == ErrorKind::kInvalidArgument ? ErrorKind::kBadData : error.kind(),
                error.what());
  }
}

// Parses one for `read`. Errors are led by `place`.
template <typename Read>
auto ReadDocument(std::string_view place, std::string_view json, const Read& read) {
  return WithPlace([&] { return place; },
                   [&] { return AsBadData([&] { return read(JsonTree::Parse(json)); }); });
}

}  // namespace lakesift
