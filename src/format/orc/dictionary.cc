#include "format/orc/dictionary.h"

#include "column/dense_values.h"
#include "format/orc/encoding/integer_runs.h"
#include "format/orc/stream_set.h"

namespace lakesift::orc {

Dictionary::Dictionary(const Stripe& stripe, size_t column, const DataType& type)
    : shared_(stripe.cache()),
      column_(column),
      type_(type),
      encoding_(stripe.footer().EncodingOf(column)),
      lengths_(MakeStream(stripe, column, StreamKind::kLength, Coding::kIntegerRuns)),
      text_(MakeStream(stripe, column, StreamKind::kDictionaryData, Coding::kRaw)) {}

Resumable<> Dictionary::Load() {
  if (slot_) co_return;
  auto slot = shared_.SlotOf(column_);
  // Waiting for another segment that is decoding it would hold up this one's other columns.
  if (const std::unique_lock lock(slot->mutex, std::try_to_lock); lock) entries_ = slot->entries;
  if (!entries_) {
    const RowRanges whole({0, 1});
    std::vector<Resumable<>> work;
    work.push_back(lengths_.Load(whole));
    work.push_back(text_.Load(whole));
    co_await Together(work);
  }
  slot_ = std::move(slot);
}

const std::shared_ptr<const Column>& Dictionary::Entries() {
  if (entries_) return entries_;
  const std::lock_guard lock(slot_->mutex);
  if (!slot_->entries) slot_->entries = std::make_shared<const Column>(Decode());
  lengths_.ReleaseAll();
  text_.ReleaseAll();
  return entries_ = slot_->entries;
}

Column Dictionary::Decode() {
  // In steps, so that memory follows the entries that are there, not those that are claimed.
  constexpr uint64_t kStep = 4096;
  IntegerRuns<uint32_t> lengths(lengths_, encoding_.has_runs_v2, false);
  lengths.Seek(0);
  text_.Seek(0);
  DenseValues entries = DenseValues::For(type_);
  while (entries.count < size()) {
    const size_t step = std::min(kStep, size() - entries.count);
    auto* const ends = entries.values.Extend<uint32_t>(step);
    lengths.Read(step, ends);
    uint64_t end = entries.data.size();
    for (size_t i = 0; i < step; ++i) ends[i] = static_cast<uint32_t>(end += ends[i]);
    if (end > INT32_MAX) Fail(ErrorKind::kUnsupported, "the dictionary holds over 2 GiB of text");
    entries.count += step;
    // Entries differ, so only one of them is empty.
    if (entries.count > end + kStep) lengths_.FailHere("the dictionary's entries are all empty");
    text_.AppendTo(entries.data, end - entries.data.size());
  }
  return std::move(entries).Finish(type_, nullptr);
}

void Dictionary::Release() {
  if (slot_) shared_.Forget(column_);
  slot_.reset();
  entries_.reset();
  lengths_.ReleaseAll();
  text_.ReleaseAll();
}

}  // namespace lakesift::orc
