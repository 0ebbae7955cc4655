#include "read/forward/sniff.h"

#include <algorithm>

#include "base/text.h"
#include "codec/compress.h"
#include "format/csv/csv_format.h"
#include "format/json/json_format.h"
#include "read/forward/text_encoding.h"
#include "read/forward/text_input.h"

namespace lakesift {
namespace {

constexpr uint64_t kDefaultSampleRows = 10'000;
constexpr size_t kFirstSampleBytes = size_t{64} << 10;
// Without the option, long records end the sample here.
constexpr size_t kMostDefaultSampleBytes = size_t{16} << 20;

// The format that a name such as "a.csv.gz" gives, or null.
const ForwardFormat* FormatOfName(std::string_view path) {
  path = WithoutCompressionSuffix(path);
  const auto is_suffix = [&](std::string_view suffix) {
    return path.size() >= suffix.size() &&
           EqualsIgnoringCase(path.substr(path.size() - suffix.size()), suffix);
  };
  for (const ForwardFormat* format : ForwardFormats()) {
    if (std::ranges::any_of(format->extensions, is_suffix)) return format;
  }
  return nullptr;
}

const ForwardFormat& TellFormat(std::string_view text, std::string_view path,
                                const OpenOptions& options) {
  if (const ForwardFormat* named = ForwardFormatNamed(options.format)) return *named;
  for (const ForwardFormat* format : ForwardFormats()) {
    if (format->recognises(text)) return *format;
  }
  const ForwardFormat* by_name = FormatOfName(path);
  return by_name != nullptr ? *by_name : csv::kFormat;
}

// What servers and tools leave in a file's place. Any text would read as CSV.
void RefuseStandIns(std::string_view text) {
  text = Trim(text.substr(0, 1024));
  const auto starts_with = [&](std::string_view start) {
    return EqualsIgnoringCase(text.substr(0, start.size()), start);
  };
  constexpr std::string_view kMarkup[] = {"<!doctype", "<html",  "<?xml",   "<!--",    "<head>",
                                          "<body",     "<meta ", "<script", "<title>", "<error>"};
  if (std::ranges::any_of(kMarkup, starts_with)) {
    FailBadData(
        "the file is HTML or XML, such as a login or error page, and not data; if it is CSV after "
        "all, set delimiter");
  }
  if (starts_with("version https://git-lfs."))
    FailBadData("the file is a Git LFS pointer; fetch its content with git lfs pull");
}

Bytes Transcoded(std::span<const uint8_t> raw, TextEncoding encoding, bool is_whole) {
  const auto transcoder = TranscoderFor(encoding);
  if (!transcoder) return Bytes::CopyOf(raw);
  Buffer text(3 * raw.size() + 4);
  size_t size = 0;
  while (const size_t added =
             transcoder->Decode(raw, {text.data() + size, text.size() - size}, is_whole))
    size += added;
  text.Resize(size);
  return text;
}

}  // namespace

std::span<const ForwardFormat* const> ForwardFormats() {
  static constexpr const ForwardFormat* kFormats[] = {&csv::kFormat, &json::kFormat};
  return kFormats;
}

const ForwardFormat* ForwardFormatNamed(std::string_view name) {
  for (const ForwardFormat* format : ForwardFormats()) {
    const auto is_named = [&](std::string_view extension) {
      return EqualsIgnoringCase(extension.substr(1), name);
    };
    if (std::any_of(format->extensions.begin(), format->extensions.end(), is_named)) return format;
  }
  return nullptr;
}

std::optional<SniffedText> SniffText(std::unique_ptr<ByteStream> stream,
                                     std::optional<uint64_t> size, std::string_view path,
                                     const OpenOptions& options, const Expected& expected) {
  bool is_compressed = false;
  stream = Decompressed(std::move(stream), &is_compressed);
  TextOptions given = options.text;
  // A byte-order mark wins over any option.
  if (given.iconv_encoding && FindByteOrderMark(Peek(stream, 4).text()))
    given.iconv_encoding.reset();
  if (given.iconv_encoding) {
    stream = Decoded(std::move(stream), TranscoderFor(*given.iconv_encoding));
    given.encoding = TextEncoding::kUtf8;
  }
  const uint64_t rows =
      std::max<uint64_t>(options.text.sample_rows.value_or(kDefaultSampleRows), 1);
  const size_t most_bytes = options.text.sample_rows ? kMaxRecordBytes : kMostDefaultSampleBytes;
  std::optional<Error> too_large;  // Of a sample that did not fit the memory limit.
  Buffer head;
  for (size_t wanted = kFirstSampleBytes; wanted <= 2 * kMaxRecordBytes; wanted *= 2) try {
      const bool is_whole = !Fill(*stream, head, wanted);
      const std::string_view raw(head.as<char>(), is_whole ? head.size() : wanted);
      const auto mark = FindByteOrderMark(raw);
      const auto encoding = mark             ? mark->encoding
                            : given.encoding ? given.encoding
                                             : GuessEncoding(raw, given.delimiter.value_or(','));
      if (!encoding && options.format.empty() && FormatOfName(path) == nullptr) return std::nullopt;
      if (!encoding)
        FailBadData(
            "the file holds binary data, and not text; if it is text after all, set encoding");

      const size_t mark_size = mark ? mark->size : 0;
      const Sample sample{Transcoded(AsBytes(raw.substr(mark_size)), *encoding, is_whole), rows,
                          is_whole, !is_whole && wanted < most_bytes && !too_large};
      if (!given.delimiter) RefuseStandIns(sample.text.text());
      const ForwardFormat& format = TellFormat(sample.text.text(), path, options);
      std::optional<TextLayout> layout = format.sniff(sample, given, expected);
      if (!layout && too_large) break;
      if (!layout) continue;

      const TextBlock block = format.cut(*layout, sample.text.From(layout->start.byte),
                                         is_whole ? Ahead::kEndOfFile : Ahead::kMoreText);
      layout->format = format.name;
      layout->options.encoding = encoding;
      layout->options.iconv_encoding = given.iconv_encoding;
      if (encoding == TextEncoding::kWindows1252 && !given.encoding) {
        layout->doubts.push_back(
            {"encoding",
             "the text is not UTF-8, and was read as Windows-1252, which may be "
             "wrong; set encoding to that or to another, such as gbk or cp1251"});
      }
      if (too_large) {
        layout->doubts.push_back(
            {"sample", fmt::format("only the first {} were looked at to infer the columns; raise "
                                   "memory_limit, or declare a schema",
                                   FormatBytes(raw.size()))});
      }
      layout->start.byte =
          mark_size + EncodedSize(sample.text.text().substr(0, layout->start.byte), *encoding);
      std::optional<uint64_t> records =
          is_whole ? std::optional(block.records.size()) : std::nullopt;
      if (!is_whole && size && !is_compressed && !block.text.empty()) {
        const double share = static_cast<double>(EncodedSize(block.text.text(), *encoding)) /
                             static_cast<double>(*size - layout->start.byte);
        records = static_cast<uint64_t>(static_cast<double>(block.records.size()) / share);
      }
      return SniffedText{std::move(*layout), is_compressed, records, is_whole};
    } catch (const BatchTooLarge& error) {
      too_large = error.In("the first records");
      if (wanted == kFirstSampleBytes) break;
      // Half as much will have to do.
      wanted /= 4;
    }
  if (too_large) throw Error(*too_large);
  FailBadData("the first record is longer than {}", FormatBytes(kMaxRecordBytes));
}

}  // namespace lakesift
