#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.h"

namespace lakesift {

// A pattern of strftime and strptime, as DuckDB reads it. It knows no locale, and no zone but UTC.
class TimeFormat {
 public:
  // Throws an Error for a specifier that is not known or, if `parses`, that tells no date.
  TimeFormat(std::string_view pattern, bool parses);

  bool Has(char specifier) const;
  // Whether earlier times of the years 1000 to 9999 give text that sorts no later.
  bool keeps_order() const;

  // `nanos` are those beyond the whole microseconds.
  void Write(int64_t micros, int64_t nanos, bool has_zone, std::string& out) const;
  // Nanoseconds since 1970 in UTC. Nothing unless the whole text fits.
  std::optional<Int128> Parse(std::string_view text) const;

 private:
  struct Piece {
    char letter;
    bool is_specifier = false;
    bool is_padded = true;
  };

  void Add(std::string_view pattern, bool parses);

  std::vector<Piece> pieces_;
};

}  // namespace lakesift
