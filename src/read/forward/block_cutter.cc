#include "read/forward/block_cutter.h"

#include <algorithm>
#include <cstring>

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "read/forward/sniff.h"
#include "read/forward/text_encoding.h"
#include "read/forward/text_input.h"

namespace lakesift {

// What a piece tells the next.
struct Seam {
  void EndGuessing() {
    if (!guessed.is_finished()) guessed.Finish();
  }
  void Settle() {
    EndGuessing();
    if (!settled.is_finished()) settled.Finish();
  }

  Completion guessed;
  std::optional<Bytes> guess;  // Of `uncut`.

  Completion settled;
  std::optional<Position> position;  // Of `uncut`. Nothing if an earlier piece failed.
  std::vector<Bytes> uncut;
  size_t uncut_size = 0;
  size_t tried_size = 0;  // How much of it is known to hold no whole record.
};

namespace {

// For the start of a record that the piece before leaves. A longer one costs a copy of the piece.
constexpr size_t kHeadroom = 4096;
// How much of a piece's end the guess looks at.
constexpr size_t kMostTailBytes = size_t{64} << 10;

TextEncoding EncodingOf(const TextLayout& layout) {
  return layout.options.encoding.value_or(TextEncoding::kUtf8);
}

std::shared_ptr<Seam> FirstSeam(Position start) {
  auto seam = std::make_shared<Seam>();
  seam->guess = Bytes();
  seam->position = start;
  seam->Settle();
  return seam;
}

}  // namespace

TextPiece::TextPiece(const TextLayout& layout, std::shared_ptr<Seam> before)
    : layout_(layout),
      format_(*ForwardFormatNamed(layout.format)),
      before_(std::move(before)),
      after_(std::make_shared<Seam>()) {}

TextPiece::~TextPiece() {
  if (after_) after_->Settle();
}

PlacedBlock TextPiece::Cut() try {
  PlacedBlock placed = CutAndHandOn();
  after_->Settle();
  before_.reset();
  text_ = {};
  return placed;
} catch (const BatchTooLarge& error) {
  after_->Settle();
  before_->settled.Wait();
  const std::string line = fmt::format("line {}", before_->position.value_or(Position()).line);
  throw error.In(before_->tried_size == 0
                     ? line
                     : line + ": the record is too long, or leaves a quote or a bracket open");
} catch (...) {
  after_->Settle();
  throw;
}

void TextPiece::Fetch() {
  buffer_.Reserve(kHeadroom + range_.length + kPadding);
  buffer_.Resize(kHeadroom + range_.length);
  const ReadRequest request{range_.offset, {buffer_.data() + kHeadroom, range_.length}};
  try {
    if (range_.length > 0) file_->Read({&request, 1}, *counters_);
  } catch (const Error& error) {
    failure_ = error;
  }
  file_.reset();
}

// The first call may use the headroom.
Bytes TextPiece::PrecededBy(std::span<const Bytes> uncut) {
  if (buffer_.size() > 0) {
    const bool fits = uncut.size() == 1 && uncut[0].size() <= kHeadroom;
    const size_t start = kHeadroom - (fits ? uncut[0].size() : 0);
    if (fits) std::memcpy(buffer_.data() + start, uncut[0].data(), uncut[0].size());
    const Bytes all = std::move(buffer_);
    text_ = all.From(kHeadroom);
    if (fits) return all.From(start);
  }
  std::vector<Bytes> parts(uncut.begin(), uncut.end());
  parts.push_back(text_);
  return Bytes::Joined(parts);
}

PlacedBlock TextPiece::CutAndHandOn() {
  if (file_) Fetch();
  const size_t size = failure_ ? 0 : buffer_.size() - kHeadroom;
  if (size > 0 && ahead_ == Ahead::kMoreText) {
    const std::string_view tail =
        AsText({buffer_.data() + kHeadroom, size}).substr(size - std::min(size, kMostTailBytes));
    if (const std::optional<size_t> cut = format_.guess_cut(layout_, tail))
      after_->guess = Bytes::CopyOf(AsBytes(tail.substr(*cut)));
  }
  after_->EndGuessing();

  Bytes text;
  std::optional<TextBlock> block;
  before_->guessed.Wait();
  if (before_->guess && !failure_) {
    text = PrecededBy({&*before_->guess, 1});
    block = format_.cut(layout_, text, ahead_);
  }
  before_->settled.Wait();
  if (!before_->position) Fail(ErrorKind::kCancelled, "an earlier part of the file failed");
  const Position start = *before_->position;
  const size_t whole_size = before_->uncut_size + size;

  if (!block || text.size() != whole_size) {
    block.reset();
    text = {};
    if (failure_) throw failure_->In(fmt::format("line {}", start.line));
    if (before_->tried_size >= kMaxRecordBytes) {
      FailBadData("line {}: the record is longer than {}; a quote or a bracket may be left open",
                  start.line, FormatBytes(kMaxRecordBytes));
    }
    // Trying again only at twice the size keeps the work on a long record linear.
    if (whole_size < std::min(2 * before_->tried_size, kMaxRecordBytes) &&
        ahead_ == Ahead::kMoreText && !has_paused_) {
      before_->uncut.push_back(PrecededBy({}));
      after_->uncut = std::move(before_->uncut);
      after_->uncut_size = whole_size;
      after_->tried_size = before_->tried_size;
      after_->position = start;
      return {{}, start};
    }
    text = PrecededBy(before_->uncut);
    before_->uncut.clear();
    block = format_.cut(layout_, text, ahead_);
  }
  const size_t cut = block->text.size();
  // A short rest should not keep a whole piece alive.
  after_->uncut = {text.size() - cut > kHeadroom ? text.From(cut)
                                                 : Bytes::CopyOf(text.From(cut).span())};
  after_->uncut_size = text.size() - cut;
  after_->tried_size = cut == 0 ? text.size() : 0;
  after_->position = {start.byte + EncodedSize(block->text.text(), EncodingOf(layout_)),
                      start.row + block->records.size(), start.line + block->lines};
  return {std::move(*block), start};
}

BlockCutter::BlockCutter(const TextLayout& layout, std::unique_ptr<ByteStream> stream, Ahead end,
                         size_t block_bytes)
    : layout_(layout),
      end_(end),
      block_bytes_(block_bytes),
      offset_(layout.start.byte),
      seam_(FirstSeam(layout.start)),
      stream_(Decoded(std::move(stream), TranscoderFor(EncodingOf(layout)))) {}

BlockCutter::BlockCutter(const TextLayout& layout, std::shared_ptr<const InputFile> file,
                         uint64_t size, Ahead end, size_t block_bytes, Counters& counters)
    : layout_(layout),
      end_(end),
      block_bytes_(block_bytes),
      offset_(std::min(layout.start.byte, size)),
      seam_(FirstSeam(layout.start)),
      file_(std::move(file)),
      size_(size),
      counters_(&counters) {}

std::optional<TextPiece> BlockCutter::Next() {
  if (!seam_) return std::nullopt;
  TextPiece piece(layout_, std::move(seam_));
  if (failure_) {
    piece.failure_ = failure_;
    return piece;
  }
  if (file_) {
    // Remote pieces start small, since a limit may want no more, and then spare round trips.
    const uint64_t worthwhile =
        file_->is_remote() ? 2 * kRoundTripBytes + (offset_ - layout_.start.byte) : UINT64_MAX;
    piece.file_ = file_;
    piece.counters_ = counters_;
    piece.range_ = {offset_, std::min({uint64_t{block_bytes_}, worthwhile, size_ - offset_})};
    if ((offset_ = piece.range_.end()) == size_) piece.ahead_ = end_;
  } else {
    ReadInto(piece);
  }
  if (piece.ahead_ == Ahead::kMoreText) seam_ = piece.after_;
  return piece;
}

void BlockCutter::ReadInto(TextPiece& piece) {
  const size_t size = kHeadroom + block_bytes_;
  piece.buffer_.Reserve(size + kPadding);
  piece.buffer_.Resize(kHeadroom);
  try {
    if (!Fill(*stream_, piece.buffer_, size, true)) piece.ahead_ = end_;
  } catch (const Error& error) {
    failure_ = error;
  }
  piece.has_paused_ = piece.buffer_.size() < size;
  offset_ += piece.buffer_.size() - kHeadroom;
}

}  // namespace lakesift
