#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <unordered_map>

#include "base/counters.h"
#include "cache/key.h"
#include "cache/visit.h"
#include "lakesift/cache.h"

namespace lakesift {

// Immutable values by key, counted by reference and charged by size. Thread-safe, and usable in a
// forked child.
//
// Making a value costs more than the read that it spares, so a full cache is slow to change. It
// takes only what was missed before, in place of what has not been used since, and only while its
// entries repay that work with hits. So one large scan displaces nothing, and a working set that
// does not fit leaves a fixed part of itself in the cache.
class MemoryCache {
 public:
  // Leave to make values for a key.
  struct Admission {
    explicit operator bool() const { return bytes > 0; }

    uint64_t bytes = 0;            // About how many.
    CacheVisit::Time displaces{};  // Entries that were last used before this.
  };

  explicit MemoryCache(uint64_t capacity) : capacity_(capacity), credit_(capacity) {}

  uint64_t capacity() const { return capacity_; }

  // Null if it is not there. It is not evicted while the result is held.
  template <typename T>
  std::shared_ptr<const T> Find(const CacheKey& key, const CacheVisit& visit) {
    return std::static_pointer_cast<const T>(FindAny(key, visit));
  }

  // After a miss: whether about `bytes` are worth making for the key.
  Admission Admit(const CacheKey& key, uint64_t bytes, const CacheVisit& visit);
  // Adds or replaces an entry, and returns whether there was room.
  bool Put(const CacheKey& key, std::shared_ptr<const void> value, uint64_t bytes,
           const Admission& admission, const CacheVisit& visit);
  // Both, for a value that is at hand anyway.
  bool Offer(const CacheKey& key, std::shared_ptr<const void> value, uint64_t bytes,
             const CacheVisit& visit);
  // Whether a preload has run out of room.
  bool IsFullFor(const CacheVisit& preload) const {
    return refused_preload_.load() == preload.started;
  }

  // Adds look-ups to the cache's statistics and to those of a run.
  void Count(uint64_t hits, uint64_t misses, Counters& counters);
  // Whether the last run that used it missed nothing, so that the next is likely to be brief.
  bool is_warm() const { return is_warm_.load(std::memory_order_relaxed); }
  void set_warm(bool is_warm) { is_warm_.store(is_warm, std::memory_order_relaxed); }

  CacheStats stats() const;
  void Clear();

 private:
  using Time = CacheVisit::Time;

  struct Entry {
    const CacheKey* key = nullptr;
    std::shared_ptr<const void> value{};
    uint64_t bytes = 0;
    std::atomic<Time> last_use{};
    std::atomic<uint32_t> repayments_due = 0;
    std::atomic<bool> was_hit = false;
  };
  using Entries = std::list<Entry>;

  // The last two runs that missed a key.
  struct Misses {
    Time last{};
    Time before{};
  };

  struct KeyHash {
    size_t operator()(const CacheKey& key) const { return key.Hash(); }
  };

  std::shared_ptr<const void> FindAny(const CacheKey& key, const CacheVisit& visit);
  // These require the lock.
  Time NoteMiss(const CacheKey& key, const CacheVisit& visit);
  bool BringVictimToFront(Time displaces, const CacheVisit& visit, const Entry* spared);
  void Remove(Entries::iterator entry, Entries& removed);

  const uint64_t capacity_;
  Entries entries_;  // Victims are sought from the front, and those that stay go to the back.
  std::unordered_map<CacheKey, Entries::iterator, KeyHash> index_;
  std::unordered_map<uint64_t, Misses> misses_by_hash_;
  uint64_t used_ = 0;
  uint64_t evictions_ = 0;
  uint64_t last_overflow_ = 0;    // The bytes that last found no room. Until then it is 0.
  std::atomic<uint64_t> credit_;  // The bytes that may be made while it is full.
  std::atomic<Time> refused_preload_{};
  std::atomic<bool> is_warm_ = false;
  std::atomic<uint64_t> hits_ = 0;
  std::atomic<uint64_t> misses_ = 0;
};

}  // namespace lakesift
