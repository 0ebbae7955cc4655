#include "table/pandas_metadata.h"

#include <re2/re2.h>

namespace lakesift {
namespace {

constexpr std::string_view kKey = "pandas";

}  // namespace

void ForgetPandasTypes(Metadata& metadata) {
  std::erase_if(metadata, [](const auto& entry) { return entry.first == kKey; });
}

void ForgetPandasRange(Metadata& metadata) {
  for (auto& [key, json] : metadata) {
    if (key != kKey) continue;
    // Stored indexes are listed by name, so an object in the list is a range.
    RE2::Replace(&json, R"re("index_columns":\s*\[\s*\{(?:[^"{}]|"(?:[^"\\]|\\.)*")*\}\s*\])re",
                 R"("index_columns": [])");
  }
}

}  // namespace lakesift
