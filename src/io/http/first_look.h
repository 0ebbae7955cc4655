#pragma once

#include "io/http/client.h"
#include "io/input_file.h"

namespace lakesift::http {

// What is known before a file is opened.
struct Foresight {
  bool takes_suffix_ranges = true;
  std::optional<uint64_t> size{};  // It may be out of date.
};

// What the first request for a file shows; or the first few, from a server that is short of ranges.
struct FirstLook {
  static FirstLook At(Resource& resource, const Foresight& foresight, Counters& counters);

  FileVersion version{};
  bool is_settled = false;  // As HasSettledTag.
  std::optional<Url> redirect{};
  Bytes tail{};  // Its last bytes. There may be none.
  // All of it, if the server ignores ranges or has encoded it.
  std::optional<Descriptor> copy{};
};

}  // namespace lakesift::http
