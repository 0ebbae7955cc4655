#pragma once

#include "io/http/client.h"

namespace lakesift::http {

// A request whose whole answer is wanted in memory.
struct Inquiry {
  // Returns why a successful answer will not do, and must be asked for again.
  std::function<std::optional<std::string>(const std::string& body)> check{};
  Metadata headers{};
  std::string form{};  // These three as in Call.
  const char* method = nullptr;
  std::vector<int> expected_refusals{};
  size_t most_bytes = size_t{64} << 20;
};

struct Document {
  std::string body;
  Response response;
};

Document Ask(Resource& resource, Inquiry inquiry);

}  // namespace lakesift::http
