#pragma once

#include "column/bitmap.h"
#include "column/selection.h"
#include "io/input_file.h"

namespace lakesift::paimon {

// The deleted rows of one data file, by their physical position.
class DeletionVector {
 public:
  DeletionVector() = default;
  // `place` is as an index manifest gives it. Throws for a position of `rows` or more.
  static DeletionVector Read(const InputFile& index, ByteRange place, uint64_t rows,
                             Counters& counters);

  uint64_t CountIn(RowRange rows) const;
  // Which of `rows`, in turn, are not deleted. They count from `first_row` of the file.
  Bitmap Survivors(const Selection& rows, uint64_t first_row) const;

 private:
  Bitmap deleted_;  // It may end after the last deleted row.
};

}  // namespace lakesift::paimon
