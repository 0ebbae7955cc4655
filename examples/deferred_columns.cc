// An engine with its own top-N reads only the key, and fetches the other columns for the winners:
// example_deferred_columns FOLDER

#include <lakesift/lakesift.h>

#include <iostream>
#include <set>

int main(int argc, char** argv) try {
  const lakesift::Table logs = lakesift::Table::Open(argc > 1 ? argv[1] : "build/demo/logs");
  lakesift::ExtractorRegistry registry;
  std::set<std::pair<int32_t, uint64_t>> slowest;  // The negated latency, and the row's id.

  for (const std::string& path : logs.files()) {
    const lakesift::Table file = lakesift::Table::Open(path);
    const uint32_t source = registry.Register(lakesift::Extractor(file));
    for (const lakesift::Batch& batch : file.Scan({.columns = {"latency_ms", "_row"}})) {
      const auto latencies = batch.column(0).Values<int32_t>();
      const auto rows = batch.column(1).Values<int64_t>();
      for (size_t i = 0; i < batch.num_rows(); ++i) {
        slowest.emplace(-latencies[i], lakesift::ExtractorRegistry::Pack(source, rows[i]));
        if (slowest.size() > 5) slowest.erase(std::prev(slowest.end()));
      }
    }
  }

  std::vector<uint64_t> ids;
  for (const auto& [key, id] : slowest) ids.push_back(id);
  for (const lakesift::Batch& batch : registry.Extract({"url"}, {}, ids).batches) {
    for (size_t row = 0; row < batch.num_rows(); ++row)
      std::cout << batch.column(0).StringAt(row) << '\n';
  }
} catch (const lakesift::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
