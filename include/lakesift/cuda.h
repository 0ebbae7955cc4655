#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/arrow_device_abi.h"
#include "lakesift/device_metrics.h"
#include "lakesift/parquet.h"

// The hybrid scan on a GPU. It is experimental, and needs a build with LAKESIFT_CUDA. The classes
// that hold device memory are immutable and cheap to copy, and may outlive their scan.
namespace lakesift::cuda {

class Context;
class Reading;
class Tally;
struct BatchOnDevice;
struct DeviceRead;
struct MaskOnDevice;

// Bytes that last as long as any copy of this.
struct Memory {
  std::shared_ptr<uint8_t> data;
  size_t size = 0;

  std::span<uint8_t> span() const { return {data.get(), size}; }
};

class Device {
 public:
  // "cuda", "cuda:N", or "cuda-emulator", which runs the same kernels slowly on the CPU.
  explicit Device(std::string_view name = "cuda");

  std::string Describe() const;

  // Host memory that the device reads directly, which spares a scan one copy of it.
  Memory AllocatePinned(size_t size) const;
  // A copy of host memory on the device.
  Memory Upload(std::span<const uint8_t> bytes) const;

 private:
  friend class HybridScan;

  std::shared_ptr<Context> context_;
};

// Some rows in device memory, as valid Arrow. The device has finished writing them.
class DeviceBatch {
 public:
  explicit DeviceBatch(std::shared_ptr<const BatchOnDevice> rows) : rows_(std::move(rows)) {}

  const Schema& schema() const;
  size_t num_rows() const;

  // As a struct array that shares this batch's memory. The caller owns `*out` and must release it,
  // which waits for all work on the device.
  void Export(ArrowDeviceArray* out) const;
  Batch ToHost() const;

 private:
  friend class DeviceRows;

  std::shared_ptr<const BatchOnDevice> rows_;
};

// A whole result in device memory.
class DeviceRows {
 public:
  const Schema& schema() const { return *schema_; }
  uint64_t num_rows() const;
  const std::vector<DeviceBatch>& batches() const { return batches_; }

  // All rows as one batch, which takes a copy if there are several. Throws if a column then has
  // more than 32-bit offsets can hold, or several ordered dictionaries.
  DeviceBatch Joined() const;
  Rows ToHost() const;

 private:
  friend class HybridScan;
  explicit DeviceRows(DeviceRead read);

  std::shared_ptr<Context> context_;
  std::shared_ptr<const Schema> schema_;
  std::vector<DeviceBatch> batches_;
};

// Batches, made as they are asked for. Copies share one position. Use from one thread at a time.
class DeviceStream {
 public:
  explicit DeviceStream(std::shared_ptr<Reading> reading) : reading_(std::move(reading)) {}

  const Schema& schema() const;
  // Nothing at the end. No batch is empty.
  std::optional<DeviceBatch> Next() const;

 private:
  std::shared_ptr<Reading> reading_;
};

// A bit for each row of some row groups, in device memory.
class DeviceMask {
 public:
  explicit DeviceMask(std::shared_ptr<const MaskOnDevice> mask) : mask_(std::move(mask)) {}

  uint64_t rows() const;
  uint64_t true_count() const;

  // As a boolean array, on the terms of DeviceBatch::Export.
  void Export(ArrowDeviceArray* out) const;
  parquet::RowMask ToHost() const;

 private:
  friend class HybridScan;

  std::shared_ptr<const MaskOnDevice> mask_;
};

// The steps of parquet::HybridScan that decode, on a device. Their buffers may be in host memory,
// pinned or not, or in that device's. They are not copied: they must stay as they are until the
// call returns, or until its stream has been drained or destroyed.
class HybridScan : public parquet::HybridScan {
 public:
  using ChunkOptions = parquet::ChunkOptions;

  struct Filtered {
    DeviceRows keys;
    DeviceMask mask;
  };

  HybridScan(const Device& device, Buffer footer, const parquet::HybridOptions& options = {});

  void SetFilter(Where where = {}, Params params = {});

  // Which columns and conjuncts run where, as far as the footer tells.
  std::string Explain() const;
  // Of all steps so far.
  DeviceMetrics metrics() const;

  Groups PruneWithDictionaries(Buffers buffers, const Groups& groups) const;

  Filtered MaterializeFilterColumns(const Groups& groups, Buffers buffers,
                                    bool page_pruning = true);
  DeviceStream FilterChunks(const Groups& groups, Buffers buffers,
                            const ChunkOptions& options = {});
  DeviceMask TakeRowMask();
  // For a mask that was made, or narrowed, on the host.
  DeviceMask Upload(const parquet::RowMask& mask) const;

  using parquet::HybridScan::PayloadColumnRanges;
  std::vector<ByteRange> PayloadColumnRanges(const Groups& groups, const DeviceMask& mask) const;
  DeviceRows MaterializePayloadColumns(const Groups& groups, Buffers buffers,
                                       const DeviceMask& mask, bool page_pruning = true) const;
  DeviceStream PayloadChunks(const Groups& groups, Buffers buffers, const DeviceMask& mask,
                             const ChunkOptions& options = {}) const;

  DeviceRows MaterializeAllColumns(const Groups& groups, Buffers buffers,
                                   const ChunkOptions& options = {}) const;
  DeviceStream AllChunks(const Groups& groups, Buffers buffers,
                         const ChunkOptions& options = {}) const;

 private:
  struct PendingMask;

  DeviceRead OnDevice(HybridRead read, std::span<const ByteRange> ranges, Buffers buffers) const;
  DeviceRead FilterRead(const Groups& groups, Buffers buffers, const ChunkOptions& options);
  DeviceRead PayloadRead(const Groups& groups, Buffers buffers, const DeviceMask& mask,
                         const ChunkOptions& options) const;
  DeviceRead WholeRead(const Groups& groups, Buffers buffers, ChunkOptions options) const;

  std::shared_ptr<Context> context_;
  std::shared_ptr<Tally> tally_;
  std::shared_ptr<PendingMask> pending_mask_;
};

}  // namespace lakesift::cuda
