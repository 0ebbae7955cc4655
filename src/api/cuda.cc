#include "lakesift/cuda.h"

#include "cuda/explain.h"
#include "cuda/join.h"
#include "cuda/reading.h"
#include "hybrid/mask_slot.h"

namespace lakesift::cuda {
namespace {

DeviceBatch Share(BatchOnDevice batch) {
  return DeviceBatch(std::make_shared<const BatchOnDevice>(std::move(batch)));
}

DeviceStream Streamed(DeviceRead read) {
  return DeviceStream(std::make_shared<Reading>(std::move(read), true));
}

}  // namespace

Device::Device(std::string_view name) : context_(Context::Open(name)) {}

std::string Device::Describe() const { return context_->driver().Describe(); }

Memory Device::AllocatePinned(size_t size) const { return {context_->Pin(size), size}; }

Memory Device::Upload(std::span<const uint8_t> bytes) const {
  Queue queue(context_);
  const Allocation copy = queue.Allocate(bytes.size());
  queue.Upload(bytes.data(), copy.bytes);
  queue.Wait();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {{copy.owner, reinterpret_cast<uint8_t*>(copy.bytes.address)}, bytes.size()};
}

const Schema& DeviceBatch::schema() const { return *rows_->schema; }
size_t DeviceBatch::num_rows() const { return rows_->rows; }

void DeviceBatch::Export(ArrowDeviceArray* out) const {
  cuda::Export(*rows_->context,
               {.type = {TypeId::kStruct}, .length = rows_->rows, .children = rows_->columns}, out);
}

Batch DeviceBatch::ToHost() const {
  Queue queue(rows_->context);
  RowBatch copy{rows_->rows};
  for (const ColumnOnDevice& column : rows_->columns)
    copy.columns.push_back(Download(queue, column));
  return {rows_->schema, std::move(copy)};
}

DeviceRows::DeviceRows(DeviceRead read)
    : context_(read.context), schema_(read.step.output->schema) {
  Reading reading(std::move(read), false);
  while (std::optional<BatchOnDevice> batch = reading.Next())
    batches_.push_back(Share(std::move(*batch)));
}

uint64_t DeviceRows::num_rows() const {
  uint64_t rows = 0;
  for (const DeviceBatch& batch : batches_) rows += batch.num_rows();
  return rows;
}

DeviceBatch DeviceRows::Joined() const {
  if (batches_.size() == 1) return batches_[0];
  std::vector<const BatchOnDevice*> parts;
  for (const DeviceBatch& batch : batches_) parts.push_back(batch.rows_.get());
  return Share(JoinBatches(context_, schema_, parts));
}

Rows DeviceRows::ToHost() const {
  Rows rows{schema_};
  for (const DeviceBatch& batch : batches_) rows.batches.push_back(batch.ToHost());
  rows.metrics.rows = num_rows();
  return rows;
}

const Schema& DeviceStream::schema() const { return reading_->schema(); }

std::optional<DeviceBatch> DeviceStream::Next() const {
  std::optional<BatchOnDevice> batch = reading_->Next();
  return batch ? std::optional(Share(std::move(*batch))) : std::nullopt;
}

uint64_t DeviceMask::rows() const { return mask_->rows; }
uint64_t DeviceMask::true_count() const { return mask_->true_count; }

void DeviceMask::Export(ArrowDeviceArray* out) const {
  cuda::Export(*mask_->context,
               {.type = {TypeId::kBool}, .length = mask_->rows, .values = mask_->bits}, out);
}

parquet::RowMask DeviceMask::ToHost() const {
  const Bitmap bits = mask_->Download();
  return {bits.size(), {bits.bytes(), bits.bytes() + CeilDiv(bits.size(), 8)}};
}

struct HybridScan::PendingMask : MaskSlot<DeviceMask> {};

HybridScan::HybridScan(const Device& device, Buffer footer, const parquet::HybridOptions& options)
    : parquet::HybridScan(footer, options),
      context_(device.context_),
      tally_(std::make_shared<Tally>()) {}

void HybridScan::SetFilter(Where where, Params params) {
  parquet::HybridScan::SetFilter(std::move(where), std::move(params));
  pending_mask_.reset();
}

std::string HybridScan::Explain() const { return cuda::Explain(plan(), context_->driver()); }

DeviceMetrics HybridScan::metrics() const { return tally_->Snapshot(); }

DeviceRead HybridScan::OnDevice(HybridRead read, std::span<const ByteRange> ranges,
                                Buffers buffers) const {
  return {.step = std::move(read),
          .input = Input(context_->driver(), ranges, buffers),
          .context = context_,
          .tally = tally_};
}

HybridScan::Groups HybridScan::PruneWithDictionaries(Buffers buffers, const Groups& groups) const {
  return cuda::PruneWithDictionaries(
      OnDevice(Begin(groups, {.page_pruning = false}), DictionaryRanges(groups), buffers));
}

DeviceRead HybridScan::FilterRead(const Groups& groups, Buffers buffers,
                                  const ChunkOptions& options) {
  pending_mask_ = std::make_shared<PendingMask>();
  HybridRead step = Begin(groups, options);
  step.output = &plan().filtered;
  DeviceRead read = OnDevice(std::move(step), FilterColumnRanges(groups), buffers);
  read.on_drained = [pending = pending_mask_](MaskOnDevice passed) {
    pending->Fill(DeviceMask(std::make_shared<const MaskOnDevice>(std::move(passed))));
  };
  return read;
}

HybridScan::Filtered HybridScan::MaterializeFilterColumns(const Groups& groups, Buffers buffers,
                                                          bool page_pruning) {
  DeviceRows keys(FilterRead(groups, buffers, {page_pruning}));
  return {std::move(keys), TakeRowMask()};
}

DeviceStream HybridScan::FilterChunks(const Groups& groups, Buffers buffers,
                                      const ChunkOptions& options) {
  return Streamed(FilterRead(groups, buffers, options));
}

DeviceMask HybridScan::TakeRowMask() { return PendingMask::TakeFrom(pending_mask_); }

DeviceMask HybridScan::Upload(const parquet::RowMask& mask) const {
  return DeviceMask(std::make_shared<const MaskOnDevice>(
      MaskOnDevice::Upload(context_, CheckedMask(mask.bits, mask.rows, mask.rows))));
}

std::vector<ByteRange> HybridScan::PayloadColumnRanges(const Groups& groups,
                                                       const DeviceMask& mask) const {
  RequireMaskRows(mask.rows(), TotalRows(groups));
  tally_->Add(&DeviceMetrics::bytes_downloaded, mask.mask_->bits.bytes.size);
  return MaskedPayloadRanges(plan(), groups, mask.mask_->Download());
}

DeviceRead HybridScan::PayloadRead(const Groups& groups, Buffers buffers, const DeviceMask& mask,
                                   const ChunkOptions& options) const {
  HybridRead step = Begin(groups, options);
  step.output = &plan().payload;
  RequireMaskRows(mask.rows(), TotalRows(groups));
  if (mask.mask_->context != context_) {
    Fail(ErrorKind::kInvalidArgument, "the mask is on {}, but the scan is on {}",
         mask.mask_->context->driver().Describe(), context_->driver().Describe());
  }
  const std::vector<ByteRange> whole = PayloadColumnRanges(groups);
  const bool is_whole = SuppliedBytes::Fit(whole, buffers);
  // Pages that were picked by the index can be found only through it.
  step.use_page_index |= !is_whole;
  DeviceRead read =
      OnDevice(std::move(step), is_whole ? whole : PayloadColumnRanges(groups, mask), buffers);
  read.mask = mask.mask_;
  return read;
}

DeviceRows HybridScan::MaterializePayloadColumns(const Groups& groups, Buffers buffers,
                                                 const DeviceMask& mask, bool page_pruning) const {
  return DeviceRows(PayloadRead(groups, buffers, mask, {page_pruning}));
}

DeviceStream HybridScan::PayloadChunks(const Groups& groups, Buffers buffers,
                                       const DeviceMask& mask, const ChunkOptions& options) const {
  return Streamed(PayloadRead(groups, buffers, mask, options));
}

DeviceRead HybridScan::WholeRead(const Groups& groups, Buffers buffers,
                                 ChunkOptions options) const {
  options.page_pruning &= plan().page_index.has_value();
  HybridRead step = Begin(groups, options);
  step.output = &plan().all;
  return OnDevice(std::move(step), AllColumnRanges(groups), buffers);
}

DeviceRows HybridScan::MaterializeAllColumns(const Groups& groups, Buffers buffers,
                                             const ChunkOptions& options) const {
  return DeviceRows(WholeRead(groups, buffers, options));
}

DeviceStream HybridScan::AllChunks(const Groups& groups, Buffers buffers,
                                   const ChunkOptions& options) const {
  return Streamed(WholeRead(groups, buffers, options));
}

}  // namespace lakesift::cuda
