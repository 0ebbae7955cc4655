#pragma once

#include <bit>

#include "table/snapshot/content_files.h"

namespace lakesift {

// The keys of some equality deletes, each with the highest sequence number that deletes it. Null
// equals null. Immutable.
class DeletedKeys {
 public:
  // Reads the files. Errors name them.
  DeletedKeys(const EqualityDeletes& deletes, const FileAccess& access);

  uint64_t bytes() const { return bytes_; }
  // Clears the rows of `live` whose `keys` are deleted from a data file of that `sequence` number.
  void Remove(std::span<const Column> keys, int64_t sequence, Bitmap& live) const;

 private:
  struct Entry {
    uint64_t hash = 0;
    int64_t sequence = 0;
    uint64_t key_offset = 0;
    uint64_t key_size = 0;
  };

  class KeyRows;

  void Add(const KeyRows& rows, int64_t sequence);
  void Index();
  std::string_view KeyOf(const Entry& entry) const {
    return {&key_bytes_[entry.key_offset], entry.key_size};
  }
  size_t FirstSlotOf(uint64_t hash) const { return hash >> (64 - std::countr_zero(slots_.size())); }
  // The slot that holds this key, or else the empty one where it would go.
  size_t SlotOf(uint64_t hash, std::string_view key) const;

  std::vector<Entry> entries_;
  std::string key_bytes_;
  // Most rows are not deleted, and these bits, two for each hash, show that from a fast cache.
  std::vector<uint64_t> sieve_;
  int sieve_shift_ = 0;
  std::vector<uint32_t> slots_;  // One more than an entry's position, or 0.
  uint64_t bytes_ = 0;
};

}  // namespace lakesift
