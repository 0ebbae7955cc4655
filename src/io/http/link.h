#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "base/runtime/lasting_mutex.h"

namespace lakesift::http {

using Clock = std::chrono::steady_clock;

// What one table's requests have shown of the way to its server. Thread-safe.
class Link {
 public:
  // From a request on an open connection to the start of its answer.
  void NoteLatency(Clock::duration latency);
  void NoteBody(uint64_t bytes, Clock::duration duration);

  // What one connection carries in the time of a round trip.
  uint64_t trip_bytes() const;
  // A request that has heard nothing for so long is a straggler.
  Clock::duration patience() const;
  // Whether a second request may be sent for one. Few may, since a busy server is slow for all.
  bool TakeSpareRequest();

 private:
  using Seconds = std::chrono::duration<double>;

  mutable BriefMutex mutex_;
  std::optional<Seconds> latency_;
  std::optional<double> bytes_a_second_;
  uint64_t answers_ = 0;
  uint64_t spare_requests_ = 0;
};

}  // namespace lakesift::http
