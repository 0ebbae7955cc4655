#include "column/bitmap.h"

#include <cassert>

namespace lakesift {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

// The 64 bits that start at any position.
uint64_t LoadWord(const uint8_t* bits, size_t first_bit) {
  return static_cast<uint64_t>(Load<UInt128>(bits + first_bit / 8) >> (first_bit % 8));
}

// Calls visit(index, mask) for each word that overlaps [begin, end), with the bits inside it.
template <typename Visit>
void ForEachWord(size_t begin, size_t end, const Visit& visit) {
  if (begin >= end) return;
  const size_t last = (end - 1) / 64;
  uint64_t mask = ~LowBits(begin % 64);
  if (begin / 64 < last) {
    visit(begin / 64, mask);
    mask = kAllBits;
    for (size_t w = begin / 64 + 1; w < last; ++w) visit(w, kAllBits);
  }
  visit(last, mask & LowBits(end - last * 64));
}

// Moves each bit of `subset` to its rank among the bits of `mask`.
uint64_t RankBits(uint64_t subset, uint64_t mask) {
  uint64_t ranked = 0;
  for (; subset != 0; subset &= subset - 1) {
    ranked |= uint64_t{1} << std::popcount(mask & ((subset & (0 - subset)) - 1));
  }
  return ranked;
}

}  // namespace

Bitmap Bitmap::CopyOf(const uint8_t* bits, size_t first_bit, size_t size) {
  return Filled(size, [&](uint64_t* words) {
    for (size_t w = 0; w < WordsFor(size); ++w) words[w] = LoadWord(bits + 8 * w, first_bit);
  });
}

void Bitmap::Fill(size_t begin, size_t end, bool value) {
  auto* words = words_.as<uint64_t>();
  ForEachWord(begin, end, [=](size_t w, uint64_t mask) {
    words[w] = value ? words[w] | mask : words[w] & ~mask;
  });
}

size_t Bitmap::Count(size_t begin, size_t end) const {
  size_t count = 0;
  ForEachWord(begin, end,
              [&](size_t w, uint64_t mask) { count += std::popcount(words()[w] & mask); });
  return count;
}

size_t Bitmap::FindSet(size_t begin, size_t skip) const {
  uint64_t mask = ~LowBits(begin % 64);
  for (size_t w = begin / 64; w < WordsFor(size_); ++w, mask = kAllBits) {
    uint64_t word = words()[w] & mask;
    const size_t here = std::popcount(word);
    if (skip < here) {
      for (; skip > 0; --skip) word &= word - 1;
      return w * 64 + std::countr_zero(word);
    }
    skip -= here;
  }
  return size_;
}

size_t Bitmap::FindClear(size_t begin) const {
  uint64_t mask = ~LowBits(begin % 64);
  for (size_t w = begin / 64; w < WordsFor(size_); ++w, mask = kAllBits) {
    if (const uint64_t clear = ~words()[w] & mask) return w * 64 + std::countr_zero(clear);
  }
  return size_;
}

size_t Bitmap::EndOfSet(size_t begin, size_t end) const {
  if (end <= begin) return begin;
  size_t w = (end - 1) / 64;
  uint64_t word = words()[w] & LowBits(end - 64 * w);
  while (word == 0 && w > begin / 64) word = words()[--w];
  return std::max<size_t>(begin, word == 0 ? 0 : 64 * w + std::bit_width(word));
}

void Bitmap::Append(bool value, size_t count) {
  const size_t old_words = WordsFor(size_);
  const size_t new_words = WordsFor(size_ + count) - old_words;
  if (new_words > 0) std::memset(words_.Extend<uint64_t>(new_words), 0, 8 * new_words);
  if (value) Fill(size_, size_ + count, true);
  size_ += count;
}

void Bitmap::Append(const uint8_t* bits, size_t first_bit, size_t count) {
  words_.Reserve(8 * WordsFor(size_ + count));
  if (size_ % 64 == 0 && first_bit % 8 == 0) {
    words_.Append(bits + first_bit / 8, 8 * WordsFor(count));
    size_ += count;
    return ClearTail();
  }
  for (size_t done = 0; done < count; done += 64) {
    const size_t step = std::min<size_t>(64, count - done);
    AppendWord(LoadWord(bits, first_bit + done) & LowBits(step), step);
  }
}

void Bitmap::AppendWord(uint64_t word, size_t count) {
  const size_t used = size_ % 64;
  words_.Resize(8 * WordsFor(size_ + count));
  uint64_t* last = words_.as<uint64_t>() + size_ / 64;
  if (used == 0) {
    last[0] = word;
  } else {
    last[0] |= word << used;
    last[1] = word >> (64 - used);
  }
  size_ += count;
}

Bitmap& Bitmap::operator&=(const Bitmap& other) {
  assert(size_ == other.size_);
  auto* words = words_.as<uint64_t>();
  for (size_t w = 0, end = WordsFor(size_); w < end; ++w) words[w] &= other.words()[w];
  return *this;
}

Bitmap& Bitmap::operator|=(const Bitmap& other) {
  assert(size_ == other.size_);
  auto* words = words_.as<uint64_t>();
  for (size_t w = 0, end = WordsFor(size_); w < end; ++w) words[w] |= other.words()[w];
  return *this;
}

Bitmap Bitmap::Gather(const Bitmap& mask) const {
  assert(size_ == mask.size_);
  Bitmap gathered;
  gathered.words_.Reserve(8 * WordsFor(size_));
  for (size_t w = 0; w < WordsFor(size_); ++w) {
    const uint64_t wanted = mask.words()[w];
    if (wanted == 0) continue;
    const int count = std::popcount(wanted);
    const uint64_t set = words()[w] & wanted;
    // Walk whichever is fewer, the set bits or the clear ones.
    const uint64_t word = wanted == kAllBits ? set
                          : 2 * std::popcount(set) <= count
                              ? RankBits(set, wanted)
                              : RankBits(set ^ wanted, wanted) ^ LowBits(count);
    gathered.AppendWord(word, count);
  }
  return gathered;
}

void Bitmap::Flip() {
  auto* words = words_.as<uint64_t>();
  for (size_t w = 0, end = WordsFor(size_); w < end; ++w) words[w] = ~words[w];
  ClearTail();
}

void Bitmap::Refine(size_t begin, const Bitmap& verdicts) {
  uint64_t mask = ~LowBits(begin % 64);
  for (size_t w = begin / 64, used = 0; used < verdicts.size_; ++w, mask = kAllBits) {
    uint64_t& word = words_.as<uint64_t>()[w];
    uint64_t pending = word & mask;
    const size_t count = std::min<size_t>(std::popcount(pending), verdicts.size_ - used);
    uint64_t failed = ~LoadWord(verdicts.bytes(), used) & LowBits(count);
    used += count;
    if (pending == kAllBits) {
      word ^= failed;
      continue;
    }
    uint64_t cleared = 0;
    for (; failed != 0; failed >>= 1, pending &= pending - 1) {
      cleared |= pending & (0 - pending) & (0 - (failed & 1));
    }
    word ^= cleared;
  }
}

void Bitmap::ClearTail() {
  if (size_ % 64 != 0) words_.as<uint64_t>()[size_ / 64] &= LowBits(size_ % 64);
}

}  // namespace lakesift
