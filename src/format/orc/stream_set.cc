#include "format/orc/stream_set.h"

#include "format/orc/proto.h"

namespace lakesift::orc {
namespace {

constexpr const char* kRowIndex = "the row index";
// The file does not say what its streams decompress to.
constexpr uint64_t kUsualCompressionRatio = 3;

}  // namespace

Stream MakeStream(const Stripe& stripe, size_t column, StreamKind kind, Coding coding) {
  return {kind, stripe.footer().Find(column, kind).value_or(ByteRange()), coding,
          stripe.file().postscript().compression, stripe.counters()};
}

Stream& StreamSet::Open(size_t column, StreamKind kind, Coding coding) {
  streams_.push_back(MakeStream(stripe_, column, kind, coding));
  columns_[column].streams.push_back(&streams_.back());
  return streams_.back();
}

Dictionary& StreamSet::OpenDictionary(size_t column, const DataType& type) {
  return dictionaries_.emplace_back(stripe_, column, type);
}

ColumnCost StreamSet::cost() const {
  const Compression& compression = stripe_.file().postscript().compression;
  const uint64_t ratio = compression.has_chunks() ? kUsualCompressionRatio : 1;
  const uint64_t groups = std::max<uint64_t>(stripe_.indexed_groups(), 1);
  const double share = static_cast<double>(stripe_.rows().size()) /
                       static_cast<double>(std::max<uint64_t>(stripe_.info().rows, 1));
  ColumnCost total;
  for (const Stream& stream : streams_) {
    const uint64_t size = stream.stored_size();
    const auto stored = static_cast<uint64_t>(share * static_cast<double>(size));
    // A row group's bytes, and the chunks at either end, stored and decompressed.
    const uint64_t chunks = compression.has_chunks() ? 4 * compression.chunk_size : 0;
    total += {stored, ratio * stored, size / groups + std::min(chunks, ratio * size)};
  }
  for (const Dictionary& dictionary : dictionaries_) {
    const uint64_t size = dictionary.stored_size();
    total += {size, ratio * size, (1 + ratio) * size};
  }
  return total;
}

Resumable<> StreamSet::LoadIndex() {
  // The index of a single group says no more than the stripe's own metadata.
  if (std::exchange(tried_index_, true) || stripe_.indexed_groups() <= 1) co_return;
  std::vector<ByteRange> ranges;
  for (const auto& [id, column] : columns_) {
    const std::optional<ByteRange> place = stripe_.footer().Find(id, StreamKind::kRowIndex);
    if (!place) co_return;
    ranges.push_back(*place);
  }
  const std::vector<Bytes> stored = co_await Fetch(std::move(ranges));

  bool is_sound = true;
  auto next = stored.begin();
  for (auto& [id, column] : columns_) is_sound = is_sound && ParseIndex(*next++, column);
  if (is_sound) {
    group_rows_ = stripe_.file().footer().group_rows;
  } else {
    for (Stream& stream : streams_) stream.index().Clear();
    for (auto& [id, column] : columns_) column.statistics.clear();
  }
}

bool StreamSet::ParseIndex(const Bytes& stored, ColumnStreams& column) const {
  column.index = stripe_.file().postscript().compression.DecompressMetadata(stored, kRowIndex);
  const std::vector<std::string_view> entries = EntriesOf(column.index.text(), kRowIndex);
  if (entries.size() != stripe_.indexed_groups()) return false;
  std::vector<uint64_t> numbers;
  for (const std::string_view entry : entries) {
    numbers.clear();
    std::string_view& statistics = column.statistics.emplace_back();
    ForEachField(entry, kRowIndex, [&](const ProtoField& field) {
      if (field.tag == 1) field.AppendTo(numbers);
      if (field.tag == 2) statistics = field.bytes;
    });
    std::span<const uint64_t> left = numbers;
    for (Stream* stream : column.streams) {
      if (!stream->index().Add(left)) return false;
    }
    if (!left.empty()) return false;
  }
  return true;
}

std::span<const std::string_view> StreamSet::GroupStatistics(size_t column) const {
  const auto found = columns_.find(column);
  if (found == columns_.end()) return {};
  return found->second.statistics;
}

Resumable<> StreamSet::Load(const RowRanges& groups) {
  std::vector<Resumable<>> work;
  for (Stream& stream : streams_) work.push_back(stream.Load(groups));
  for (Dictionary& dictionary : dictionaries_) work.push_back(dictionary.Load());
  co_await Together(work);
}

void StreamSet::KeepChunks(bool keep) {
  for (Stream& stream : streams_) stream.KeepChunks(keep);
}

void StreamSet::ReleaseBefore(size_t group) {
  for (Stream& stream : streams_) stream.ReleaseBefore(group);
}

void StreamSet::ReleaseStreams() {
  for (Stream& stream : streams_) stream.ReleaseAll();
}

void StreamSet::ReleaseDictionaries() {
  for (Dictionary& dictionary : dictionaries_) dictionary.Release();
}

}  // namespace lakesift::orc
