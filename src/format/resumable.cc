#include "format/resumable.h"

#include "base/runtime/tasks.h"

namespace lakesift {

Fetch* CoroutineFrame::Advance() {
  fetch = callee != nullptr ? callee->Advance() : nullptr;
  if (fetch == nullptr) {
    callee = nullptr;
    handle.resume();
  }
  return fetch;
}

Resumable<> FetchInto(ByteRange range, Bytes& bytes) {
  std::vector<Bytes> fetched = co_await Fetch(range);
  bytes = std::move(fetched[0]);
}

Resumable<> AdvanceTogether(std::vector<CoroutineFrame*> frames, bool in_parallel) {
  const auto advance = [&frames](size_t i) {
    frames[i]->Advance();
    if (frames[i]->failure) std::rethrow_exception(frames[i]->failure);
  };
  while (!frames.empty()) {
    if (in_parallel) {
      ParallelFor(frames.size(), advance);
    } else {
      for (size_t i = 0; i < frames.size(); ++i) advance(i);
    }
    std::erase_if(frames, [](const CoroutineFrame* frame) { return frame->fetch == nullptr; });

    if (frames.empty()) break;

    std::vector<ByteRange> ranges;
    for (const CoroutineFrame* frame : frames)
      ranges.insert(ranges.end(), frame->fetch->ranges().begin(), frame->fetch->ranges().end());
    Fetch round = Fetch::Round(std::move(ranges));
    std::vector<Bytes> buffers = co_await round;
    auto next = std::make_move_iterator(buffers.begin());
    for (const CoroutineFrame* frame : frames) {
      const auto first = next;
      next += std::ssize(frame->fetch->ranges());
      frame->fetch->Supply({first, next});
    }
  }
}

}  // namespace lakesift
