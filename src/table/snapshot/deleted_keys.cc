#include "table/snapshot/deleted_keys.h"

#include <xxhash.h>

#include <bit>
#include <mutex>

#include "base/memory_budget.h"
#include "base/runtime/tasks.h"
#include "column/gather.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
constexpr uint64_t kSieveBitsPerKey = 16;

// Those that a hash sets in its word of the sieve, which its highest bits choose.
uint64_t SieveBits(uint64_t hash) {
  return uint64_t{1} << (hash >> 26 & 63) | uint64_t{1} << (hash >> 32 & 63);
}

// Requires a valid row of a flat column that is not coded.
std::string_view StoredBytes(const Column& column, size_t row) {
  if (column.type.id == TypeId::kBool) return GetBit(column.values.data(), row) ? "t" : "f";
  if (FamilyOf(column.type) == Family::kBytes) return column.BytesAt(row);
  const size_t width = WidthOf(column.type);
  return {column.values.as<char>() + row * width, width};
}

template <typename Hash>
void MixIn(const Column& column, const Hash& hash_of, std::span<uint64_t> hashes) {
  const auto mix = [&](size_t row, uint64_t value) {
    hashes[row] = (std::rotl(hashes[row], 29) ^ value) * kGoldenRatio;
  };
  if (column.null_count == 0) {
    for (size_t row = 0; row < hashes.size(); ++row) mix(row, hash_of(row));
  } else {
    for (size_t row = 0; row < hashes.size(); ++row)
      mix(row, column.IsValid(row) ? hash_of(row) : 1);
  }
}

}  // namespace

// A batch of keys. The high bits of their hashes are the best.
class DeletedKeys::KeyRows {
 public:
  explicit KeyRows(std::span<const Column> keys) : hashes_(keys[0].length) {
    for (const Column& key : keys) {
      const Column& column = columns_.emplace_back(Decoded(key));
      const size_t width = FamilyOf(column.type) == Family::kBytes ? 0 : WidthOf(column.type);
      if (width == 8) {
        MixIn(
            column, [values = column.values.as<uint64_t>()](size_t row) { return values[row]; },
            hashes_);
      } else if (width == 4) {
        MixIn(
            column,
            [values = column.values.as<uint32_t>()](size_t row) { return uint64_t{values[row]}; },
            hashes_);
      } else {
        const auto hash_of = [&](size_t row) {
          const std::string_view bytes = StoredBytes(column, row);
          return XXH3_64bits(bytes.data(), bytes.size());
        };
        MixIn(column, hash_of, hashes_);
      }
    }
  }

  std::span<const uint64_t> hashes() const { return hashes_; }

  void AppendKey(size_t row, std::string& out) const {
    for (const Column& column : columns_) {
      const std::string_view bytes = column.IsValid(row) ? StoredBytes(column, row) : "";
      const uint32_t size = column.IsValid(row) ? bytes.size() : UINT32_MAX;
      out.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
    }
  }

 private:
  std::vector<Column> columns_;
  std::vector<uint64_t> hashes_;
};

DeletedKeys::DeletedKeys(const EqualityDeletes& deletes, const FileAccess& access) {
  std::mutex mutex;
  MemoryCharge charge;
  ParallelFor(deletes.files.size(), [&](size_t i) {
    ForEachBatch(deletes.files[i].file, deletes.keys, access, [&](std::span<const Column> keys) {
      const KeyRows rows(keys);
      const std::lock_guard lock(mutex);
      Add(rows, deletes.files[i].sequence);
      charge.RaiseTo(bytes_);
    });
  });
  Index();
}

void DeletedKeys::Add(const KeyRows& rows, int64_t sequence) {
  for (size_t row = 0; row < rows.hashes().size(); ++row) {
    const size_t offset = key_bytes_.size();
    rows.AppendKey(row, key_bytes_);
    entries_.push_back({rows.hashes()[row], sequence, offset, key_bytes_.size() - offset});
  }
  if (entries_.size() > INT32_MAX)
    Fail(ErrorKind::kUnsupported,
         "a partition has over 2 billion equality deletes; compact the table");
  bytes_ = key_bytes_.capacity() + entries_.capacity() * sizeof(Entry) +
           entries_.size() * (kSieveBitsPerKey / 8 + 2 * sizeof(uint32_t));
}

void DeletedKeys::Index() {
  sieve_.resize(std::bit_ceil(entries_.size() * kSieveBitsPerKey / 64 + 2));
  sieve_shift_ = 64 - std::countr_zero(sieve_.size());
  slots_.resize(std::bit_ceil(2 * entries_.size() + 2));
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    sieve_[entry.hash >> sieve_shift_] |= SieveBits(entry.hash);
    uint32_t& slot = slots_[SlotOf(entry.hash, KeyOf(entry))];
    if (slot == 0 || entries_[slot - 1].sequence < entry.sequence) slot = i + 1;
  }
}

size_t DeletedKeys::SlotOf(uint64_t hash, std::string_view key) const {
  for (size_t slot = FirstSlotOf(hash);; slot = (slot + 1) & (slots_.size() - 1)) {
    if (slots_[slot] == 0) return slot;
    if (const Entry& entry = entries_[slots_[slot] - 1]; entry.hash == hash && KeyOf(entry) == key)
      return slot;
  }
}

void DeletedKeys::Remove(std::span<const Column> keys, int64_t sequence, Bitmap& live) const {
  const KeyRows rows(keys);
  const std::span<const uint64_t> hashes = rows.hashes();
  const auto is_suspect = [all = hashes.data(), sieve = sieve_.data(),
                           shift = sieve_shift_](size_t row) {
    return (SieveBits(all[row]) & ~sieve[all[row] >> shift]) == 0;
  };
  const Bitmap suspects = Bitmap::Where(hashes.size(), is_suspect);
  // Their cache misses then overlap.
  suspects.ForEachSet([&](size_t row) { __builtin_prefetch(&slots_[FirstSlotOf(hashes[row])]); });
  suspects.ForEachSet([&](size_t row) {
    if (const uint32_t slot = slots_[FirstSlotOf(hashes[row])])
      __builtin_prefetch(&entries_[slot - 1]);
  });
  std::string key;
  suspects.ForEachSet([&](size_t row) {
    key.clear();
    rows.AppendKey(row, key);
    const uint32_t slot = slots_[SlotOf(hashes[row], key)];
    if (slot != 0 && entries_[slot - 1].sequence > sequence) live.Fill(row, row + 1, false);
  });
}

}  // namespace lakesift
