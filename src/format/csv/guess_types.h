#pragma once

#include "format/csv/guess_table.h"

namespace lakesift::csv {

// Completes the table's layout with the type of each column and the file's spellings of numbers,
// dates and nulls. Throws an Error where the sample can be read in two ways.
void GuessTypes(const Expected& expected, SampledTable& table);

}  // namespace lakesift::csv
