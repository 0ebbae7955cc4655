#pragma once

#include "format/orc/orc_file.h"

namespace lakesift::orc {

// Tables of the file, its columns and its stripes. Reads every stripe's footer.
Resumable<std::string> DescribeFile(const OrcFile& file);

}  // namespace lakesift::orc
