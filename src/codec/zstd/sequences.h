#pragma once

#include <cstdint>
#include <span>

#include "codec/zstd/recent_offsets.h"
#include "codec/zstd/sequence_tables.h"

namespace lakesift::zstd {

// So many bytes after a block's literals must be readable.
inline constexpr size_t kLiteralPadding = 64;

// Where a frame's bytes go.
struct Output {
  bool has_enough() const { return next >= stop && stop < end; }

  uint8_t* begin;
  uint8_t* next;
  uint8_t* stop;  // What follows need not be right, and decoding may end here.
  uint8_t* end;
  RecentOffsets recent{};
};

// Runs a block's sequences, and copies the literals that they leave.
void RunSequences(std::span<const uint8_t> section, std::span<const uint8_t> literals,
                  SequenceTables& tables, Output& out);

}  // namespace lakesift::zstd
