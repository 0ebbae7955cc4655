#pragma once

#include <chrono>

namespace lakesift {

// What a cache needs to know of the run that uses it. All that a run does counts as done when it
// started, so that no part of a scan looks hotter than another.
struct CacheVisit {
  using Time = std::chrono::steady_clock::time_point;

  Time started = std::chrono::steady_clock::now();
  bool is_preload = false;  // What it reads displaces anything that is older.
};

}  // namespace lakesift
