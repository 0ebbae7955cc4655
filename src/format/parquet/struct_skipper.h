#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "format/parquet/thrift.h"

namespace lakesift::parquet {

// Skips the many like structs of a wide footer. A struct's *shape* is the bits that decide where it
// ends: field headers, sizes, and the high bits of varints. One that agrees with an earlier struct
// in those is as long, which a few masked comparisons show far sooner than a walk.
class StructSkipper {
 public:
  // Skips the current value of `in`, whose bytes must be padded and outlive this. Values of one
  // `kind` are expected to be alike; kinds are numbered from 0, in order of first use.
  void Skip(ThriftReader& in, size_t kind);

 private:
  struct Shape {
    std::span<const uint8_t> example;
    std::vector<uint8_t> mask;  // Padded with zeros.

    bool Fits(std::span<const uint8_t> bytes) const;
  };

  static constexpr uint32_t kNoShape = UINT32_MAX;

  uint32_t FindRecent(std::span<const uint8_t> bytes);
  uint32_t Learn(ThriftReader before, std::span<const uint8_t> example);

  std::vector<Shape> shapes_;
  std::vector<uint32_t> recent_;  // The last one found comes first.
  std::vector<uint32_t> shape_of_kind_;
  size_t hits_ = 0;
};

}  // namespace lakesift::parquet
