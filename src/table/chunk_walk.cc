#include "table/chunk_walk.h"

#include <numeric>

namespace lakesift {
namespace {

constexpr uint64_t kMostBlockBytes = uint64_t{1} << 20;

class BlockColumn final : public ColumnReader {
 public:
  explicit BlockColumn(std::function<Column(const Selection&)> read) : read_(std::move(read)) {}
  Column Read(const Selection& rows, bool /*will_reread*/) override { return read_(rows); }

 private:
  std::function<Column(const Selection&)> read_;
};

std::vector<Column> Convert(const ReadMapping& mapping, const Block& block,
                            std::span<const size_t> slots, const Selection& rows,
                            WarningLog& warnings) {
  std::vector<Fault> faults;
  std::vector<Column> columns = mapping.Convert(block, slots, rows, false, faults, warnings);
  if (!faults.empty()) FailBadData("{}", faults[0].reason);
  return columns;
}

}  // namespace

Chunk::Chunk(std::shared_ptr<const ReadMapping> mapping, size_t segment,
             std::unique_ptr<Block> block, const ReadContext& context)
    : mapping_(std::move(mapping)), segment_(segment), block_(std::move(block)), context_(context) {
  if (block_) {
    rows_ = block_->rows();
  } else {
    const SegmentInfo& info = mapping_->file().reader->segments()[segment];
    rows_ = {info.first_row, info.first_row + info.rows};
  }
}

SegmentColumns& Chunk::columns() {
  if (columns_) return *columns_;
  if (!block_) reader_ = Finish(mapping_->file().reader->OpenSegment(segment_, context_));
  const auto open = [this](size_t slot) -> std::unique_ptr<ColumnReader> {
    if (!block_) return mapping_->OpenColumn(*reader_, segment_, slot, columns(), warnings_);
    return std::make_unique<BlockColumn>([this, slot](const Selection& rows) {
      return Convert(*mapping_, *block_, {&slot, 1}, rows, warnings_)[0];
    });
  };
  return columns_.emplace(rows_.size(), mapping_->columns(), open, context_.round_trip_bytes,
                          block_ ? std::nullopt : mapping_->loan());
}

std::vector<Column> Chunk::Read(std::span<const size_t> slots, const Selection& rows) {
  if (block_) return Here([&] { return Convert(*mapping_, *block_, slots, rows, warnings_); });
  Finish(columns().Load(slots, rows));
  return Here(
      [&] { return columns_->Read(slots, rows, [](size_t, Column values) { return values; }); });
}

std::string Chunk::Place() const {
  const TableFile& file = mapping_->file();
  return block_ ? file.path
                : fmt::format("{}: {} {}", file.path, file.reader->segment_noun(), segment_);
}

void ChunkWalk::OpenBlocks() {
  std::vector<size_t> slots(mapping_->columns().size());
  std::iota(slots.begin(), slots.end(), 0);
  const std::vector<FieldPath> paths = mapping_->StoredPaths(slots);
  blocks_ = mapping_->file().forward->Open(
      {.counters = context_.counters,
       .block_bytes = std::min(context_.search_bytes, kMostBlockBytes),
       .paths = paths,
       .context = &context_});
}

std::unique_ptr<Chunk> ChunkWalk::Next() {
  CheckCancelled();
  const TableFile& file = mapping_->file();
  if (file.reader) {
    const std::span<const SegmentInfo> segments = file.reader->segments();
    while (segment_ < segments.size() && segments[segment_].rows == 0) ++segment_;
    return segment_ < segments.size()
               ? std::make_unique<Chunk>(mapping_, segment_++, nullptr, context_)
               : nullptr;
  }
  std::unique_ptr<Block> block = WithPlace([&] { return file.path; },
                                           [&] {
                                             if (!blocks_) OpenBlocks();
                                             return blocks_->NextPrepared();
                                           });
  return block ? std::make_unique<Chunk>(mapping_, 0, std::move(block), context_) : nullptr;
}

}  // namespace lakesift
