#pragma once

#include <cstdint>
#include <functional>

namespace lakesift::cuda::emulator {

// Calls `body` for each lane of one warp, on this thread, each on a stack of its own. A lane runs
// alone from one meeting (see Meet) to the next, and their order keeps changing, so one that relies
// on another's progress without a meeting reads stale memory. Lanes that part ways are trapped.
void RunWarp(const std::function<void(uint32_t lane)>& body);

}  // namespace lakesift::cuda::emulator
