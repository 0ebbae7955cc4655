#pragma once

#include "cuda/kernels/encodings.h"
#include "cuda/kernels/masks.h"
#include "cuda/kernels/plain_strings.h"

namespace lakesift::cuda {

// Takes 32 rows at a time, a lane to each, up to the last that is wanted. What ends the loop is the
// same in every lane; what one lane finds wrong with its own value it only reports.
template <typename Values>
LAKESIFT_PORTABLE Fault DecodeRows(const Warp& warp, const EncodedPage& page, MaskSpan mask,
                                   RunReader levels, Values values, Status status) {
  uint32_t written = 0;
  for (uint32_t row = 0; row < page.rows && written < page.wanted; row += kLanes) {
    const uint32_t count = Least(kLanes, page.rows - row);
    uint32_t present = FirstLanes(count);
    uint32_t wanted = present;
    if (page.wanted < page.rows) wanted &= BitsFrom(mask, page.first_row + row);

    if (page.max_level > 0) {
      const uint32_t level = levels.Read(count, warp.lane);
      if (levels.failed()) return Fault::kLevels;
      if (level > page.max_level) status.Report(page.place, Fault::kLevelTooHigh);
      present = warp.Ballot(level == page.max_level);
    }
    if (present != 0) {
      const Fault fault = values.Advance(warp, CountBits(present), warp.RankIn(present));
      if (fault != Fault::kNone) return fault;
    }

    if (warp.IsIn(wanted)) {
      const uint32_t cell = written + warp.RankIn(wanted);
      if (page.max_level > 0) page.valid[cell] = warp.IsIn(present) ? 1 : 0;
      if (!warp.IsIn(present)) {
        StoreInteger(page, cell, 0);
      } else if (const Fault fault = values.Store(page, cell); fault != Fault::kNone) {
        status.Report(page.place, fault);
      }
    }
    written += CountBits(wanted);
  }
  return Fault::kNone;
}

LAKESIFT_PORTABLE Fault DecodePage(const Warp& warp, const EncodedPage& page, MaskSpan mask,
                                   Status status) {
  ByteCursor body(page.body);
  const ByteSpan level_bytes = page.body_has_levels ? body.Take(body.Number(4)) : page.levels;
  if (body.failed()) return Fault::kLevels;
  uint32_t level_width = 0;
  while (page.max_level >> level_width != 0) ++level_width;
  const RunReader levels(level_bytes, level_width);

  const ByteSpan bytes = body.rest();
  const auto decode = [&](auto values) {
    return DecodeRows(warp, page, mask, levels, values, status);
  };
  switch (page.layout) {
    case ValueLayout::kPlainBits: return decode(PlainBits(bytes));
    case ValueLayout::kPlainStrings: return decode(PlainStrings(bytes));
    case ValueLayout::kRunsOfBits:
    case ValueLayout::kCodes: return decode(RunValues(bytes, page.layout == ValueLayout::kCodes));
    case ValueLayout::kDelta: return decode(DeltaValues(bytes));
    default:
      return decode(FixedValues(bytes, page.type.stored_width, page.layout == ValueLayout::kSplit));
  }
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const DecodePages& task, Status status) {
  const EncodedPage page = task.pages[warp.index];
  const Fault fault = DecodePage(warp, page, task.mask, status);
  if (fault != Fault::kNone) status.Report(page.place, fault);
}

}  // namespace lakesift::cuda
