#include "base/steering.h"

namespace lakesift {

// A call that fails costs only speed.
void Steering::KeepOffThisCore(pthread_t thread) {
  cpu_set_t cores;
  const int own = sched_getcpu();
  if (allowed_ || own < 0 || pthread_getaffinity_np(thread, sizeof(cores), &cores) != 0) return;
  allowed_ = cores;
  CPU_CLR(own, &cores);
  if (CPU_COUNT(&cores) > 0) pthread_setaffinity_np(thread, sizeof(cores), &cores);
}

void Steering::End() {
  if (allowed_) sched_setaffinity(0, sizeof(*allowed_), &*allowed_);
  allowed_.reset();
}

}  // namespace lakesift
