#include "format/orc/orc_file.h"

#include <algorithm>

#include "format/orc/describe.h"
#include "format/orc/proto.h"
#include "format/orc/schema.h"
#include "format/orc/stripe.h"

namespace lakesift::orc {
namespace {

constexpr const char* kStatistics = "the list of the stripes' statistics";
// The postscript's last field: its tag, its length and the magic.
constexpr std::string_view kMagicField = "\x82\xF4\x03\x03ORC";

// Threads take a segment each, so a stripe of more rows than this is cut into several.
constexpr uint64_t kMostSegmentRows = uint64_t{1} << 19;
constexpr uint64_t kMostSegmentsPerStripe = 64;

// The postscript is followed by one byte, its length.
bool Recognises(const FileTail& tail) {
  const std::string_view text = tail.bytes.text();
  return !text.empty() && text.substr(0, text.size() - 1).ends_with(kMagicField);
}

// Hive leaves files of no bytes for buckets that got no rows.
std::shared_ptr<const FileReader> EmptyFile(const OpenOptions& options) {
  // A footer that has only a type: a struct with no fields.
  const Bytes footer = Bytes::CopyOf(AsBytes("\x22\x02\x08\x0C"));
  PostScript postscript("");
  postscript.footer_length = footer.size();
  return std::make_shared<const OrcFile>(std::move(postscript), footer, 0, options);
}

PostScript ParsePostScript(const FileTail& tail) {
  const std::string_view text = tail.bytes.text();
  const size_t size = tail.bytes.span().back();
  if (size >= text.size()) FailBadData("the ORC postscript is longer than the file");
  PostScript postscript(text.substr(text.size() - 1 - size, size));
  const uint64_t before = tail.file_size - 1 - size;
  if (postscript.footer_length == 0 || postscript.footer_length > before ||
      postscript.statistics_length > before - postscript.footer_length) {
    FailBadData("the ORC footer claims {} bytes, but the file has {}: it is truncated or damaged",
                postscript.footer_length + postscript.statistics_length, tail.file_size);
  }
  return postscript;
}

// The first writers put the magic only at the start, where a file that was cut short has it too.
Resumable<> CheckUnmarkedFile(FileTail tail) {
  const ByteRange head_range{0, std::min<uint64_t>(tail.file_size, kMagic.size())};
  const std::vector<Bytes> head = co_await Fetch(head_range);
  if (head[0].text() != kMagic)
    FailBadData("not an ORC file: it neither starts nor ends with \"{}\"", kMagic);
  try {
    ParsePostScript(tail);
  } catch (const Error&) {
    FailBadData("the ORC file has no postscript: it is truncated, or still being written");
  }
}

Resumable<std::shared_ptr<const FileReader>> Open(FileTail tail, OpenOptions options) {
  if (tail.file_size == 0) co_return EmptyFile(options);
  if (!Recognises(tail)) co_await CheckUnmarkedFile(tail);
  PostScript postscript = ParsePostScript(tail);
  const uint64_t size = postscript.statistics_length + postscript.footer_length;
  const uint64_t from_end = size + tail.bytes.span().back() + 1;
  const ByteRange place{tail.file_size - from_end, size};
  Bytes stored;
  if (from_end > tail.bytes.size()) {
    co_await FetchInto(place, stored);
  } else {
    stored = tail.bytes.Slice(tail.bytes.size() - from_end, size);
  }
  co_return std::make_shared<const OrcFile>(std::move(postscript), stored, place.offset, options);
}

}  // namespace

const Format kFormat = {"orc", ".orc", Recognises, Open};

OrcFile::OrcFile(PostScript postscript, const Bytes& stored, uint64_t data_end,
                 const OpenOptions& options)
    : postscript_(std::move(postscript)),
      footer_(postscript_.compression.DecompressMetadata(stored.From(postscript_.statistics_length),
                                                         "the ORC footer"),
              data_end),
      schema_(BuildSchema(footer_, options)),
      statistics_(postscript_.compression.DecompressMetadata(
          stored.Slice(0, postscript_.statistics_length), kStatistics)),
      first_key_(Handover::NewKeys(footer_.stripes.size())) {
  footer_.is_julian &= options.julian_dates;
  for (size_t stripe = 0; stripe < footer_.stripes.size(); ++stripe) CutIntoSegments(stripe);
  const std::vector<std::string_view> lists = EntriesOf(statistics_.text(), kStatistics);
  if (lists.size() != footer_.stripes.size()) return;
  for (const std::string_view list : lists)
    stripe_statistics_.push_back(EntriesOf(list, kStatistics));
}

void OrcFile::CutIntoSegments(size_t stripe) {
  const StripeInfo& info = footer_.stripes[stripe];
  uint64_t part_rows = info.rows;
  // Only the row index lets a segment start within a stripe.
  if (info.rows > kMostSegmentRows && footer_.group_rows > 0 && info.index_length > 0) {
    const uint64_t parts = std::min(CeilDiv(info.rows, kMostSegmentRows), kMostSegmentsPerStripe);
    part_rows = RoundUp(CeilDiv(info.rows, parts), footer_.group_rows);
  }
  RowRange part;
  do {
    part = {part.end, std::min(info.rows, part.end + part_rows)};
    const UInt128 bytes = UInt128{info.size()} * part.size() / std::max<uint64_t>(info.rows, 1);
    segments_.push_back({rows(), part.size(), static_cast<uint64_t>(bytes)});
    parts_.push_back({stripe, part});
  } while (part.end < info.rows);
}

bool OrcFile::has_column_names() const { return !HasPlaceholderNames(schema_); }

std::string_view OrcFile::segment_noun() const {
  return segments_.size() == footer_.stripes.size() ? "stripe" : "stripe part";
}

Bounds OrcFile::BoundsOf(size_t segment, const FieldPath& path) const {
  const std::vector<size_t> columns = ColumnsAlong(footer_, path);
  // The statistics in the clear are those of the masked values.
  if (std::ranges::any_of(columns, [&](size_t id) { return footer_.columns[id].is_encrypted; }))
    return {};
  const size_t column = columns.back();
  const size_t stripe = parts_[segment].stripe;
  const StatisticsJudge judge(postscript_, footer_, column, FieldAt(schema_.fields, path).type);
  const bool is_of_stripe =
      !stripe_statistics_.empty() && column < stripe_statistics_[stripe].size();
  if (!is_of_stripe && column >= footer_.statistics.size()) return {};
  const uint64_t covered = is_of_stripe ? footer_.stripes[stripe].rows : rows();
  const Bounds bounds = judge.BoundsOf(
      is_of_stripe ? stripe_statistics_[stripe][column] : footer_.statistics[column], covered);
  return covered == segments()[segment].rows ? bounds : bounds.Loosened();
}

Resumable<std::unique_ptr<SegmentReader>> OrcFile::OpenSegment(size_t segment,
                                                               const ReadContext& context) const {
  const StripePart& part = parts_[segment];
  const std::vector<Bytes> stored = co_await Fetch(footer_.stripes[part.stripe].footer());
  co_return std::make_unique<Stripe>(*this, part, stored[0], context);
}

StripeFooter OrcFile::ParseStripeFooter(size_t stripe, const Bytes& stored) const {
  return {postscript_.compression.DecompressMetadata(stored, "the stripe's footer").text(),
          footer_.stripes[stripe]};
}

Resumable<std::string> OrcFile::Describe() const { return DescribeFile(*this); }

}  // namespace lakesift::orc
