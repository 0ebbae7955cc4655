#pragma once

#include "column/bitmap.h"
#include "format/orc/stream.h"

namespace lakesift::orc {

// Bytes in runs, each either one byte repeated or several as they are.
class ByteRuns {
 public:
  // `in` must outlive this.
  explicit ByteRuns(Stream& in) : in_(in) {}

  Position Seek(size_t group);
  void Skip(uint64_t count);
  // `out` must be padded.
  void Read(size_t count, uint8_t* out);

 private:
  // Moves into a run, and returns how many of the next `count` bytes it has.
  size_t Advance(uint64_t count);

  Stream& in_;
  size_t left_ = 0;  // In the current run.
  bool repeats_ = false;
  uint8_t repeated_ = 0;
};

// Booleans, packed from the high bit down into bytes that are in runs.
class BitRuns {
 public:
  explicit BitRuns(Stream& in) : bytes_(in) {}

  void Seek(size_t group);
  void Skip(uint64_t count);
  Bitmap Read(size_t count);

 private:
  ByteRuns bytes_;
  uint8_t last_byte_ = 0;  // In Arrow's order.
  size_t bits_left_ = 0;   // Its high ones.
  Buffer scratch_;
};

}  // namespace lakesift::orc
