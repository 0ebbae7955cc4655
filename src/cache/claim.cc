#include "cache/claim.h"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/runtime/per_process.h"
#include "base/runtime/tasks.h"

namespace lakesift {
namespace {

// Of one process, since a forked child has none of the threads that would end its parent's.
class Claims {
 public:
  // Gives up after `patience`.
  bool TryTake(const FillClaim::Target& target, const void* owner,
               std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    const auto is_open = [&] {
      const auto held = holders_.find(target);
      return held == holders_.end() || held->second.owner == owner;
    };
    if (!ended_.wait_for(lock, patience, is_open)) return false;
    ++holders_.try_emplace(target, Holder{owner}).first->second.claims;
    return true;
  }

  void End(const FillClaim::Target& target) {
    const std::lock_guard lock(mutex_);
    const auto held = holders_.find(target);
    if (--held->second.claims > 0) return;
    holders_.erase(held);
    ended_.notify_all();
  }

 private:
  struct Holder {
    const void* owner;
    size_t claims = 0;
  };

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<FillClaim::Target, Holder> holders_;
};

}  // namespace

FillClaim::FillClaim(const void* cache, const Digest& file, uint64_t place, const void* owner)
    : target_(cache, file, place) {
  auto& claims = PerProcess<Claims>();
  if (claims.TryTake(target_, owner, {})) return;
  RunBlocking([&] {
    while (!claims.TryTake(target_, owner, std::chrono::milliseconds(20))) CheckCancelled();
  });
}

FillClaim::~FillClaim() { PerProcess<Claims>().End(target_); }

}  // namespace lakesift
