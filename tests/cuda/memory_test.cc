// Counts what the back end asks of a driver, since its waits and pinned memory show nowhere else.

#include <numeric>

#include "cuda/device_column.h"
#include "cuda/samples.h"

namespace lakesift::check {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;

struct Counts {
  size_t device_waits = 0;
  size_t pinned_bytes = 0;
};

class CountingDriver final : public cuda::Driver {
 public:
  explicit CountingDriver(Counts& counts) : counts_(counts) {}

  std::string Describe() const override { return real_->Describe(); }
  uint64_t memory_bytes() const override { return 160 * kMiB; }
  int32_t arrow_device_type() const override { return real_->arrow_device_type(); }
  int64_t arrow_device_id() const override { return real_->arrow_device_id(); }
  const void* Exported(uint64_t address) const override { return real_->Exported(address); }
  std::unique_ptr<cuda::Stream> OpenStream() override { return real_->OpenStream(); }
  void WaitForAll() override { ++counts_.device_waits; }
  uint8_t* AllocatePinned(size_t size) override {
    counts_.pinned_bytes += size;
    return real_->AllocatePinned(size);
  }
  void FreePinned(uint8_t* bytes) noexcept override { real_->FreePinned(bytes); }
  cuda::MemoryKind KindOf(const uint8_t* bytes, size_t size) override {
    return real_->KindOf(bytes, size);
  }

 private:
  Counts& counts_;
  std::unique_ptr<cuda::Driver> real_ = cuda::OpenEmulator();
};

std::shared_ptr<cuda::Context> OpenCounting(Counts& counts) {
  return std::make_shared<cuda::Context>(std::make_unique<CountingDriver>(counts))->Handle();
}

void CheckReleases() {
  Counts counts;
  std::shared_ptr<cuda::Context> context = OpenCounting(counts);
  const std::weak_ptr<cuda::Context> alive = context->weak_from_this();
  for (int i = 0; i < 25; ++i) {
    cuda::Queue queue(context);
    ArrowDeviceArray out;
    Export(*context, {.type = {TypeId::kUInt8}, .length = kMiB, .values = queue.Allocate(kMiB)},
           &out);
    out.array.release(&out.array);
  }
  Expect(counts.device_waits == 2, "a wait for each sixteenth of the device that is released");
  context.reset();
  Expect(counts.device_waits == 3 && alive.expired(), "the rest to be freed with the last user");
}

void CheckStaging() {
  Counts counts;
  cuda::Queue queue(OpenCounting(counts));
  std::vector<uint32_t> numbers(40 * kMiB);
  std::iota(numbers.begin(), numbers.end(), 0);
  const cuda::Span<uint32_t> sent = queue.Send(numbers);
  Expect(counts.pinned_bytes <= 66 * kMiB, "160 MiB of input to pass through 64 of pinned memory");
  Expect(queue.Receive(sent) == numbers, "the input to arrive whole");
}

}  // namespace

void RunMemoryTest() {
  CheckReleases();
  CheckStaging();
}

}  // namespace lakesift::check
