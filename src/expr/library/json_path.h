#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lakesift {

// One way down from a JSON value. Whichever it lacks finds nothing.
struct JsonStep {
  std::optional<std::string> key{};  // In an object.
  std::optional<int64_t> index{};    // In an array: from 0, or back from -1.
};

// Of "$.a.b[0]", of the pointer "/a/b/0", or else of a key. Throws an Error for a bad path.
std::vector<JsonStep> ParseJsonPath(std::string_view path);

}  // namespace lakesift
