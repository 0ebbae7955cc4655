#include "read/forward/text_file.h"

#include <algorithm>

#include "base/int256.h"
#include "base/text.h"
#include "read/forward/text_encoding.h"
#include "read/forward/text_input.h"

namespace lakesift {
namespace {

// The lines of a file before a split that is not numbered. Only a corrupt record needs them.
class LinesBefore {
 public:
  LinesBefore(Connect connect, const TextLayout& layout, Counters& counters)
      : connect_(std::move(connect)), layout_(layout), counters_(counters) {}

  uint64_t Count() {
    if (count_ != kUnknown) return count_;
    const auto stream = StreamOf(connect_(), {0, layout_.start.byte}, counters_);
    Buffer buffer(size_t{64} << 10);
    uint64_t lines = 0;
    while (const size_t size = stream->Read({buffer.data(), buffer.size()}))
      lines +=
          std::count(buffer.data(), buffer.data() + size, layout_.options.newline.value_or('\n'));
    return count_ = lines;
  }

 private:
  static constexpr uint64_t kUnknown = UINT64_MAX;

  Connect connect_;
  const TextLayout& layout_;
  Counters& counters_;
  std::atomic<uint64_t> count_ = kUnknown;
};

// Whether every line break ends a record, whatever comes before it.
bool HasRecordsOfOneLine(const TextOptions& options) {
  return options.encoding == TextEncoding::kUtf8 &&
         (options.records ? options.records == JsonRecords::kLines
                          : options.quote == '\0' && options.escape.value_or('\0') == '\0');
}

// The starts of lines about `step` bytes apart, found in a small window each. Nothing if most lines
// are longer than that.
std::optional<std::vector<uint64_t>> ProbeLineStarts(const InputFile& file, ByteRange range,
                                                     uint64_t step, char newline,
                                                     Counters& counters) {
  constexpr size_t kWindow = size_t{32} << 10;
  constexpr size_t kWindowsAtOnce = 64;
  if (step < 4 * kWindow) return std::nullopt;
  std::vector<uint64_t> starts;
  Buffer windows(kWindowsAtOnce * kWindow);
  for (uint64_t next = range.offset + step; next + kWindow < range.end();) {
    std::vector<ReadRequest> requests;
    for (; next + kWindow < range.end() && requests.size() < kWindowsAtOnce; next += step)
      requests.push_back({next, {windows.data() + requests.size() * kWindow, kWindow}});
    file.Read(requests, counters);
    for (const auto& [offset, window] : requests) {
      if (const size_t at = AsText(window).find(newline); at != std::string_view::npos)
        starts.push_back(offset + at + 1);
    }
  }
  return 2 * starts.size() + 1 < range.length / step ? std::nullopt : std::optional(starts);
}

class RecordBlock final : public Block {
 public:
  RecordBlock(const TextLayout& layout, TextPiece piece, std::shared_ptr<LinesBefore> before)
      : layout_(layout), piece_(std::move(piece)), before_(std::move(before)) {}

  void Prepare() override {
    const auto cut = [&] { return piece_->Cut(); };
    const auto place = [&] { return fmt::format("counting from byte {}", layout_.start.byte); };
    PlacedBlock placed = before_ ? WithPlace(place, cut) : cut();
    block_ = std::move(placed.block);
    start_ = placed.start;
    piece_.reset();
  }

  RowRange rows() const override { return {start_.row, start_.row + block_.records.size()}; }

  std::vector<Column> Convert(const ConvertRequest& request,
                              std::vector<Fault>& faults) const override {
    return ForwardFormatNamed(layout_.format)->convert(layout_, block_, request, faults);
  }

  CorruptRecord Describe(Fault fault) const override {
    const RecordSpan& record = block_.records[fault.row];
    return {{},
            (before_ ? before_->Count() : 0) + start_.line + record.line,
            std::string(block_.TextOf(record)),
            std::move(fault.reason)};
  }

 private:
  const TextLayout& layout_;
  std::optional<TextPiece> piece_;
  std::shared_ptr<LinesBefore> before_;  // Null if its lines are those of the file.
  TextBlock block_;
  Position start_;
};

class RecordStream final : public BlockStream {
 public:
  // `end` is the position after the last byte, or 0 if that is not known.
  RecordStream(const TextLayout& layout, BlockCutter cutter, uint64_t end,
               std::shared_ptr<LinesBefore> before)
      : layout_(layout), cutter_(std::move(cutter)), end_(end), before_(std::move(before)) {}

  std::unique_ptr<Block> Next() override {
    std::optional<TextPiece> piece = cutter_.Next();
    return piece ? std::make_unique<RecordBlock>(layout_, std::move(*piece), before_) : nullptr;
  }

  double progress() const override {
    return end_ == 0
               ? 0
               : static_cast<double>(std::min(cutter_.offset(), end_)) / static_cast<double>(end_);
  }

 private:
  const TextLayout& layout_;
  BlockCutter cutter_;
  uint64_t end_;
  std::shared_ptr<LinesBefore> before_;
};

}  // namespace

BlockCutter TextFile::OpenCutter(const BlockRequest& request) const {
  const TextLayout& layout = sniffed_.layout;
  const auto from_start = [&](std::unique_ptr<ByteStream> stream) {
    stream = Decompressed(std::move(stream));
    if (const auto& encoding = layout.options.iconv_encoding)
      stream = Decoded(std::move(stream), TranscoderFor(*encoding));
    return BlockCutter(layout, Skipping(std::move(stream), layout.start.byte), Ahead::kEndOfFile,
                       request.block_bytes);
  };
  if (pipe_) return from_start(pipe_->Take(request.counters));
  std::shared_ptr<const InputFile> file = connect_();
  const uint64_t size = file->version().size;
  if (!sniffed_.is_seekable())
    return from_start(StreamOf(std::move(file), {0, size}, request.counters));
  const uint64_t end = std::min(end_, size);
  const Ahead ahead = end == size ? Ahead::kEndOfFile : Ahead::kEndOfRange;
  if (request.is_parallel && layout.options.encoding == TextEncoding::kUtf8)
    return {layout, std::move(file), end, ahead, request.block_bytes, request.counters};
  const ByteRange range{layout.start.byte, end - std::min(layout.start.byte, end)};
  // A small file needs no large block.
  return {layout, StreamOf(std::move(file), range, request.counters), ahead,
          std::min<uint64_t>(request.block_bytes, range.length + 64)};
}

std::unique_ptr<BlockStream> TextFile::Open(const BlockRequest& request) const {
  auto before = sniffed_.is_numbered
                    ? nullptr
                    : std::make_shared<LinesBefore>(connect_, sniffed_.layout, request.counters);
  return std::make_unique<RecordStream>(sniffed_.layout, OpenCutter(request),
                                        sniffed_.is_seekable() ? end_ : 0, std::move(before));
}

FileCut TextFile::CutOf(Position start, uint64_t end, Statistics size) const {
  FileCut cut{start.byte, end, size};
  cut.text = {.layout = sniffed_.layout,
              .is_compressed = sniffed_.is_compressed,
              .is_numbered = sniffed_.is_numbered};
  cut.text->layout.start = start;
  return cut;
}

std::vector<FileCut> TextFile::Cut(const BlockRequest& request, uint64_t target_bytes) const {
  const Position first = sniffed_.layout.start;
  if (sniffed_.rows_are_exact && sniffed_.rows == 0) return {};
  if (!sniffed_.is_seekable() || end_ - first.byte <= target_bytes || !sniffed_.is_numbered)
    return {CutOf(first, end_, statistics())};
  std::vector<FileCut> cuts;
  if (!request.numbers_rows && HasRecordsOfOneLine(sniffed_.layout.options))
    cuts = CutUnread(request, target_bytes);
  return cuts.empty() ? CutByReading(request, target_bytes) : cuts;
}

std::vector<FileCut> TextFile::CutUnread(const BlockRequest& request, uint64_t target_bytes) const {
  const std::shared_ptr<const InputFile> file = connect_();
  const Position first = sniffed_.layout.start;
  if (!file->is_remote()) return {};
  std::optional<std::vector<uint64_t>> ends =
      ProbeLineStarts(*file, {first.byte, end_ - first.byte}, target_bytes,
                      sniffed_.layout.options.newline.value_or('\n'), request.counters);
  if (!ends) return {};
  ends->push_back(end_);
  std::vector<FileCut> cuts;
  for (const uint64_t end : *ends) {
    const Position start = cuts.empty() ? first : Position{cuts.back().end};
    Statistics size{.bytes = end - start.byte};
    if (sniffed_.rows)
      size.rows = static_cast<uint64_t>(Int128{*sniffed_.rows} * (end - start.byte) / end_);
    cuts.push_back(CutOf(start, end, size));
    if (auto& text = cuts.back().text) text->is_numbered = cuts.size() == 1;
  }
  return cuts;
}

// Only a pass from the start shows where records begin, and what their row and line are.
std::vector<FileCut> TextFile::CutByReading(const BlockRequest& request,
                                            uint64_t target_bytes) const {
  const Position first = sniffed_.layout.start;
  const TextEncoding encoding = sniffed_.layout.options.encoding.value_or(TextEncoding::kUtf8);
  BlockCutter cutter = OpenCutter(request);
  std::vector<Position> starts = {first};
  uint64_t rows = first.row;
  while (std::optional<TextPiece> piece = cutter.Next()) {
    CheckCancelled();
    const auto [block, start] = piece->Cut();
    uint64_t byte = start.byte;
    size_t offset = 0;
    for (const RecordSpan& record : block.records) {
      byte += EncodedSize(block.text.text().substr(offset, record.begin - offset), encoding);
      offset = record.begin;
      // A malformed record may be so only because of what precedes it.
      if (rows > starts.back().row && byte - starts.back().byte >= target_bytes &&
          !record.is_malformed)
        starts.push_back({byte, rows, start.line + record.line});
      ++rows;
    }
  }
  starts.push_back({end_, rows});
  std::vector<FileCut> cuts;
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    const Position& next = starts[i + 1];
    cuts.push_back(
        CutOf(starts[i], next.byte, {next.row - starts[i].row, next.byte - starts[i].byte, true}));
  }
  return cuts;
}

Metadata TextFile::Describe() const {
  OpenOptions options{.text = sniffed_.layout.options};
  // No value of the option means what its default does.
  const auto text_nulls = sniffed_.layout.takes_common_nulls
                              ? std::exchange(options.text.null_values, std::nullopt)
                              : std::nullopt;
  Metadata described = {{"format", sniffed_.layout.format}};
  for (const NamedOption& option : NamedOptions()) {
    if (const auto value = option.get(options); value && !option.get({}))
      described.emplace_back(option.name, *value);
  }
  if (!text_nulls) return described;
  std::vector<std::string> shown = *text_nulls;
  std::replace(shown.begin(), shown.end(), std::string(), std::string("\"\""));
  described.emplace_back("nulls", "any common spelling; in text, " + Join(shown, ", "));
  return described;
}

}  // namespace lakesift
