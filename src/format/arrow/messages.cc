#include "format/arrow/messages.h"

#include "base/fail.h"
#include "base/memory_budget.h"

namespace lakesift::arrow {
namespace {

constexpr uint32_t kContinuation = 0xFFFFFFFF;
enum MessageKind : uint8_t { kSchema = 1, kDictionaryBatch, kRecordBatch };

// The bytes that lead a message, and those of its metadata. Old writers leave out the marker.
std::pair<uint64_t, uint64_t> SizesOf(const Bytes& start) {
  ByteReader in(start.span(), "an Arrow message");
  const auto first = in.Read<uint32_t>();
  if (first != kContinuation) return {4, first};
  return {8, in.Read<uint32_t>()};
}

FlatTable HeaderOf(const FlatTable& message, int slot) {
  const std::optional<FlatTable> header = message.Table(slot);
  if (!header) FailBadData("an Arrow message is empty");
  return *header;
}

class MessageReader {
 public:
  explicit MessageReader(FileTail tail) : tail_(std::move(tail)) {}

  Resumable<Messages> Read() {
    const Bytes head = co_await Get({0, std::min<uint64_t>(8, tail_.file_size)});
    if (head.text().starts_with("FEA1")) {
      Fail(ErrorKind::kUnsupported,
           "version 1 of Feather is not supported; write it anew with pyarrow.feather");
    }
    messages_.is_stream = !head.text().starts_with(kMagic);
    if (messages_.is_stream) {
      co_await ReadStream();
    } else {
      co_await ReadFile();
    }
    co_return std::move(messages_);
  }

 private:
  void CheckInFile(ByteRange range) const {
    if (range.offset <= tail_.file_size && range.length <= tail_.file_size - range.offset) return;
    FailBadData("the Arrow data is cut short or damaged: a part at byte {} ends past its end",
                range.offset);
  }

  Resumable<Bytes> Get(ByteRange range) {
    CheckInFile(range);
    const uint64_t tail_start = tail_.file_size - tail_.bytes.size();
    if (range.offset >= tail_start)
      co_return tail_.bytes.Slice(range.offset - tail_start, range.length);
    std::vector<Bytes> fetched = co_await Fetch(range);
    co_return std::move(fetched[0]);
  }

  // Returns the size of its body, which starts at `body`.
  uint64_t Add(const Bytes& metadata, uint64_t body) {
    constexpr int16_t kOldestVersion = 3;
    const FlatTable message(metadata.text(), 0);
    const auto version = message.Number<int16_t>(0);
    if (version < kOldestVersion)
      Fail(ErrorKind::kUnsupported, "Arrow data from before version 0.8 is not supported");
    const ByteRange range{body, message.Number<uint64_t>(3)};
    CheckInFile(range);
    const FlatTable header = HeaderOf(message, 2);
    const auto kind = message.Number<uint8_t>(1);
    if (kind == kRecordBatch) {
      messages_.batches.push_back({BatchLayout::Of(header, range, version == kOldestVersion),
                                   messages_.dictionaries.size()});
    } else if (kind == kDictionaryBatch) {
      messages_.dictionaries.push_back(
          {header.Number<int64_t>(0), header.Number<uint8_t>(2) != 0,
           BatchLayout::Of(HeaderOf(header, 1), range, version == kOldestVersion)});
    } else {
      FailBadData("an Arrow message is no record batch");
    }
    charge_.Add(metadata.size());
    return range.length;
  }

  Resumable<> ReadStream() {
    // Most metadata comes with the request for its size.
    uint64_t guess = 4096;
    uint64_t position = 0;
    while (position < tail_.file_size) {
      const Bytes start = co_await Get({position, std::min(guess, tail_.file_size - position)});
      const auto [lead, size] = SizesOf(start);
      if (size == 0) break;
      Bytes metadata;
      if (lead + size <= start.size()) {
        metadata = start.Slice(lead, size);
      } else {
        metadata = co_await Get({position + lead, size});
      }
      guess = std::max(guess, std::min<uint64_t>(lead + size, 1 << 16));
      const bool is_first = position == 0;
      position += lead + size;
      if (!is_first) {
        position += Add(metadata, position);
        continue;
      }
      const FlatTable message(metadata.text(), 0);
      if (message.Number<uint8_t>(1) != kSchema) break;
      messages_.schema = ParseSchema(HeaderOf(message, 2), metadata.size());
      has_schema_ = true;
    }
    if (!has_schema_) FailBadData("not Arrow data: it does not start with a schema");
    if (tail_.file_size - position > 8)
      FailBadData("more follows the end of the Arrow stream, at byte {}", position);
  }

  Resumable<> ReadFile() {
    constexpr size_t kTrailer = 4 + kMagic.size();
    constexpr size_t kBlockBytes = 24;
    if (tail_.file_size < 8 + kTrailer || !tail_.bytes.text().ends_with(kMagic))
      FailBadData("the Arrow file is cut short: it does not end with \"{}\"", kMagic);
    const uint64_t size = Load<uint32_t>(tail_.bytes.data() + tail_.bytes.size() - kTrailer);
    const Bytes bytes = co_await Get({tail_.file_size - kTrailer - size, size});
    const FlatTable footer(bytes.text(), 0);
    messages_.schema = ParseSchema(HeaderOf(footer, 1), size);
    std::vector<ByteRange> ranges;
    uint64_t total = 0;
    // The dictionaries come first, since all of them hold for every batch.
    for (const int slot : {2, 3}) {
      const std::string_view blocks = footer.Array(slot, kBlockBytes);
      for (size_t at = 0; at < blocks.size(); at += kBlockBytes) {
        ranges.push_back({Load<uint64_t>(&blocks[at]), Load<uint32_t>(&blocks[at + 8])});
        CheckInFile(ranges.back());
        if ((total += ranges.back().length) > tail_.file_size)
          FailBadData("the record batches of the Arrow file overlap");
      }
    }
    const std::vector<Bytes> fetched = co_await Fetch(ranges);
    for (size_t i = 0; i < ranges.size(); ++i)
      Add(fetched[i].From(SizesOf(fetched[i]).first), ranges[i].offset + ranges[i].length);
  }

  FileTail tail_;
  Messages messages_;
  MemoryCharge charge_;
  bool has_schema_ = false;
};

}  // namespace

Resumable<Messages> ReadMessages(FileTail tail) {
  MessageReader reader(std::move(tail));
  co_return co_await reader.Read();
}

}  // namespace lakesift::arrow
