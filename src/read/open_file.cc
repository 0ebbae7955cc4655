#include "read/open_file.h"
#include "format/arrow/arrow_file.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "io/sampled_file.h"
#include "read/cached/cached_forward_file.h"
#include "read/cached/cached_reader.h"
#include "read/cached/digests.h"
#include "read/drive.h"
#include "read/formats.h"
#include "read/forward/avro_file.h"
#include "read/forward/text_file.h"
#include "read/forward/text_input.h"

namespace lakesift {
namespace {

// Holds most footers whole.
constexpr uint64_t kTailSize = uint64_t{64} << 10;

template <typename Test>
const Format* SegmentedFormatWhere(const Test& test) {
  const auto formats = SegmentedFormats();
  const auto found = std::find_if(formats.begin(), formats.end(),
                                  [&](const Format* format) { return test(*format); });
  return found == formats.end() ? nullptr : *found;
}

const Format* SegmentedFormatNamed(std::string_view name) {
  return SegmentedFormatWhere(
      [&](const Format& format) { return EqualsIgnoringCase(format.name, name); });
}

// A name counts too, because a damaged file must not be taken for text.
const Format* TellSegmentedFormat(const FileTail& tail, std::string_view path,
                                  const OpenOptions& options) {
  if (!options.format.empty()) return SegmentedFormatNamed(options.format);
  if (const Format* known =
          SegmentedFormatWhere([&](const Format& format) { return format.recognises(tail); }))
    return known;
  return SegmentedFormatWhere(
      [&](const Format& format) { return path.ends_with(format.extension); });
}

bool IsAvro(std::unique_ptr<ByteStream>& stream, std::string_view path,
            const OpenOptions& options) {
  if (!options.format.empty()) return EqualsIgnoringCase(options.format, avro::kName);
  return Peek(stream, avro::kMagic.size()).text().starts_with(avro::kMagic) ||
         path.ends_with(".avro");
}

// Small binary files can look like text. They start with a mark, and soon have a control byte.
bool StartsAsBinary(std::unique_ptr<ByteStream>& stream) {
  const Bytes bytes = Peek(stream, 8);
  const std::string_view head = bytes.text().substr(0, 8);
  if (arrow::StartsAsArrow(head)) return true;
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < ' ' && !IsSpace(c); };
  return (head.starts_with("PAR1") || head.starts_with("PARE") || head.starts_with("ORC")) &&
         std::any_of(head.begin(), head.end(), is_control);
}

bool StartsAsSqlite(std::unique_ptr<ByteStream>& stream) {
  constexpr std::string_view kMagic("SQLite format 3\0", 16);
  return Peek(stream, kMagic.size()).text().starts_with(kMagic);
}

// What there is to know of a file before its rows are read.
using Findings = std::variant<std::shared_ptr<const FileReader>, SniffedText, AvroStart>;

// It may replace `connect_for_rows` with one that spares fetching the same bytes again.
Findings Examine(const std::shared_ptr<const InputFile>& file, std::string_view path,
                 const OpenOptions& options, const Expected& expected, Counters& counters,
                 Connect& connect_for_rows) {
  FileTail tail{file->version().size, {}};
  const bool may_be_segmented =
      options.format.empty() || SegmentedFormatNamed(options.format) != nullptr;
  const uint64_t size = may_be_segmented ? std::min(tail.file_size, kTailSize) : 0;
  if (size > 0) Drive(FetchInto({tail.file_size - size, size}, tail.bytes), *file, counters);
  const Format* format = TellSegmentedFormat(tail, path, options);
  std::shared_ptr<const InputFile> to_sample = file;
  if (format == nullptr && file->is_remote()) {
    const auto sampled = std::make_shared<SampledFile>(file);
    to_sample = sampled;
    connect_for_rows = [sampled] { return sampled->HandOver(); };
  }
  auto stream = StreamOf(to_sample, {0, tail.file_size}, counters);
  if (format == nullptr && options.format.empty() && arrow::StartsAsArrow(Peek(stream, 8).text()))
    format = &arrow::kFormat;
  if (format == nullptr && StartsAsSqlite(stream))
    Fail(ErrorKind::kInvalidArgument, "it is a SQLite database, so set table or query");
  if (format == nullptr && IsAvro(stream, path, options))
    return AvroStart::Read(*stream, tail.file_size);
  if (format == nullptr && (!options.format.empty() || !StartsAsBinary(stream))) {
    if (auto text = SniffText(std::move(stream), tail.file_size, path, options, expected))
      return std::move(*text);
  }

  // The first format says what is wrong with a file that is of none.
  if (format == nullptr) format = SegmentedFormats()[0];
  return Drive(format->open(std::move(tail), options), *file, counters);
}

// Without buffers.
uint64_t FootprintOfFindings(const Findings& findings) {
  // An enum's symbols take several times the room of their text.
  constexpr uint64_t kBytesPerAvroHeaderByte = 8;
  if (const auto* text = std::get_if<SniffedText>(&findings))
    return FootprintOf(text->layout.schema) + 2 * text->layout.header.size();
  if (const auto* avro = std::get_if<AvroStart>(&findings))
    return FootprintOf(avro->header->schema) + kBytesPerAvroHeaderByte * avro->header->size;
  return FootprintOf(std::get<0>(findings)->schema());
}

// The findings that `cache` has, or else those that `examine` gives.
Findings FindOrExamine(const FileCache& cache, std::string_view path, const OpenOptions& options,
                       const Expected& expected, Counters& counters,
                       const std::function<Findings()>& examine) {
  struct Kept {
    Findings findings;
    uint64_t buffer_bytes;
  };
  const auto key_for = [&](bool is_text) {
    return CacheKey{cache
                        .ReadAs(is_text ? ForSniffing(path, options, expected)
                                        : ForSegments(options.format, options))
                        .file,
                    CacheItem::kFindings};
  };
  std::shared_ptr<const Kept> kept = cache.memory->Find<Kept>(key_for(false), {});
  if (!kept) kept = cache.memory->Find<Kept>(key_for(true), {});
  cache.memory->Count(kept ? 1 : 0, kept ? 0 : 1, counters);
  if (!kept) {
    const std::shared_ptr<MemoryBudget> share = ShareOfCurrentBudget();
    Findings findings;
    try {
      const BudgetScope scope(share);
      findings = examine();
    } catch (const BatchTooLarge&) {
      return examine();  // It may yet fit what has been set aside for the caller.
    }
    // Only a footer has buffers. Any others hold the start of a remote file, for this run.
    const bool is_footer = std::holds_alternative<std::shared_ptr<const FileReader>>(findings);
    const uint64_t buffer_bytes = is_footer ? share->used() : 0;
    if (is_footer) share->Leave();
    kept = std::make_shared<const Kept>(Kept{std::move(findings), buffer_bytes});
    cache.memory->Offer(key_for(std::holds_alternative<SniffedText>(kept->findings)), kept,
                        buffer_bytes + FootprintOfFindings(kept->findings), {});
  }
  if (kept->buffer_bytes == 0) return kept->findings;
  // The cache may let go of the footer first, so it counts against whoever holds it too.
  const auto held = std::make_shared<std::pair<std::shared_ptr<const FileReader>, MemoryCharge>>(
      std::get<0>(kept->findings), MemoryCharge());
  held->second.Add(kept->buffer_bytes);
  return std::shared_ptr<const FileReader>(held, held->first.get());
}

}  // namespace

std::vector<std::string> FileFormatNames() {
  std::vector<std::string> names;
  for (const Format* format : SegmentedFormats()) names.emplace_back(format->name);
  for (const ForwardFormat* format : ForwardFormats()) names.emplace_back(format->name);
  names.emplace_back(avro::kName);
  return names;
}

FileMetadata ReadMetadata(const std::shared_ptr<const InputFile>& file, Connect connect,
                          std::string_view path, const OpenOptions& options,
                          const Expected& expected, Counters& counters, const FileCut* cut,
                          const FileCache& cache) {
  Connect connect_for_rows = connect;
  const auto examine = [&] {
    return Examine(file, path, options, expected, counters, connect_for_rows);
  };
  Findings findings = cut != nullptr && cut->text ? *cut->text
                      : cache ? FindOrExamine(cache, path, options, expected, counters, examine)
                              : examine();
  const uint64_t size = file->version().size;
  if (auto* reader = std::get_if<std::shared_ptr<const FileReader>>(&findings)) {
    if (!cache) return {std::move(connect), std::move(*reader)};
    return {
        std::move(connect),
        CachedReader(*reader, size, cache.ReadAs(ForSegments((*reader)->segment_noun(), options)))};
  }

  const uint64_t end = cut != nullptr ? std::min(cut->end, size) : size;
  std::shared_ptr<const ForwardFile> forward;
  if (auto* text = std::get_if<SniffedText>(&findings)) {
    forward = std::make_shared<const TextFile>(*text, connect_for_rows, end);
    if (cache) {
      forward = CachedForwardFile(forward, text->layout.start.row,
                                  cache.ReadAs(ForText(text->layout, end)));
    }
  } else {
    auto& start = std::get<AvroStart>(findings);
    const uint64_t begin = std::min(cut != nullptr ? cut->begin : start.header->size, end);
    const uint64_t first_row = cut != nullptr ? cut->first_row.value_or(0) : 0;
    forward = std::make_shared<const AvroFile>(std::move(start), connect_for_rows,
                                               ByteRange{begin, end - begin}, first_row);
    if (cache) {
      forward = CachedForwardFile(
          forward, first_row,
          cache.ReadAs(DigestWriter().Add(avro::kName).Add(begin).Add(end).Add(first_row)));
    }
  }
  return {std::move(connect), {}, std::move(forward)};
}

FileMetadata ReadMetadata(const std::shared_ptr<Pipe>& pipe, std::string_view path,
                          const OpenOptions& options, const Expected& expected,
                          Counters& counters) {
  auto stream = pipe->Peek();
  if (IsAvro(stream, path, options))
    return {.forward =
                std::make_shared<const AvroFile>(AvroStart::Read(*stream, std::nullopt), pipe)};
  const bool may_be_text = options.format.empty() ? !StartsAsBinary(stream)
                                                  : SegmentedFormatNamed(options.format) == nullptr;
  if (may_be_text) {
    if (auto text = SniffText(std::move(stream), std::nullopt, path, options, expected))
      return {.forward = std::make_shared<const TextFile>(std::move(*text), pipe)};
  }
  return ReadMetadata(
      pipe->Spool(), [pipe] { return pipe->Spool(); }, path, options, expected, counters, nullptr);
}

}  // namespace lakesift
