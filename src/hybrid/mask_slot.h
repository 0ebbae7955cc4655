#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "hybrid/hybrid_scan.h"

namespace lakesift {

// Where a filter step leaves its mask. Its stream may be drained on another thread.
template <typename Mask>
class MaskSlot {
 public:
  void Fill(Mask mask) {
    const std::lock_guard lock(mutex_);
    mask_ = std::move(mask);
  }

  // Gives the mask once, and lets go of `slot`. Throws unless it has been filled.
  template <typename Slot>
  static Mask TakeFrom(std::shared_ptr<Slot>& slot) {
    const std::shared_ptr<MaskSlot> held = slot;
    if (!held) FailNoRowMask(false);
    const std::lock_guard lock(held->mutex_);
    if (!held->mask_) FailNoRowMask(true);
    slot.reset();
    return std::move(*held->mask_);
  }

 private:
  std::mutex mutex_;
  std::optional<Mask> mask_;
};

}  // namespace lakesift
