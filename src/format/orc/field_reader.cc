#include "format/orc/field_reader.h"

#include "column/type_traits.h"
#include "format/orc/bloom_filter.h"
#include "format/orc/proto.h"
#include "format/orc/schema.h"

namespace lakesift::orc {

FieldReader::FieldReader(const Stripe& stripe, const FieldPath& path)
    : stripe_(stripe),
      type_(FieldAt(stripe.file().schema().fields, path).type),
      columns_(ColumnsAlong(stripe.file().footer(), path)),
      streams_(stripe),
      decoder_(MakeFieldDecoder(streams_, columns_, type_)) {}

size_t FieldReader::GroupOf(uint64_t row) const {
  return (stripe_.rows().begin + row) / streams_.group_rows();
}

RowRange FieldReader::GroupsOfSegment(uint64_t group_rows) const {
  return {stripe_.rows().begin / group_rows, CeilDiv(stripe_.rows().end, group_rows)};
}

RowRange FieldReader::RowsOf(size_t group, uint64_t group_rows) const {
  const RowRange rows = stripe_.rows().Intersect({group * group_rows, (group + 1) * group_rows});
  return {rows.begin - stripe_.rows().begin, rows.end - stripe_.rows().begin};
}

ColumnCost FieldReader::cost() const {
  ColumnCost cost = streams_.cost();
  // However well its values compress, each is written out at the column's width.
  cost.decoded = std::max(cost.decoded, stripe_.rows().size() * WidthOf(type_));
  return cost;
}

bool FieldReader::has_bloom_filter() const {
  const Footer& footer = stripe_.file().footer();
  const size_t column = columns_.back();
  return stripe_.indexed_groups() > 0 && stripe_.footer().Find(column, StreamKind::kBloomFilter) &&
         CanProbeBloomFilters(footer, footer.columns[column].kind,
                              stripe_.footer().EncodingOf(column));
}

ByteRange FieldReader::bloom_filter_bytes() const {
  return stripe_.footer().Find(columns_.back(), StreamKind::kBloomFilter).value_or(ByteRange());
}

Resumable<std::vector<BloomZone>> FieldReader::ProbeBloomZones(std::span<const Scalar> values) {
  const OrcFile& file = stripe_.file();
  const Bytes bytes = co_await stripe_.LoadBloomFilters(columns_.back());
  const std::vector<std::string_view> filters =
      EntriesOf(bytes.text(), "the list of bloom filters");

  std::vector<BloomZone> zones;
  if (filters.empty() || filters.size() != stripe_.indexed_groups()) {
    zones.push_back({{0, stripe_.rows().size()}, Bitmap(values.size(), true)});
    co_return zones;
  }
  const BloomProbe probe(file.postscript(), file.footer(), type_, values);
  const RowRange groups = GroupsOfSegment(file.footer().group_rows);
  for (size_t group = groups.begin; group < groups.end; ++group)
    zones.push_back({RowsOf(group, file.footer().group_rows), probe.Test(filters[group])});
  co_return zones;
}

Resumable<Bitmap> FieldReader::ProbeBloomFilter(std::span<const Scalar> values) {
  const std::vector<BloomZone> zones = co_await ProbeBloomZones(values);
  Bitmap possible(values.size(), false);
  for (const BloomZone& zone : zones) possible |= zone.possible;
  co_return possible;
}

bool FieldReader::is_all_in_dictionary() const {
  return (type_.id == TypeId::kString || type_.id == TypeId::kBinary) &&
         stripe_.footer().EncodingOf(columns_.back()).has_dictionary;
}

Resumable<std::shared_ptr<const Column>> FieldReader::LoadDictionary() {
  if (!is_all_in_dictionary()) co_return nullptr;
  Dictionary& dictionary = *streams_.first_dictionary();
  co_await dictionary.Load();
  co_return dictionary.Entries();
}

Resumable<std::vector<Zone>> FieldReader::LoadZones() {
  std::vector<Zone> zones;
  if (!type_.children.empty()) co_return zones;
  co_await streams_.LoadIndex();
  const std::span<const std::string_view> statistics = streams_.GroupStatistics(columns_.back());
  if (statistics.empty()) co_return zones;
  const OrcFile& file = stripe_.file();
  const StatisticsJudge judge(file.postscript(), file.footer(), columns_.back(), type_);
  const RowRange groups = GroupsOfSegment(streams_.group_rows());
  for (size_t group = groups.begin; group < groups.end; ++group) {
    const RowRange rows = RowsOf(group, streams_.group_rows());
    zones.push_back({rows, judge.BoundsOf(statistics[group], rows.size())});
  }
  co_return zones;
}

Resumable<> FieldReader::Load(const Selection& rows) {
  if (rows.empty()) co_return;
  co_await streams_.LoadIndex();
  RowRanges groups;
  for (uint64_t row = rows.window().begin;;) {
    const RowRange left = rows.Extent({row, rows.window().end});
    if (left.empty()) break;
    const size_t group = GroupOf(left.begin);
    groups.Add({group, group + 1});
    row = RowsOf(group, streams_.group_rows()).end;
  }
  co_await streams_.Load(groups);
}

Column FieldReader::Read(const Selection& rows, bool will_reread) {
  return Decode(rows, will_reread, decoder_->Start(rows.count()));
}

Column FieldReader::ReadToTest(const Selection& rows, bool will_reread) {
  Partial values = decoder_->Start(rows.count());
  values.codes_runs = true;
  return Decode(rows, will_reread, std::move(values));
}

Column FieldReader::Decode(const Selection& rows, bool will_reread, Partial values) {
  streams_.KeepChunks(will_reread);
  const uint64_t group_rows = streams_.group_rows();
  for (RowRange left = rows.Extent(rows.window()); !left.empty();) {
    const size_t group = GroupOf(left.begin);
    const uint64_t end = std::min(RowsOf(group, group_rows).end, left.begin + kMostStepEntries);
    const RowRange step = rows.Extent({left.begin, end});
    const uint64_t first = stripe_.rows().begin + step.begin;

    // If decoding throws, it is not known where it stopped.
    uint64_t row = std::exchange(next_row_, kNowhere);
    if (row > first || row < group * group_rows) {
      decoder_->Seek(group);
      row = group * group_rows;
    }
    decoder_->Skip(first - row);
    decoder_->Read(rows.Slice(step), values);
    next_row_ = first + step.size();

    if (groups_read_.size() <= group) groups_read_.Append(false, group + 1 - groups_read_.size());
    if (!groups_read_.Get(group)) stripe_.counters().Add(&Metrics::pages_read);
    groups_read_.Set(group);
    left = rows.Extent({step.end, left.end});
  }
  return decoder_->Finish(std::move(values), nullptr);
}

void FieldReader::Release(uint64_t end, const Selection& still_wanted) {
  if (const RowRange wanted = still_wanted.Extent({0, end}); !wanted.empty()) end = wanted.begin;
  if (end < stripe_.rows().size()) return streams_.ReleaseBefore(GroupOf(end));
  streams_.ReleaseStreams();
  next_row_ = kNowhere;
}

void FieldReader::ReleaseAll() {
  Release(stripe_.rows().size(), {});
  streams_.ReleaseDictionaries();
  stripe_.cache().Forget(columns_.back());
}

void FieldReader::CountSkippedPages(const RowRanges& candidates) {
  if (stripe_.rows().empty()) return;
  uint64_t by_index = 0;
  uint64_t by_selection = 0;
  const RowRange groups = GroupsOfSegment(streams_.group_rows());
  for (size_t group = groups.begin; group < groups.end; ++group) {
    if (group < groups_read_.size() && groups_read_.Get(group)) continue;
    ++(candidates.Overlapping(RowsOf(group, streams_.group_rows())).empty() ? by_index
                                                                            : by_selection);
  }
  stripe_.counters().Add(&Metrics::pages_skipped_by_index, by_index);
  stripe_.counters().Add(&Metrics::pages_skipped_by_selection, by_selection);
}

}  // namespace lakesift::orc
