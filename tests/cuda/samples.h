#pragma once

#include <map>

#include "cuda/writer.h"
#include "lakesift/cuda.h"

// What the two halves of lakesift-cuda-check share.
namespace lakesift::check {

// The same well-mixed number below `bound` whenever `row` and `salt` are the same.
int64_t Draw(uint64_t row, uint64_t salt, uint64_t bound);

// Every type and coding that the writer has, with nulls.
std::vector<SampleColumn> MixedColumns();
// TPC-H's lineitem in shape, coded as pyarrow would code it.
std::vector<SampleColumn> LineItemColumns();

std::vector<std::span<const uint8_t>> Cut(std::span<const uint8_t> file,
                                          const std::vector<ByteRange>& ranges);

// Stands for the values and nulls of some batches, however they were cut.
struct Digest {
  void Add(const Batch& batch);
  bool operator==(const Digest&) const = default;

  uint64_t rows = 0;
  std::map<std::string, uint64_t> columns;
};

Digest DigestOf(const Rows& rows);

// Throws an Error that says `what` was expected.
void Expect(bool holds, const std::string& what);

void RunSelfTest(const cuda::Device& device);
void RunMemoryTest();
void RunBenchmark(const std::string& device_name, uint64_t rows);

}  // namespace lakesift::check
