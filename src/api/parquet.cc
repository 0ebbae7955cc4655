#include "lakesift/parquet.h"

#include "api/results.h"
#include "base/text.h"
#include "hybrid/hybrid_scan.h"
#include "hybrid/mask_slot.h"

namespace lakesift::parquet {
namespace {

Rows Drain(HybridRead read) {
  const std::shared_ptr<const Schema> schema = read.output->schema;
  return Collect(schema, *StartHybridRead(std::move(read)));
}

BatchStream Stream(HybridRead read) {
  const std::shared_ptr<const Schema> schema = read.output->schema;
  return {schema, StartHybridRead(std::move(read))};
}

}  // namespace

struct HybridScan::PendingMask : MaskSlot<RowMask> {};

uint64_t HybridScan::FooterSize(Buffer tail) { return TailSize(tail); }

HybridScan::HybridScan(Buffer footer, const HybridOptions& options) {
  const uint64_t size = TailSize(footer);
  if (size > footer.size() || size > options.file_size.value_or(size)) {
    Fail(ErrorKind::kInvalidArgument, "the footer needs the file's last {}, but there are {}",
         Plural(size, "byte"),
         std::min<uint64_t>(footer.size(), options.file_size.value_or(UINT64_MAX)));
  }
  HybridPlan plan;
  plan.file = std::make_shared<const ParquetFile>(
      FileTail{options.file_size.value_or(ParquetFile::kUnknownSize),
               Bytes::CopyOf(footer.last(size))},
      options.open);
  plan.options = {.columns = options.columns,
                  .threads = options.threads,
                  .strings = options.strings,
                  .on_progress = options.on_progress};
  plan.Bind();
  plan_ = std::make_shared<const HybridPlan>(std::move(plan));
}

const Schema& HybridScan::schema() const { return plan_->file->schema(); }

void HybridScan::SetFilter(Where where, Params params) {
  HybridPlan plan = *plan_;
  plan.options.where = std::move(where);
  plan.options.params = std::move(params);
  plan.Bind();
  plan_ = std::make_shared<const HybridPlan>(std::move(plan));
  pending_mask_.reset();
}

std::optional<ByteRange> HybridScan::PageIndexRange() const { return plan_->PageIndexRange(); }

void HybridScan::SetupPageIndex(Buffer buffer) {
  const std::optional<ByteRange> range = PageIndexRange();
  if (!range) Fail(ErrorKind::kInvalidArgument, "the file has no page index to set up");
  HybridPlan plan = *plan_;
  plan.page_index.emplace(std::span(&*range, 1), Buffers(&buffer, 1));
  plan_ = std::make_shared<const HybridPlan>(std::move(plan));
}

const HybridScan::Groups& HybridScan::Checked(const Groups& groups) const {
  std::vector<bool> seen(plan_->file->segments().size());
  for (const size_t group : groups) {
    if (group >= seen.size())
      Fail(ErrorKind::kOutOfRange, "row group {} is out of range: the file has {}", group,
           seen.size());
    if (seen[group]) Fail(ErrorKind::kInvalidArgument, "row group {} is listed twice", group);
    seen[group] = true;
  }
  return groups;
}

HybridScan::Groups HybridScan::AllRowGroups() const {
  Groups groups;
  while (groups.size() < plan_->file->segments().size()) groups.push_back(groups.size());
  return groups;
}

uint64_t HybridScan::TotalRows(const Groups& groups) const {
  uint64_t rows = 0;
  for (const size_t group : Checked(groups)) rows += plan_->file->segments()[group].rows;
  return rows;
}

std::vector<HybridScan::Groups> HybridScan::RowGroupPasses(const Groups& groups,
                                                           uint64_t pass_limit) const {
  return lakesift::RowGroupPasses(*plan_, plan_->AllSlots(), Checked(groups), pass_limit);
}

HybridScan::Groups HybridScan::PruneWithStatistics(const Groups& groups) const {
  return lakesift::PruneWithStatistics(*plan_, Checked(groups));
}

std::vector<ByteRange> HybridScan::BloomFilterRanges(const Groups& groups) const {
  return AidRanges(*plan_, PruningAid::kBloomFilters, Checked(groups));
}

HybridScan::Groups HybridScan::PruneWithBloomFilters(Buffers buffers, const Groups& groups) const {
  return PruneWithAid(*plan_, PruningAid::kBloomFilters, groups,
                      {BloomFilterRanges(groups), buffers});
}

std::vector<ByteRange> HybridScan::DictionaryRanges(const Groups& groups) const {
  return AidRanges(*plan_, PruningAid::kDictionaries, Checked(groups));
}

HybridScan::Groups HybridScan::PruneWithDictionaries(Buffers buffers, const Groups& groups) const {
  return PruneWithAid(*plan_, PruningAid::kDictionaries, groups,
                      {DictionaryRanges(groups), buffers});
}

HybridRead HybridScan::Begin(const Groups& groups, const ChunkOptions& options) const {
  if (options.page_pruning && !plan_->page_index && PageIndexRange()) {
    Fail(ErrorKind::kInvalidArgument,
         "page pruning needs the file's page index: set it up first, or turn page_pruning off");
  }
  return {.plan = plan_,
          .groups = Checked(groups),
          .use_page_index = options.page_pruning,
          .chunk_limit = options.chunk_limit,
          .pass_limit = options.pass_limit};
}

std::vector<ByteRange> HybridScan::FilterColumnRanges(const Groups& groups) const {
  return ChunkRanges(*plan_, plan_->filtered.slots, Checked(groups));
}

HybridRead HybridScan::FilterRead(const Groups& groups, Buffers buffers,
                                  const ChunkOptions& options) {
  pending_mask_ = std::make_shared<PendingMask>();
  HybridRead read = Begin(groups, options);
  read.output = &plan_->filtered;
  read.bytes = {FilterColumnRanges(groups), buffers};
  read.on_drained = [pending = pending_mask_](const Bitmap& passed) {
    pending->Fill({passed.size(), {passed.bytes(), passed.bytes() + CeilDiv(passed.size(), 8)}});
  };
  return read;
}

HybridScan::Filtered HybridScan::MaterializeFilterColumns(const Groups& groups, Buffers buffers,
                                                          bool page_pruning) {
  Rows keys = Drain(FilterRead(groups, buffers, {page_pruning}));
  return {std::move(keys), TakeRowMask()};
}

BatchStream HybridScan::FilterChunks(const Groups& groups, Buffers buffers,
                                     const ChunkOptions& options) {
  return Stream(FilterRead(groups, buffers, options));
}

RowMask HybridScan::TakeRowMask() { return PendingMask::TakeFrom(pending_mask_); }

std::vector<ByteRange> HybridScan::PayloadColumnRanges(const Groups& groups) const {
  return ChunkRanges(*plan_, plan_->payload.slots, Checked(groups));
}

std::vector<ByteRange> HybridScan::PayloadColumnRanges(const Groups& groups,
                                                       const RowMask& mask) const {
  return MaskedPayloadRanges(*plan_, groups, CheckedMask(mask.bits, mask.rows, TotalRows(groups)));
}

HybridRead HybridScan::PayloadRead(const Groups& groups, Buffers buffers, const RowMask& mask,
                                   const ChunkOptions& options) const {
  HybridRead read = Begin(groups, options);
  read.output = &plan_->payload;
  read.mask = CheckedMask(mask.bits, mask.rows, TotalRows(groups));
  const std::vector<ByteRange> whole = PayloadColumnRanges(groups);
  const bool is_whole = SuppliedBytes::Fit(whole, buffers);
  read.bytes = {is_whole ? whole : MaskedPayloadRanges(*plan_, groups, *read.mask), buffers};
  // Pages that were picked by the index can be found only through it.
  read.use_page_index |= !is_whole;
  return read;
}

Rows HybridScan::MaterializePayloadColumns(const Groups& groups, Buffers buffers,
                                           const RowMask& mask, bool page_pruning) const {
  return Drain(PayloadRead(groups, buffers, mask, {page_pruning}));
}

BatchStream HybridScan::PayloadChunks(const Groups& groups, Buffers buffers, const RowMask& mask,
                                      const ChunkOptions& options) const {
  return Stream(PayloadRead(groups, buffers, mask, options));
}

std::vector<ByteRange> HybridScan::AllColumnRanges(const Groups& groups) const {
  return ChunkRanges(*plan_, plan_->AllSlots(), Checked(groups));
}

HybridRead HybridScan::WholeRead(const Groups& groups, Buffers buffers,
                                 ChunkOptions options) const {
  options.page_pruning &= plan_->page_index.has_value();
  HybridRead read = Begin(groups, options);
  read.output = &plan_->all;
  read.bytes = {AllColumnRanges(groups), buffers};
  return read;
}

Rows HybridScan::MaterializeAllColumns(const Groups& groups, Buffers buffers) const {
  return Drain(WholeRead(groups, buffers, {}));
}

BatchStream HybridScan::AllChunks(const Groups& groups, Buffers buffers,
                                  const ChunkOptions& options) const {
  return Stream(WholeRead(groups, buffers, options));
}

}  // namespace lakesift::parquet
