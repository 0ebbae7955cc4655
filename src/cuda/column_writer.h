#pragma once

#include <vector>

#include "cuda/decoder.h"
#include "cuda/device_column.h"

namespace lakesift::cuda {

// Gives the cells of a column Arrow's layout, in batches, and checks what Arrow demands of them as
// column/layout.h does.
class ColumnWriter {
 public:
  // `queue` and `field` must outlive this. `place` leads errors.
  ColumnWriter(Queue& queue, Decoded column, const Field& field, std::string place);

  // What a row takes, its text aside.
  uint64_t row_bytes() const;
  // For strings, the text before each row and then all of it; otherwise empty.
  Span<uint64_t> starts() const { return starts_.bytes.As<uint64_t>(); }

  // These go in turn, with a wait between each two. `edges` has the first row of each batch, and
  // then the number of rows.
  void Measure(const std::vector<uint64_t>& edges);
  void Write(const std::vector<uint64_t>& edges);
  std::vector<ColumnOnDevice> Finish() &&;

 private:
  void CheckRange(const Int256& least, const Int256& most, Fault fault);
  Allocation Pack(ByteSpan bytes, Span<uint32_t> zeros);
  void WriteText(ColumnOnDevice& out, uint64_t first, uint64_t text_size);

  Queue& queue_;
  Decoded column_;
  const Field& field_;
  std::string place_;
  uint32_t place_number_;
  Allocation starts_;
  Staged text_edges_;
  Staged null_counts_;
  std::vector<ColumnOnDevice> batches_;
};

// The bytes of an offset of a string or binary type.
uint32_t OffsetWidth(const DataType& type);

}  // namespace lakesift::cuda
