// A driver that runs the kernels on the host. It is as strict as it can be: device memory cannot be
// read from the host and starts as garbage, copies take only pinned memory, and nothing runs until
// it is waited for.

#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <numeric>
#include <utility>
#include <vector>

#include "cuda/backend/lanes.h"
#include "cuda/driver.h"
#include "cuda/kernels/kernels.h"
#include "lakesift/arrow_device_abi.h"

namespace lakesift::cuda {
namespace {

using emulator::kDeviceBit;
using emulator::Trap;

constexpr uint64_t kDeviceBytes = uint64_t{4} << 30;
constexpr uint8_t kGarbage = 0xA5;

uint8_t* HostPointer(uint64_t address) {
  return reinterpret_cast<uint8_t*>(address & ~kDeviceBit);  // NOLINT(performance-no-int-to-ptr)
}

// Separate allocations of their exact sizes, which lets a sanitizer see any overrun.
class Heap {
 public:
  // Null if the heap would grow beyond `limit`.
  uint8_t* Allocate(uint64_t size, uint64_t limit) {
    const std::lock_guard lock(mutex_);
    if (size > limit - used_) return nullptr;
    auto* bytes = static_cast<uint8_t*>(operator new(size, kAlignment));
    std::memset(bytes, kGarbage, size);
    sizes_[bytes] = size;
    used_ += size;
    return bytes;
  }

  void Free(uint8_t* bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = sizes_.find(bytes);
    if (found == sizes_.end()) Trap("freeing what was not allocated");
    explicit_bzero(bytes, found->second);
    used_ -= found->second;
    sizes_.erase(found);
    operator delete(bytes, kAlignment);
  }

  bool Holds(const uint8_t* bytes, uint64_t size) const {
    const std::lock_guard lock(mutex_);
    auto found = sizes_.upper_bound(bytes);
    if (found == sizes_.begin()) return false;
    --found;
    return bytes + size <= found->first + found->second;
  }

 private:
  static constexpr std::align_val_t kAlignment{256};

  mutable std::mutex mutex_;
  std::map<const uint8_t*, uint64_t> sizes_;
  uint64_t used_ = 0;
};

class Emulator final : public Driver {
 public:
  std::string Describe() const override { return "cuda-emulator (the kernels run on the CPU)"; }
  uint64_t memory_bytes() const override { return kDeviceBytes; }
  int32_t arrow_device_type() const override { return ARROW_DEVICE_CPU; }
  int64_t arrow_device_id() const override { return -1; }
  const void* Exported(uint64_t address) const override { return HostPointer(address); }

  std::unique_ptr<Stream> OpenStream() override;
  void WaitForAll() override {}

  uint8_t* AllocatePinned(size_t size) override { return pinned.Allocate(size, UINT64_MAX); }
  void FreePinned(uint8_t* bytes) noexcept override { pinned.Free(bytes); }

  MemoryKind KindOf(const uint8_t* bytes, size_t size) override {
    if ((reinterpret_cast<uint64_t>(bytes) & kDeviceBit) != 0) return MemoryKind::kDevice;
    return pinned.Holds(bytes, size) ? MemoryKind::kPinned : MemoryKind::kPageable;
  }

  Heap device;
  Heap pinned;
};

class EmulatedStream final : public Stream {
 public:
  explicit EmulatedStream(Emulator& owner) : owner_(owner) {}
  ~EmulatedStream() override { Wait(); }

  uint64_t Allocate(uint64_t size) override {
    if (size == 0) Trap("allocating nothing");
    uint8_t* bytes = owner_.device.Allocate(size, kDeviceBytes);
    if (bytes == nullptr) FailDeviceFull(owner_, size);
    return reinterpret_cast<uint64_t>(bytes) | kDeviceBit;
  }

  void Free(uint64_t address) noexcept override {
    const std::lock_guard lock(mutex_);
    const auto free = [this, address] { owner_.device.Free(HostPointer(address)); };
    queued_.empty() ? free() : queued_.push_back(free);
  }

  void Upload(const uint8_t* from, ByteSpan to) override {
    Queue([=, this] { std::memcpy(OnDevice(to), Pinned(from, to.size), to.size); });
  }
  void Download(ByteSpan from, uint8_t* to) override {
    Queue([=, this] { std::memcpy(Pinned(to, from.size), OnDevice(from), from.size); });
  }
  void Copy(ByteSpan from, ByteSpan to) override {
    Queue([=, this] { std::memcpy(OnDevice(to), OnDevice(from.Slice(0, to.size)), to.size); });
  }
  void Fill(ByteSpan bytes, uint8_t value) override {
    Queue([=, this] { std::memset(OnDevice(bytes), value, bytes.size); });
  }

  void Launch(const Task& task, uint64_t warps, Span<uint64_t> status) override {
    if (warps == 0) Trap("launching nothing");
    Queue(
        [=] { std::visit([&](const auto& chosen) { RunWarps(chosen, warps, {status}); }, task); });
  }

  void ExclusiveSum(Span<uint64_t> values) override {
    Queue([=, this] {
      auto* first = reinterpret_cast<uint64_t*>(OnDevice(values.As<uint8_t>()));
      std::exclusive_scan(first, first + values.size, first, uint64_t{0});
    });
  }

  void Wait() override {
    const std::lock_guard lock(mutex_);
    for (const std::function<void()>& work : std::exchange(queued_, {})) work();
  }

 private:
  // Last to first, so that no warp can rely on an earlier one.
  template <typename AnyTask>
  static void RunWarps(const AnyTask& task, uint64_t warps, Status status) {
    uint64_t index = warps;
    const std::function body = [&](uint32_t lane) { RunLane({lane, index}, task, status); };
    while (index-- > 0) emulator::RunWarp(body);
  }

  void Queue(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    queued_.push_back(std::move(work));
  }

  uint8_t* OnDevice(ByteSpan bytes) const {
    uint8_t* first = HostPointer(bytes.address);
    if ((bytes.address & kDeviceBit) == 0 || !owner_.device.Holds(first, bytes.size))
      Trap("a copy reaches outside device memory");
    return first;
  }

  template <typename Byte>
  Byte* Pinned(Byte* bytes, uint64_t size) const {
    if (!owner_.pinned.Holds(bytes, size)) Trap("a copy reaches outside pinned memory");
    return bytes;
  }

  Emulator& owner_;
  std::mutex mutex_;
  std::vector<std::function<void()>> queued_;
};

std::unique_ptr<Stream> Emulator::OpenStream() { return std::make_unique<EmulatedStream>(*this); }

}  // namespace

std::unique_ptr<Driver> OpenEmulator() { return std::make_unique<Emulator>(); }

}  // namespace lakesift::cuda
