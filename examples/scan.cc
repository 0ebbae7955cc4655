// Filters the sample logs, and reads the result through typed views: example_scan FOLDER

#include <lakesift/lakesift.h>

#include <iostream>

int main(int argc, char** argv) try {
  const lakesift::Table table = lakesift::Table::Open(argc > 1 ? argv[1] : "build/demo/logs");
  const lakesift::Scan scan = table.Scan({
      .columns = {"url", "latency_ms"},
      .where = lakesift::Col("status") >= 500 && lakesift::Col("url").Like("%cart%"),
      .order_by = "latency_ms DESC",
      .limit = 5,
  });
  for (const lakesift::Batch& batch : scan) {
    const lakesift::ColumnView urls = batch.column("url");
    const std::span<const int32_t> latencies = batch.column("latency_ms").Values<int32_t>();
    for (size_t row = 0; row < batch.num_rows(); ++row) {
      std::cout << latencies[row] << ' ' << urls.StringAt(row) << '\n';
    }
  }
} catch (const lakesift::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
