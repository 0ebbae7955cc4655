#pragma once

#include <mutex>

namespace lakesift {

// The one lock over what outlasts a run: caches, and what tables remember of their files. It is
// free after fork(), so a child can go on with those whatever its parent's threads were doing.
// Readers on different threads seldom meet. Hold it briefly, and make or free no Buffer under it.

[[nodiscard]] std::unique_lock<std::mutex> LockToReadKeptState();

class LockToChangeKeptState {
 public:
  LockToChangeKeptState();
  LockToChangeKeptState(const LockToChangeKeptState&) = delete;
  LockToChangeKeptState& operator=(const LockToChangeKeptState&) = delete;
  ~LockToChangeKeptState();
};

}  // namespace lakesift
