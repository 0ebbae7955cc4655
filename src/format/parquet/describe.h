#pragma once

#include <string>

#include "format/parquet/parquet_file.h"

namespace lakesift::parquet {

// The file's writer, columns and row groups, and advice, as `lakesift inspect` shows them.
std::string DescribeFile(const ParquetFile& file);

// As FileReader's.
std::optional<std::vector<std::string>> RewriteAdviceFor(const ParquetFile& file);

}  // namespace lakesift::parquet
