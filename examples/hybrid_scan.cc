// A scan in which the caller does all the I/O: example_hybrid_scan FILE FILTER

#include <lakesift/lakesift.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <iostream>

using lakesift::parquet::HybridScan;

// Stands for any storage that can read a range of bytes.
class Storage {
 public:
  explicit Storage(const std::string& path)
      : file_(path, std::ios::binary), size_(std::filesystem::file_size(path)) {
    file_.exceptions(std::ios::failbit);
  }

  HybridScan::Buffer Fetch(lakesift::ByteRange range) {
    std::vector<uint8_t>& bytes = fetched_.emplace_back(range.length);
    file_.seekg(static_cast<std::streamoff>(range.offset));
    file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
  }

  std::vector<HybridScan::Buffer> Fetch(const std::vector<lakesift::ByteRange>& ranges) {
    std::vector<HybridScan::Buffer> buffers;
    for (const lakesift::ByteRange range : ranges) buffers.push_back(Fetch(range));
    return buffers;
  }

  HybridScan::Buffer Tail(uint64_t length) { return Fetch({size_ - length, length}); }

 private:
  std::ifstream file_;
  uint64_t size_;
  std::deque<std::vector<uint8_t>> fetched_;
};

int main(int argc, char** argv) try {
  Storage storage(argc > 1 ? argv[1] : "build/demo/logs/day-1.parquet");
  HybridScan scan(storage.Tail(HybridScan::FooterSize(storage.Tail(8))));
  scan.SetFilter(argc > 2 ? argv[2] : "latency_ms > 2000");
  if (const auto index = scan.PageIndexRange()) scan.SetupPageIndex(storage.Fetch(*index));

  HybridScan::Groups groups = scan.PruneWithStatistics(scan.AllRowGroups());
  groups = scan.PruneWithBloomFilters(storage.Fetch(scan.BloomFilterRanges(groups)), groups);
  groups = scan.PruneWithDictionaries(storage.Fetch(scan.DictionaryRanges(groups)), groups);

  const auto [keys, mask] =
      scan.MaterializeFilterColumns(groups, storage.Fetch(scan.FilterColumnRanges(groups)));
  const lakesift::Rows rest = scan.MaterializePayloadColumns(
      groups, storage.Fetch(scan.PayloadColumnRanges(groups, mask)), mask);
  std::cout << rest.num_rows() << " rows of "
            << keys.schema->fields.size() + rest.schema->fields.size() << " columns\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
