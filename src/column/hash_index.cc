#include "column/hash_index.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace lakesift {
namespace {

constexpr int kMostBits = 32;

// A small table is kept emptier, since there a mispredicted probe costs more than its memory.
bool IsCrowded(size_t keys, int bits) { return keys * (bits < 14 ? 8 : 2) > size_t{1} << bits; }

Buffer FreeSlots(int bits, size_t slot_size) {
  if (bits > kMostBits)
    Fail(ErrorKind::kUnsupported, "there are more than 2^{} distinct values", kMostBits - 1);
  Buffer slots(slot_size << bits);
  std::memset(slots.data(), 0xFF, slots.size());
  return slots;
}

}  // namespace

uint64_t HashOfBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void WordIndex::AddAll(const uint64_t* words, size_t count, uint32_t* ids) {
  constexpr size_t kAhead = 16;
  constexpr int kCachedBits = 14;
  for (size_t i = 0; i < count; ++i) {
    if (bits_ > kCachedBits && i + kAhead < count)
      __builtin_prefetch(slots_.as<Slot>() + (HashOfWord(words[i + kAhead]) >> (64 - bits_)));
    ids[i] = Add(words[i]);
  }
}

uint32_t WordIndex::AddNew(uint64_t word) {
  if (IsCrowded(size() + 1, bits_)) Rebuild(bits_ + 1);
  const auto id = static_cast<uint32_t>(size());
  *words_.Extend<uint64_t>(1) = word;
  slots_.as<Slot>()[PlaceOf(word)] = {word, id};
  return id;
}

void WordIndex::Rebuild(int bits) {
  const Buffer old = std::exchange(slots_, FreeSlots(bits, sizeof(Slot)));
  bits_ = bits;
  // Slots are nearly in the order of their hashes, so this writes front to back.
  for (const Slot& slot : std::span(old.as<Slot>(), old.size() / sizeof(Slot))) {
    if (slot.id != kNoId) slots_.as<Slot>()[PlaceOf(slot.word)] = slot;
  }
}

BytesIndex::BytesIndex() {
  *ends_.Extend<uint64_t>(1) = 0;
  bytes_.Reserve(1);
  Rebuild(4);
}

size_t BytesIndex::PlaceOf(std::string_view bytes, uint64_t hash) const {
  const Slot* const slots = slots_.as<Slot>();
  size_t place = hash >> (64 - bits_);
  while (slots[place].id != kNoId &&
         (slots[place].tag != hash >> 32 || (*this)[slots[place].id] != bytes))
    place = (place + 1) & LowBits(bits_);
  return place;
}

uint32_t BytesIndex::Find(std::string_view bytes, uint64_t hash) const {
  return slots_.as<Slot>()[PlaceOf(bytes, hash)].id;
}

uint32_t BytesIndex::Add(std::string_view bytes, uint64_t hash) {
  if (IsCrowded(size() + 1, bits_)) Rebuild(bits_ + 1);
  Slot& slot = slots_.as<Slot>()[PlaceOf(bytes, hash)];
  if (slot.id != kNoId) return slot.id;
  const auto id = static_cast<uint32_t>(size());
  bytes_.Append(bytes.data(), bytes.size());
  *ends_.Extend<uint64_t>(1) = bytes_.size();
  slot = {static_cast<uint32_t>(hash >> 32), id};
  return id;
}

void BytesIndex::Rebuild(int bits) {
  const Buffer old = std::exchange(slots_, FreeSlots(bits, sizeof(Slot)));
  bits_ = bits;
  Slot* const slots = slots_.as<Slot>();
  for (const Slot& slot : std::span(old.as<Slot>(), old.size() / sizeof(Slot))) {
    if (slot.id == kNoId) continue;
    size_t place = slot.tag >> (32 - bits);
    while (slots[place].id != kNoId) place = (place + 1) & LowBits(bits);
    slots[place] = slot;
  }
}

}  // namespace lakesift
