#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "cuda/kernels/tasks.h"

// All that the back end needs of a device. It is thin, so that nearly all code is the same for a
// GPU and for the emulator. Failures are Errors.
namespace lakesift::cuda {

enum class MemoryKind : uint8_t { kPageable, kPinned, kDevice };

// Work that the device does in order, some time between the call and the next Wait. Memory on the
// host must be pinned, and must stay as it is until then. Any thread may call Free; the rest are
// for one at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // Aligned to 256 bytes, and not cleared. Requires a size above 0, as the copies do.
  virtual uint64_t Allocate(uint64_t size) = 0;
  virtual void Free(uint64_t address) noexcept = 0;

  virtual void Upload(const uint8_t* from, ByteSpan to) = 0;
  virtual void Download(ByteSpan from, uint8_t* to) = 0;
  virtual void Copy(ByteSpan from, ByteSpan to) = 0;
  virtual void Fill(ByteSpan bytes, uint8_t value) = 0;

  virtual void Launch(const Task& task, uint64_t warps, Span<uint64_t> status) = 0;
  // Replaces each value with the sum of those before it.
  virtual void ExclusiveSum(Span<uint64_t> values) = 0;

  virtual void Wait() = 0;
};

// Any thread may use it.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual std::string Describe() const = 0;
  virtual uint64_t memory_bytes() const = 0;
  // The device as Arrow knows it, and an address of its memory as Arrow's consumers do.
  virtual int32_t arrow_device_type() const = 0;
  virtual int64_t arrow_device_id() const = 0;
  virtual const void* Exported(uint64_t address) const = 0;

  // It must not outlive this.
  virtual std::unique_ptr<Stream> OpenStream() = 0;
  // For everything that the process has queued on the device.
  virtual void WaitForAll() = 0;

  virtual uint8_t* AllocatePinned(size_t size) = 0;
  virtual void FreePinned(uint8_t* bytes) noexcept = 0;
  // Of bytes that a caller passed. Throws if they are on another device.
  virtual MemoryKind KindOf(const uint8_t* bytes, size_t size) = 0;
};

// What a stream throws when it cannot allocate `size` bytes.
[[noreturn]] void FailDeviceFull(const Driver& driver, uint64_t size);

// These are in backend/. A build without CUDA has versions that say so.
std::unique_ptr<Driver> OpenGpu(int ordinal);
std::unique_ptr<Driver> OpenEmulator();

}  // namespace lakesift::cuda
