#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace lakesift {

// An exact number of any size, such as "12.50" or "-3e20".
struct Decimal {
  std::string text;
};

// Bytes that are not text.
struct Binary {
  std::string bytes;
};

struct Date {
  int64_t days = 0;  // Since 1970-01-01.
};

struct Time {
  int64_t nanos = 0;  // Since midnight.
};

struct Timestamp {
  int64_t seconds = 0;  // Since 1970-01-01 00:00 UTC.
  int64_t nanos = 0;    // Added to `seconds`.
};

struct Duration {
  int64_t seconds = 0;
  int64_t nanos = 0;  // Added to `seconds`.
};

// A constant in a filter. The default is NULL; a list stands for the members of an IN.
struct Value {
  using List = std::vector<Value>;

  // NOLINTBEGIN(google-explicit-constructor): values are written as plain C++ literals.
  Value() = default;
  template <std::integral T>
  Value(T number) {
    if constexpr (std::same_as<T, bool>) {
      data = number;
    } else if constexpr (std::unsigned_integral<T>) {
      data = Decimal{std::to_string(number)};
    } else {
      data = int64_t{number};
    }
  }
  Value(double number) : data(number) {}
  Value(const char* text) : data(std::string(text)) {}
  Value(std::string text) : data(std::move(text)) {}
  Value(Decimal number) : data(std::move(number)) {}
  Value(Binary bytes) : data(std::move(bytes)) {}
  Value(Date date) : data(date) {}
  Value(Time time) : data(time) {}
  Value(Timestamp timestamp) : data(timestamp) {}
  Value(Duration duration) : data(duration) {}
  // NOLINTEND(google-explicit-constructor)
  static Value ListOf(List items) {
    Value list;
    list.data = std::move(items);
    return list;
  }

  bool is_null() const { return data.index() == 0; }

  std::variant<std::monostate, bool, int64_t, double, Decimal, std::string, Binary, Date, Time,
               Timestamp, Duration, List>
      data;
};

// The values of a filter's placeholders: `?` in order, and `$name` by name.
struct Params {
  std::vector<Value> positional{};
  std::map<std::string, Value> named{};
};

}  // namespace lakesift
