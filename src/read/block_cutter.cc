#include "read/block_cutter.h"

#include <algorithm>

#include "base/text.h"
#include "codec/text_encoding.h"
#include "read/sniff.h"
#include "read/text_input.h"

namespace lakesift {

BlockCutter::BlockCutter(const TextLayout& layout, std::unique_ptr<ByteStream> stream, Ahead end,
                         size_t block_bytes)
    : layout_(layout),
      format_(*ForwardFormatNamed(layout.format)),
      encoding_(layout.options.encoding.value_or(TextEncoding::kUtf8)),
      stream_(Decoded(std::move(stream), TranscoderFor(encoding_))),
      end_(end),
      block_bytes_(block_bytes),
      position_(layout.start) {}

std::optional<PlacedBlock> BlockCutter::Next() {
  while (stream_) {
    if (uncut_.size() >= kMaxRecordBytes) {
      FailBadData("line {}: the record is longer than {}; a quote or a bracket may be left open",
                  position_.line, FormatBytes(kMaxRecordBytes));
    }
    // Doubling keeps the work on a long record linear.
    const size_t size = std::max(block_bytes_, std::min(2 * uncut_.size(), kMaxRecordBytes));
    Buffer buffer;
    try {
      buffer.Reserve(size + kPadding);
      buffer.Append(uncut_.data(), uncut_.size());
      if (!Fill(*stream_, buffer, size, true)) stream_.reset();
    } catch (const BatchTooLarge& error) {
      throw error.In(fmt::format(
          "line {}: the record is too long, or leaves a quote or a bracket open", position_.line));
    } catch (const Error& error) {
      failure_ = error;
      stream_.reset();
    }
    const Bytes text = std::move(buffer);
    PlacedBlock placed{format_.cut(layout_, text, stream_ || failure_ ? Ahead::kMoreText : end_),
                       position_};
    const TextBlock& block = placed.block;
    uncut_ = text.From(block.text.size());
    position_ = {position_.byte + EncodedSize(block.text.text(), encoding_),
                 position_.row + block.records.size(), position_.line + block.lines};
    if (!block.records.empty()) return placed;
  }
  if (failure_) throw failure_->In(fmt::format("line {}", position_.line));
  return std::nullopt;
}

}  // namespace lakesift
