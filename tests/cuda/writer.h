#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// A small Parquet writer, so that the check needs no files and no Python.
namespace lakesift::check {

// These have the numbers of parquet.thrift.
enum class Coding : uint8_t { kPlain = 0, kDelta = 5, kDictionary = 8, kSplit = 9 };
enum class Compression : uint8_t { kNone = 0, kSnappy = 1, kZstd = 6, kLz4 = 7 };

// Money is a decimal(15, 2) in 7 bytes.
enum class Stored : uint8_t { kBool, kInt32, kDate, kInt64, kDouble, kMoney, kString };

inline constexpr int64_t kNull = INT64_MIN;

// It is optional, as those of most writers are.
struct SampleColumn {
  std::string name;
  Stored type;
  Coding coding;
  // The value, or kNull. A double is a quarter of it, and a string is `text` of it.
  std::function<int64_t(uint64_t row)> number;
  std::function<std::string(int64_t number)> text{};
};

struct SampleShape {
  uint64_t rows;
  uint64_t group_rows;
  uint64_t page_rows;
  Compression compression;
};

// The bytes of a file. It calls the columns' functions from several threads.
std::string WriteParquet(const std::vector<SampleColumn>& columns, const SampleShape& shape);

}  // namespace lakesift::check
