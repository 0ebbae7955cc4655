#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bits.h"
#include "base/buffer.h"

namespace lakesift {

// A growable run of bits in Arrow's order. The bits past size() in the last word are zero.
class Bitmap {
 public:
  Bitmap() = default;
  Bitmap(size_t size, bool value) { Append(value, size); }

  // `fill` writes the words; it need not clear the bits past `size`.
  template <typename Fill>
  static Bitmap Filled(size_t size, const Fill& fill) {
    Bitmap bitmap;
    bitmap.size_ = size;
    fill(bitmap.words_.Extend<uint64_t>(WordsFor(size)));
    bitmap.ClearTail();
    return bitmap;
  }

  template <typename Test>
  static Bitmap Where(size_t size, const Test& test) {
    return Filled(size, [&](uint64_t* words) { MarkWhere(size, words, test); });
  }

  // Requires `bits` to be padded.
  static Bitmap CopyOf(const uint8_t* bits, size_t first_bit, size_t size);

  size_t size() const { return size_; }
  const uint64_t* words() const { return words_.as<uint64_t>(); }
  const uint8_t* bytes() const { return words_.data(); }

  bool Get(size_t i) const { return GetBit(bytes(), i); }
  void Set(size_t i) { words_.as<uint64_t>()[i / 64] |= uint64_t{1} << (i % 64); }
  void Fill(size_t begin, size_t end, bool value);

  size_t Count() const { return Count(0, size_); }
  size_t Count(size_t begin, size_t end) const;
  // The position of the set bit that has `skip` others between `begin` and itself, or size().
  size_t FindSet(size_t begin, size_t skip = 0) const;
  // The first clear bit at or after `begin`, or size().
  size_t FindClear(size_t begin) const;
  // One past the last set bit in [begin, end), or `begin`.
  size_t EndOfSet(size_t begin, size_t end) const;

  template <typename Visit>
  void ForEachSet(const Visit& visit) const {
    ForEachSetBit(words(), size_, visit);
  }

  void Append(bool value, size_t count = 1);
  // Requires `bits` to be padded.
  void Append(const uint8_t* bits, size_t first_bit, size_t count);
  void Append(const Bitmap& other) { Append(other.bytes(), 0, other.size_); }

  Bitmap Slice(size_t begin, size_t end) const { return CopyOf(bytes(), begin, end - begin); }
  Bitmap Clone() const { return Slice(0, size_); }

  // These require equal sizes.
  Bitmap& operator&=(const Bitmap& other);
  Bitmap& operator|=(const Bitmap& other);
  // The bits at the positions that `mask` has set, moved together.
  Bitmap Gather(const Bitmap& mask) const;

  void Flip();

  // Gives the set bits from `begin` on, in turn, the values of `verdicts`.
  void Refine(size_t begin, const Bitmap& verdicts);

  Bytes Freeze() && { return std::move(words_); }

 private:
  // Requires count <= 64, and no bit of `word` set above them.
  void AppendWord(uint64_t word, size_t count);
  void ClearTail();

  Buffer words_;
  size_t size_ = 0;
};

}  // namespace lakesift
