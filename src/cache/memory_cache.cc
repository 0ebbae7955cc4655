#include "cache/memory_cache.h"

#include <algorithm>

#include "base/runtime/kept_state_lock.h"

namespace lakesift {
namespace {

// Its nodes, its key and the count of its references.
constexpr uint64_t kBytesPerEntry = 320;
// An entry has repaid its making after so many hits.
constexpr uint32_t kRepayments = 4;
// Of the bytes that are refused, one in so many may be made all the same.
constexpr uint64_t kRefusedPerCredit = 128;
// Bounds the search for one victim, unless a preload needs it.
constexpr size_t kMostCandidates = 32;

}  // namespace

std::shared_ptr<const void> MemoryCache::FindAny(const CacheKey& key, const CacheVisit& visit) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  const auto lock = LockToReadKeptState();
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  Entry& entry = *found->second;
  if (entry.last_use.load(kRelaxed) < visit.started) {
    entry.last_use.store(visit.started, kRelaxed);
    entry.was_hit.store(true, kRelaxed);
    if (uint32_t due = entry.repayments_due.load(kRelaxed);
        due > 0 && entry.repayments_due.compare_exchange_strong(due, due - 1, kRelaxed))
      credit_.fetch_add(entry.bytes / kRepayments, kRelaxed);
  }
  return entry.value;
}

// Returns when another run last missed it.
MemoryCache::Time MemoryCache::NoteMiss(const CacheKey& key, const CacheVisit& visit) {
  if (misses_by_hash_.size() > std::max<uint64_t>(16'384, capacity_ / 8192))
    misses_by_hash_.clear();
  Misses& misses = misses_by_hash_[key.Hash()];
  if (misses.last != visit.started) misses = {visit.started, misses.last};
  return misses.before;
}

bool MemoryCache::BringVictimToFront(Time displaces, const CacheVisit& visit, const Entry* spared) {
  size_t left = visit.is_preload ? entries_.size() : std::min(entries_.size(), kMostCandidates);
  for (; left > 0 && displaces != Time(); --left) {
    Entry& entry = entries_.front();
    if (entry.last_use.load() < displaces && entry.value.use_count() == 1 && &entry != spared) {
      if (visit.is_preload || !entry.was_hit.exchange(false)) return true;
      entry.last_use = displaces;  // What has been of use gets a second chance.
    }
    entries_.splice(entries_.end(), entries_, entries_.begin());
  }
  return false;
}

MemoryCache::Admission MemoryCache::Admit(const CacheKey& key, uint64_t bytes,
                                          const CacheVisit& visit) {
  if (visit.is_preload) return {IsFullFor(visit) ? 0 : UINT64_MAX, visit.started};
  const LockToChangeKeptState lock;
  if (last_overflow_ == 0) return {UINT64_MAX};
  const Time missed = NoteMiss(key, visit);
  const uint64_t wanted = std::min(bytes, capacity_ / 4) + kBytesPerEntry;
  const uint64_t credit = std::min(credit_.load(), capacity_);
  // Sizes are only estimates, so free room counts once it would have held the last overflow.
  const bool has_room = capacity_ - used_ >= std::max(wanted, last_overflow_);
  if (credit >= wanted && (has_room || BringVictimToFront(missed, visit, nullptr))) {
    credit_ = credit - wanted;
    return {wanted, missed};
  }
  credit_ = credit + bytes / kRefusedPerCredit;
  return {};
}

// Values are destroyed after the lock has been let go.
void MemoryCache::Remove(Entries::iterator entry, Entries& removed) {
  used_ -= entry->bytes;
  index_.erase(index_.find(*entry->key));
  removed.splice(removed.end(), entries_, entry);
}

bool MemoryCache::Put(const CacheKey& key, std::shared_ptr<const void> value, uint64_t bytes,
                      const Admission& admission, const CacheVisit& visit) {
  bytes += kBytesPerEntry;
  Entries removed;
  Entries fresh(1);
  const LockToChangeKeptState lock;
  const auto found = index_.find(key);
  const Entry* const old = found != index_.end() ? &*found->second : nullptr;
  const uint64_t growth = bytes - std::min(bytes, old != nullptr ? old->bytes : 0);
  while (growth > capacity_ - used_) {
    ++evictions_;
    if (bytes > capacity_ || !BringVictimToFront(admission.displaces, visit, old)) {
      last_overflow_ = std::min(growth, capacity_ / 4 + 1);
      NoteMiss(key, visit);
      if (visit.is_preload) refused_preload_ = visit.started;
      return false;
    }
    Remove(entries_.begin(), removed);
  }
  if (old != nullptr) Remove(found->second, removed);
  Entry& entry = fresh.front();
  entry.key = &index_.emplace(key, fresh.begin()).first->first;
  entry.value = std::move(value);
  entry.bytes = bytes;
  entry.last_use = visit.started;
  entry.repayments_due = old == nullptr && admission.bytes < UINT64_MAX ? kRepayments : 0;
  entries_.splice(entries_.end(), fresh);
  used_ += bytes;
  return true;
}

bool MemoryCache::Offer(const CacheKey& key, std::shared_ptr<const void> value, uint64_t bytes,
                        const CacheVisit& visit) {
  const Admission admission = Admit(key, bytes, visit);
  return admission && Put(key, std::move(value), bytes, admission, visit);
}

void MemoryCache::Count(uint64_t hits, uint64_t misses, Counters& counters) {
  if (hits > 0) {
    hits_.fetch_add(hits, std::memory_order_relaxed);
    counters.Add(&Metrics::cache_hits, hits);
  }
  if (misses > 0) {
    misses_.fetch_add(misses, std::memory_order_relaxed);
    counters.Add(&Metrics::cache_misses, misses);
  }
}

CacheStats MemoryCache::stats() const {
  const auto lock = LockToReadKeptState();
  return {used_, hits_, misses_, evictions_};
}

void MemoryCache::Clear() {
  Entries removed;
  const LockToChangeKeptState lock;
  removed.swap(entries_);
  index_.clear();
  misses_by_hash_.clear();
  used_ = last_overflow_ = 0;
  credit_ = capacity_;
  is_warm_ = false;
}

}  // namespace lakesift
