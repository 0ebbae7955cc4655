#pragma once

#include "lakesift/storage.h"

namespace lakesift::s3 {

struct Configuration {
  // Takes what `options` leaves unset from the AWS environment variables, and then from the profile
  // files. It contacts nothing. Throws an Error for a profile that is missing or not usable.
  static Configuration Of(StorageOptions options);

  // Of AWS itself.
  std::string HostIn(std::string_view region) const;

  StorageOptions options;
  bool uses_fips = false;
  bool uses_dual_stack = false;
};

}  // namespace lakesift::s3
