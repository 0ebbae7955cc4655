#pragma once

#include "format/orc/decoder/decoder.h"
#include "format/orc/encoding/integer_runs.h"

namespace lakesift::orc {

// The lengths of strings or lists, whose *contents* (bytes or items) lie back to back elsewhere.
class Lengths {
 public:
  explicit Lengths(const ColumnSource& source);

  void Seek(size_t group) { runs_.Seek(group); }
  // Returns the size of the contents that it passed.
  uint64_t Skip(uint64_t count);

  // Passes a length for each row of the window, and adds the offsets of the wanted rows to `out`.
  // Returns the size of the window's contents. May throw BatchTooLarge.
  uint64_t Read(const Selection& rows, DenseValues& out);
  // Where a row of that window is within those contents. Requires that not all were wanted.
  RowRange ContentsOf(size_t offset) const {
    return {starts_.as<uint64_t>()[offset], starts_.as<uint64_t>()[offset + 1]};
  }

 private:
  IntegerRuns<uint32_t> runs_;
  Buffer scratch_;
  Buffer starts_;
};

}  // namespace lakesift::orc
