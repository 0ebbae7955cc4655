#pragma once

#include <cstddef>
#include <cstdint>

namespace lakesift {

// The machine's memory in bytes, or the control group's limit when that is lower.
uint64_t UsableMemory();

// The cores that this process may run on, within the control group's quota.
size_t UsableCores();

}  // namespace lakesift
