#include "cuda/context.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "base/bits.h"
#include "base/fail.h"
#include "base/text.h"

namespace lakesift::cuda {
namespace {

constexpr int kEmulator = -1;
constexpr size_t kMostSpareBytes = size_t{2} << 30;
constexpr size_t kMostReleased = 16'384;  // Buffers.

int OrdinalOf(std::string_view name) {
  if (name == "cuda") return 0;
  if (name == "cuda-emulator") return kEmulator;
  if (constexpr std::string_view kLead = "cuda:"; name.starts_with(kLead)) {
    uint16_t ordinal = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + kLead.size(), end, ordinal);
    if (error == std::errc() && stop == end) return ordinal;
  }
  Fail(ErrorKind::kInvalidArgument,
       "there is no device '{}'; there are 'cuda', 'cuda:N' and 'cuda-emulator'", name);
}

}  // namespace

void FailDeviceFull(const Driver& driver, uint64_t size) {
  Fail(ErrorKind::kOutOfMemory,
       "{} has no room for {} more; let go of earlier results, or read chunks with a lower "
       "pass_limit",
       driver.Describe(), FormatBytes(size));
}

std::shared_ptr<Context> Context::Open(std::string_view name) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<Context>> open;
  const int ordinal = OrdinalOf(name);
  const std::lock_guard lock(mutex);
  std::shared_ptr<Context> context = open[ordinal].lock();
  if (!context)
    context = std::make_shared<Context>(ordinal == kEmulator ? OpenEmulator() : OpenGpu(ordinal));
  open[ordinal] = context;
  return context->Handle();
}

std::shared_ptr<Context> Context::Handle() {
  const std::lock_guard lock(handle_mutex_);
  std::shared_ptr<Context> handle = handle_.lock();
  if (handle) return handle;
  // A weak pointer keeps the deleter, so that must let go by itself.
  handle.reset(this, [self = shared_from_this()](Context*) mutable {
    std::exchange(self, nullptr)->FreeReleased();
  });
  handle_ = handle;
  return handle;
}

void Context::Release(Owners owners, uint64_t bytes) noexcept {
  std::unique_lock lock(mutex_);
  released_.splice(released_.end(), owners);
  released_bytes_ += bytes;
  if (released_bytes_ < driver_->memory_bytes() / 16 && released_.size() < kMostReleased) return;
  lock.unlock();
  FreeReleased();
}

bool Context::FreeReleased() noexcept {
  std::unique_lock lock(mutex_);
  const Owners owners = std::exchange(released_, {});
  released_bytes_ = 0;
  lock.unlock();
  if (owners.empty()) return false;
  try {
    driver_->WaitForAll();
  } catch (const Error&) {
    // A device that fails to wait has stopped, and the next call that can report that will.
  }
  return true;
}

Context::~Context() {
  for (const auto& [size, bytes] : spare_) driver_->FreePinned(bytes);
}

std::shared_ptr<Stream> Context::OpenStream() {
  return {driver_->OpenStream().release(),
          [self = shared_from_this()](Stream* stream) { delete stream; }};
}

std::shared_ptr<uint8_t> Context::Pin(size_t size) {
  if (size > SIZE_MAX / 4) Fail(ErrorKind::kOutOfMemory, "cannot pin {}", FormatBytes(size));
  // Few sizes, so that blocks are reused, which waste at most a quarter.
  size = RoundUp(std::max<size_t>(size, 1), std::max<size_t>(std::bit_floor(size) / 4, 4096));
  uint8_t* bytes = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (const auto block = spare_.extract(size)) {
      bytes = block.mapped();
      spare_bytes_ -= size;
    }
  }
  if (bytes == nullptr) bytes = driver_->AllocatePinned(size);
  return {bytes, [self = shared_from_this(), size](uint8_t* block) { self->Unpin(block, size); }};
}

void Context::Unpin(uint8_t* bytes, size_t size) noexcept {
  if (!KeepSpare(bytes, size)) driver_->FreePinned(bytes);
}

bool Context::KeepSpare(uint8_t* bytes, size_t size) noexcept try {
  const std::lock_guard lock(mutex_);
  if (spare_bytes_ + size > kMostSpareBytes) return false;
  spare_.emplace(size, bytes);
  spare_bytes_ += size;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace lakesift::cuda
