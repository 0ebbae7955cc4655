#pragma once

#include <vector>

#include "cuda/decoder.h"

namespace lakesift::cuda {

// Drops the rows that fail the plan's filter. Requires all of them to be wanted so far.
void ApplyFilter(Pass& pass, Decoder& decoder, LiveRows& rows);

// The groups whose dictionaries prove that no row passes, by their numbers in the file.
std::vector<size_t> RefuteByDictionaries(Pass& pass);

}  // namespace lakesift::cuda
