#include "io/http/link.h"

#include <algorithm>

#include "io/input_file.h"

namespace lakesift::http {

void Link::NoteLatency(Clock::duration latency) {
  const std::lock_guard lock(mutex_);
  ++answers_;
  // It falls quickly and rises slowly, so that one straggler does not pass for the usual.
  const Seconds seen = latency;
  const Seconds usual = latency_.value_or(seen);
  latency_ = seen < usual ? (usual + seen) / 2 : usual + (std::min(seen, 2 * usual) - usual) / 8;
}

void Link::NoteBody(uint64_t bytes, Clock::duration duration) {
  // A shorter one is over before TCP has reached its speed.
  constexpr uint64_t kLeastTellingBytes = uint64_t{1} << 20;
  if (bytes < kLeastTellingBytes || duration <= Clock::duration()) return;
  const std::lock_guard lock(mutex_);
  // Connections slow each other down, so the quickest tells most about one alone.
  bytes_a_second_ = std::max(static_cast<double>(bytes) / Seconds(duration).count(),
                             0.95 * bytes_a_second_.value_or(0));
}

uint64_t Link::trip_bytes() const {
  constexpr double kUsualBytesASecond = 80e6;
  constexpr double kMostTripBytes = 8 << 20;
  const std::lock_guard lock(mutex_);
  const double bytes =
      latency_.value_or(Seconds()).count() * bytes_a_second_.value_or(kUsualBytesASecond);
  return std::max(static_cast<uint64_t>(std::min(bytes, kMostTripBytes)), kRoundTripBytes);
}

Clock::duration Link::patience() const {
  constexpr Seconds kLeast(0.3);
  constexpr Seconds kAtFirst(1.5);
  const std::lock_guard lock(mutex_);
  return std::chrono::duration_cast<Clock::duration>(latency_ ? std::max(4 * *latency_, kLeast)
                                                              : kAtFirst);
}

bool Link::TakeSpareRequest() {
  const std::lock_guard lock(mutex_);
  const bool may = spare_requests_ < 2 + answers_ / 10;
  spare_requests_ += may ? 1 : 0;
  return may;
}

}  // namespace lakesift::http
