#pragma once

#include <cstring>

#include "cuda/kernels/bytes.h"
#include "cuda/kernels/tasks.h"

// Reading, writing and comparing cells. Each function is the work of one lane.
namespace lakesift::cuda {

LAKESIFT_PORTABLE uint32_t WordsIn(uint32_t width) { return (width + 7) / 8; }

LAKESIFT_PORTABLE uint64_t CountOf(const Cells& cells) { return cells.bytes.size / cells.width; }

LAKESIFT_PORTABLE bool IsValid(const Cells& cells, uint64_t cell) {
  return cells.valid.size == 0 || cells.valid[cell] != 0;
}

// Up to 8 bytes of a cell, from byte 8 * `word` on.
LAKESIFT_PORTABLE uint64_t LoadWord(ByteSpan cells, uint32_t width, uint64_t cell,
                                    uint32_t word = 0) {
  if (width % 8 == 0) return cells.As<uint64_t>()[cell * (width / 8) + word];
  if (width == 4) return cells.As<uint32_t>()[cell];
  return LoadLittle(cells, cell * width + 8 * word, width - 8 * word);
}

LAKESIFT_PORTABLE void StoreWord(ByteSpan cells, uint32_t width, uint64_t cell, uint32_t word,
                                 uint64_t value) {
  if (width % 8 == 0) {
    cells.As<uint64_t>()[cell * (width / 8) + word] = value;
  } else if (width == 4) {
    cells.As<uint32_t>()[cell] = static_cast<uint32_t>(value);
  } else {
    StoreLittle(cells, cell * width + 8 * word, width - 8 * word, value);
  }
}

// Of a number of `width` bytes, from 1 to 8.
LAKESIFT_PORTABLE uint64_t SignExtended(uint64_t value, uint32_t width) {
  const uint32_t spare = 64 - 8 * width;
  return static_cast<uint64_t>(static_cast<int64_t>(value << spare) >> spare);
}

// All ones if the top bit is set, else zero.
LAKESIFT_PORTABLE uint64_t SignOf(uint64_t word) { return 0 - (word >> 63); }

LAKESIFT_PORTABLE ByteSpan BytesAt(const Cells& cells, uint64_t cell) {
  if (cells.kind == CellKind::kFixedBytes)
    return cells.bytes.Slice(cell * cells.width, cells.width);
  const Span<uint64_t> words = cells.bytes.As<uint64_t>();
  return {words[2 * cell], words[2 * cell + 1]};
}

template <typename To, typename From>
LAKESIFT_PORTABLE To BitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

LAKESIFT_PORTABLE double HalfToDouble(uint64_t half) {
  const uint64_t exponent = half >> 10 & 31;
  const uint64_t fraction = half & 1023;
  const double size =
      exponent == 0
          ? static_cast<double>(fraction) * 0x1p-24
          : BitCast<double>((exponent == 31 ? 2047 : exponent - 15 + 1023) << 52 | fraction << 42);
  return (half & 0x8000) != 0 ? -size : size;
}

LAKESIFT_PORTABLE double FloatAt(const Cells& cells, uint64_t cell) {
  const uint64_t bits = LoadWord(cells.bytes, cells.width, cell);
  if (cells.width == 8) return BitCast<double>(bits);
  return cells.width == 4 ? BitCast<float>(static_cast<uint32_t>(bits)) : HalfToDouble(bits);
}

// A word of a whole number, whose sign goes on for ever.
LAKESIFT_PORTABLE uint64_t WholeWord(const Cells& cells, uint64_t cell, uint32_t word) {
  const uint32_t last = WordsIn(cells.width) - 1;
  const uint64_t stored = LoadWord(cells.bytes, cells.width, cell, Least(word, last));
  if (cells.kind == CellKind::kUnsigned) return word > last ? 0 : stored;
  const uint64_t extended = SignExtended(stored, Least(cells.width, 8U));
  return word > last ? SignOf(extended) : extended;
}

template <typename T>
LAKESIFT_PORTABLE Order OrderOf(T a, T b) {
  return a < b ? kLess : a > b ? kGreater : a == b ? kEqual : kUnordered;
}

LAKESIFT_PORTABLE Order CompareBytes(ByteSpan a, ByteSpan b) {
  for (uint64_t i = 0; i < Least(a.size, b.size); ++i) {
    if (a[i] != b[i]) return OrderOf(a[i], b[i]);
  }
  return OrderOf(a.size, b.size);
}

// Requires two floats, two runs of bytes or two whole numbers. Their widths may differ.
LAKESIFT_PORTABLE Order Compare(const Cells& a, uint64_t i, const Cells& b, uint64_t j) {
  if (a.kind == CellKind::kFloat) return OrderOf(FloatAt(a, i), FloatAt(b, j));
  if (a.kind >= CellKind::kFixedBytes) return CompareBytes(BytesAt(a, i), BytesAt(b, j));
  // The top word is signed. An unsigned number needs a word more for that to hold.
  uint32_t word = WordsIn(a.width > b.width ? a.width : b.width);
  if (a.kind == CellKind::kSigned && b.kind == CellKind::kSigned) --word;
  Order order = OrderOf(static_cast<int64_t>(WholeWord(a, i, word)),
                        static_cast<int64_t>(WholeWord(b, j, word)));
  for (; order == kEqual && word > 0; --word)
    order = OrderOf(WholeWord(a, i, word - 1), WholeWord(b, j, word - 1));
  return order;
}

}  // namespace lakesift::cuda
