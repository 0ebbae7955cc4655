#pragma once

#include "column/selection.h"
#include "format/orc/stream.h"

// The signed varints of up to 128 bits that hold the digits of decimals.
namespace lakesift::orc {

void SkipVarints(Stream& in, uint64_t count);

// Passes one for each row of the window, and writes the wanted ones to `out`.
void ReadVarints(Stream& in, const Selection& rows, Int128* out);

}  // namespace lakesift::orc
