#include "read/formats.h"

#include "format/arrow/arrow_file.h"
#include "format/orc/orc_file.h"
#include "format/parquet/parquet_file.h"

namespace lakesift {

std::span<const Format* const> SegmentedFormats() {
  static constexpr const Format* kFormats[] = {&parquet::kFormat, &orc::kFormat, &arrow::kFormat};
  return kFormats;
}

}  // namespace lakesift
