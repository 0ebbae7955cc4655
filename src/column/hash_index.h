#pragma once

#include <cstdint>
#include <string_view>

#include "base/bits.h"
#include "base/buffer.h"

// Hash tables that number distinct keys from 0, in the order that they come. Their memory counts
// against the budget.
namespace lakesift {

inline constexpr uint32_t kNoId = UINT32_MAX;

// The high bits are the good ones.
constexpr uint64_t HashOfWord(uint64_t word) {
  return (word ^ (word >> 32)) * uint64_t{0x9E3779B97F4A7C15};
}
uint64_t HashOfBytes(std::string_view bytes);

class WordIndex {
 public:
  WordIndex() { Rebuild(4); }

  size_t size() const { return words_.size() / sizeof(uint64_t); }
  size_t ByteSize() const { return words_.size() + slots_.size(); }
  uint64_t operator[](uint32_t id) const { return words_.as<uint64_t>()[id]; }

  uint32_t Find(uint64_t word) const { return slots_.as<Slot>()[PlaceOf(word)].id; }
  uint32_t Add(uint64_t word) {
    const uint32_t id = Find(word);
    return id != kNoId ? id : AddNew(word);
  }
  // The same for many, whose cache misses then overlap.
  void AddAll(const uint64_t* words, size_t count, uint32_t* ids);

 private:
  struct Slot {
    uint64_t word;
    uint32_t id;
  };

  size_t PlaceOf(uint64_t word) const {
    const Slot* const slots = slots_.as<Slot>();
    size_t place = HashOfWord(word) >> (64 - bits_);
    while (slots[place].word != word && slots[place].id != kNoId)
      place = (place + 1) & LowBits(bits_);
    return place;
  }
  uint32_t AddNew(uint64_t word);
  void Rebuild(int bits);

  int bits_ = 0;
  Buffer slots_;
  Buffer words_;
};

class BytesIndex {
 public:
  BytesIndex();

  size_t size() const { return ends_.size() / sizeof(uint64_t) - 1; }
  size_t ByteSize() const { return bytes_.size() + ends_.size() + slots_.size(); }
  std::string_view operator[](uint32_t id) const {
    const uint64_t* const ends = ends_.as<uint64_t>() + id;
    return {bytes_.as<char>() + ends[0], ends[1] - ends[0]};
  }

  uint32_t Find(std::string_view bytes, uint64_t hash) const;
  uint32_t Add(std::string_view bytes) { return Add(bytes, HashOfBytes(bytes)); }
  uint32_t Add(std::string_view bytes, uint64_t hash);
  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(slots_.as<Slot>() + (hash >> (64 - bits_)));
  }

 private:
  struct Slot {
    uint32_t tag;  // The hash's high half.
    uint32_t id;
  };

  size_t PlaceOf(std::string_view bytes, uint64_t hash) const;
  void Rebuild(int bits);

  int bits_ = 0;
  Buffer slots_;
  Buffer ends_;
  Buffer bytes_;
};

}  // namespace lakesift
