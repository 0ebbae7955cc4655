#pragma once

#include <memory>

#include "format/csv/structure.h"

namespace lakesift::csv {

// The fields of a few records, found together so that each column is then converted in one loop.
struct FieldTile {
  std::string_view At(size_t record, size_t field) const {
    const uint32_t* bounds = starts + record * stride + field;
    return {text + bounds[0], bounds[1] - bounds[0] - 1};
  }

  const char* text = nullptr;  // Padded.
  const uint32_t* starts = nullptr;
  size_t stride = 0;
  std::span<const uint32_t> rows{};  // Each record's row in the block.
};

// Turns one field of each record into a column.
class FieldConverter {
 public:
  virtual ~FieldConverter() = default;
  // A value that does not fit becomes null, and a fault.
  virtual void Append(const FieldTile& tile, std::vector<Fault>& faults) = 0;
  virtual Column Finish() = 0;
};

// For exactly `rows` records of `block`. Both arguments must outlive the result.
std::unique_ptr<FieldConverter> MakeConverter(const TextLayout& layout, const TextBlock& block,
                                              size_t field, size_t rows);

}  // namespace lakesift::csv
