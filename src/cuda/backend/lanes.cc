// The fortified longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "cuda/backend/lanes.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "cuda/kernels/warp.h"

// AddressSanitizer, if it is there, must be told of each change of stack.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, size_t* size);
}

namespace lakesift::cuda::emulator {
namespace {

struct Stack {
  const void* bottom = nullptr;
  size_t size = 0;
  void* saved = nullptr;  // The sanitizer's, while another stack is in use.

  void LeaveFor(const Stack& next) {
    if (__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(&saved, next.bottom, next.size);
  }
  void ArriveFrom(Stack& previous) const {
    if (__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(saved, &previous.bottom, &previous.size);
  }
};

// makecontext starts a lane. Later switches are jumps, since swapcontext makes a system call.
class Lanes {
 public:
  static Lanes& OfThisThread() {
    thread_local Lanes lanes;
    return lanes;
  }

  void Run(const std::function<void(uint32_t)>& body) {
    body_ = &body;
    do {
      // Any odd step visits all 32.
      shuffle_ = shuffle_ * 1'664'525 + 1'013'904'223;
      const uint32_t first = shuffle_ >> 27;
      const uint32_t step = shuffle_ >> 22 | 1;
      for (uint32_t turn = 0; turn < kLanes; ++turn) Resume((first + turn * step) % kLanes);
      if (std::count(lines_.begin(), lines_.end(), lines_[0]) != kLanes)
        Trap("the lanes of a warp have parted ways");
      shared_ = offered_;
    } while (lines_[0] != kFinished);
  }

  const uint64_t* Meet(uint64_t value, int line) {
    offered_[current_] = value;
    lines_[current_] = line;
    lanes_[current_].stack.LeaveFor(scheduler_stack_);
    if (_setjmp(lanes_[current_].paused) == 0) _longjmp(scheduler_, 1);
    lanes_[current_].stack.ArriveFrom(scheduler_stack_);
    return shared_.data();
  }

 private:
  static constexpr int kFinished = 0;
  static constexpr size_t kStackSize = size_t{128} << 10;

  struct Lane {
    std::unique_ptr<std::array<char, kStackSize>> memory =
        std::make_unique_for_overwrite<std::array<char, kStackSize>>();
    Stack stack{memory->data(), kStackSize};
    bool has_started = false;
    std::jmp_buf paused{};
  };

  static void Work() {
    Lanes& self = OfThisThread();
    self.lanes_[self.current_].stack.ArriveFrom(self.scheduler_stack_);
    for (;; self.Meet(0, kFinished)) (*self.body_)(self.current_);
  }

  [[gnu::noinline]] void Resume(uint32_t lane) {
    current_ = lane;
    scheduler_stack_.LeaveFor(lanes_[current_].stack);
    if (_setjmp(scheduler_) == 0) Enter(lanes_[current_]);
    scheduler_stack_.ArriveFrom(lanes_[current_].stack);
  }

  [[gnu::noinline]] void Enter(Lane& lane) {
    if (lane.has_started) _longjmp(lane.paused, 1);
    lane.has_started = true;
    if (getcontext(&start_) != 0) Trap("a lane cannot be made");
    start_.uc_stack.ss_sp = lane.memory->data();
    start_.uc_stack.ss_size = kStackSize;
    start_.uc_link = nullptr;
    makecontext(&start_, Work, 0);
    setcontext(&start_);
    Trap("a lane cannot be started");
  }

  std::array<Lane, kLanes> lanes_{};
  std::jmp_buf scheduler_{};
  Stack scheduler_stack_;
  ucontext_t start_{};
  const std::function<void(uint32_t)>* body_ = nullptr;
  uint32_t current_ = 0;
  uint32_t shuffle_ = 0;
  std::array<int, kLanes> lines_{};
  std::array<uint64_t, kLanes> offered_{};
  std::array<uint64_t, kLanes> shared_{};  // What was offered at the last meeting.
};

}  // namespace

void RunWarp(const std::function<void(uint32_t lane)>& body) { Lanes::OfThisThread().Run(body); }

const uint64_t* Meet(uint64_t value, int line) { return Lanes::OfThisThread().Meet(value, line); }

void Trap(const char* mistake) {
  std::fprintf(stderr, "lakesift's CUDA emulator: %s\n", mistake);
  std::abort();
}

}  // namespace lakesift::cuda::emulator
