#include "table/kept_metadata.h"

#include "base/runtime/kept_state_lock.h"
#include "cache/claim.h"
#include "read/drive.h"

namespace lakesift {
namespace {

bool TryKeep(std::atomic<uint64_t>& kept_bytes, uint64_t bytes) {
  const std::shared_ptr<MemoryBudget>& budget = MemoryBudget::Current();
  const uint64_t most = std::min(kMostKeptBytes, budget ? budget->limit() / 8 : UINT64_MAX);
  if ((kept_bytes += bytes) <= most) return true;
  kept_bytes -= bytes;
  return false;
}

}  // namespace

std::vector<Bytes> KeptIndexes::Read(const InputFile& file, std::span<const ByteRange> ranges,
                                     Counters& counters) {
  std::vector<Bytes> found(ranges.size());
  std::vector<ByteRange> missing;
  auto lock = LockToReadKeptState();
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto kept = ranges_.find({ranges[i].offset, ranges[i].length});
    if (kept != ranges_.end()) found[i] = kept->second;
    if (found[i].empty()) missing.push_back(ranges[i]);
  }
  lock.unlock();
  if (missing.empty()) return found;

  const std::vector<Bytes> fetched = ReadCoalesced(file, missing, counters);
  for (size_t i = 0, next = 0; i < ranges.size(); ++i) {
    if (!found[i].empty()) continue;
    found[i] = fetched[next++];
    if (!TryKeep(*kept_bytes_, found[i].size() + 2 * kPadding)) continue;
    // A copy, since it was fetched along with its neighbours.
    const BudgetScope uncharged(nullptr);
    const Bytes copy = Bytes::CopyOf(found[i].span());
    const LockToChangeKeptState changing;
    ranges_.try_emplace({ranges[i].offset, ranges[i].length}, copy);
  }
  return found;
}

std::shared_ptr<const void> KeptValues::Get(const void* key, const std::function<Loaded()>& load) {
  const auto find = [&] {
    const auto lock = LockToReadKeptState();
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : found->second.lock();
  };
  if (auto value = find()) return value;
  const FillClaim claim(this, {}, reinterpret_cast<uintptr_t>(key), &load);
  if (auto value = find()) return value;
  const Loaded loaded = load();
  const std::shared_ptr<MemoryBudget>& budget = MemoryBudget::Current();
  const uint64_t most = budget ? budget->limit() / 4 : kMostKeptBytes;
  std::vector<Loaded> dropped;  // They are freed after the lock.
  const LockToChangeKeptState changing;
  values_[key] = loaded.value;
  kept_.push_back(loaded);
  for (kept_bytes_ += loaded.bytes; kept_bytes_ > most && kept_.size() > 1; kept_.pop_front())
    kept_bytes_ -= dropped.emplace_back(std::move(kept_.front())).bytes;
  return loaded.value;
}

TableFile KeptFiles::Get(size_t number, bool is_remote, const std::function<TableFile()>& open,
                         bool is_settled) {
  auto lock = LockToReadKeptState();
  if (const auto kept = files_.find(number); kept != files_.end()) {
    TableFile file = kept->second;
    file.was_kept = true;
    lock.unlock();
    file.CheckUnchanged();
    return file;
  }
  lock.unlock();

  const std::shared_ptr<MemoryBudget> share = ShareOfCurrentBudget();
  TableFile file = [&] {
    const BudgetScope scope(share);
    return open();
  }();
  if (file.may_change_unseen || file.is_download || (file.text() != nullptr && !is_settled) ||
      !TryKeep(*kept_bytes_, share->used() + FootprintOf(file.stored_schema())))
    return file;
  share->Leave();
  if (is_remote) file.indexes = std::make_shared<KeptIndexes>(kept_bytes_);
  const LockToChangeKeptState changing;
  return files_.try_emplace(number, std::move(file)).first->second;
}

}  // namespace lakesift
