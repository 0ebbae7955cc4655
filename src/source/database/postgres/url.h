#pragma once

#include <string>
#include <string_view>

namespace lakesift::database::postgres {

bool IsUrl(std::string_view source);

// A connection URL as libpq reads it, with its passwords set apart.
struct Url {
  // Throws an Error, which does not quote it, if there is no telling where a password ends.
  static Url Parse(std::string_view text);

  std::string shown;   // Without passwords.
  std::string full;    // For the driver, with lakesift's defaults.
  std::string secret;  // The part of `full` that has them.
};

}  // namespace lakesift::database::postgres
