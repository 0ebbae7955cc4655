#include "cuda/queue.h"

#include <cstring>

#include "base/bits.h"
#include "base/fail.h"
#include "cuda/kernels/warp.h"
#include "format/parquet/convert.h"

namespace lakesift::cuda {
namespace {

// Large enough for a transfer at full speed, and small enough that filling the next overlaps it.
constexpr size_t kBlockBytes = size_t{2} << 20;
// Beyond this, pinned memory is reused, at the price of a wait.
constexpr size_t kMostStagedBytes = size_t{64} << 20;

const char* MessageOf(Fault fault) {
  switch (fault) {
    case Fault::kSnappy: return "the snappy data is damaged";
    case Fault::kLz4: return "the lz4 data is damaged";
    case Fault::kLevels: return "a page's levels are damaged or end too soon";
    case Fault::kLevelTooHigh: return "a page has a level above the most that its column allows";
    case Fault::kValuesEnd: return "values run past the end of their page";
    case Fault::kRuns: return "a page's dictionary codes or booleans are damaged or end too soon";
    case Fault::kUnknownCode: return "a page uses an entry that its dictionary does not have";
    case Fault::kDelta: return "a DELTA-encoded page is damaged or ends too soon";
    case Fault::kSplit: return "the size of a BYTE_STREAM_SPLIT page does not fit its values";
    case Fault::kWideDecimal: return "a decimal is too large for its type";
    case Fault::kInt96: return parquet::kInt96OutOfRange;
    case Fault::kUtf8: return "a string is not valid UTF-8";
    case Fault::kPrecision: return "a value has more digits than its decimal type allows";
    case Fault::kTimeOfDay: return "a value is not a time of day";
    case Fault::kNone: break;
  }
  return "a page is damaged";
}

}  // namespace

Queue::Queue(std::shared_ptr<Context> context, Tally* tally)
    : context_(std::move(context)), tally_(tally), stream_(context_->OpenStream()) {
  status_ = Scratch<uint64_t>(1);
  static_assert(kNoFault == UINT64_MAX);
  Fill(status_.As<uint8_t>(), 0xFF);
}

Queue::~Queue() {
  scratch_.clear();
  try {
    stream_->Wait();
  } catch (const Error&) {
    // Results are waited for before they leave, so no result depends on this wait.
  }
  if (tally_ == nullptr) return;
  tally_->Add(&DeviceMetrics::bytes_uploaded, uploaded_);
  tally_->Add(&DeviceMetrics::bytes_downloaded, downloaded_);
}

Allocation Queue::Allocate(uint64_t size) {
  if (size == 0) return {};
  uint64_t address = 0;
  try {
    address = stream_->Allocate(size);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kOutOfMemory || !context_->FreeReleased()) throw;
    address = stream_->Allocate(size);
  }
  return {{nullptr, [stream = stream_, address](void*) { stream->Free(address); }},
          {address, size}};
}

Staged Queue::PinBlock(size_t size) {
  if (staged_bytes_ > 0 && staged_bytes_ + size > kMostStagedBytes) Drain();
  staged_bytes_ += size;
  return {staged_.emplace_back(context_->Pin(size)), size};
}

void Queue::Drain() {
  stream_->Wait();
  staged_.clear();
  staged_bytes_ = 0;
  if (unused_.bytes) staged_.push_back(unused_.bytes);
}

Staged Queue::Stage(size_t size) {
  if (size == 0) return {};
  if (size >= kBlockBytes) return PinBlock(size);
  const size_t taken = RoundUp(size, 64);
  if (taken > unused_.size) unused_ = PinBlock(kBlockBytes);
  Staged front{unused_.bytes, size};
  unused_ = {{front.bytes, front.bytes.get() + taken}, unused_.size - taken};
  return front;
}

void Queue::Upload(const uint8_t* from, ByteSpan to) {
  for (uint64_t done = 0; done < to.size; done += kBlockBytes) {
    const Staged block = Stage(std::min<uint64_t>(kBlockBytes, to.size - done));
    std::memcpy(block.bytes.get(), from + done, block.size);
    UploadPinned(block.bytes.get(), to.Slice(done, block.size));
  }
}

void Queue::UploadPinned(const uint8_t* from, ByteSpan to) {
  if (to.size > 0) stream_->Upload(from, to);
  uploaded_ += to.size;
}

Staged Queue::Download(ByteSpan from) {
  Staged to = Stage(from.size);
  if (from.size > 0) stream_->Download(from, to.bytes.get());
  downloaded_ += from.size;
  return to;
}

void Queue::Copy(ByteSpan from, ByteSpan to) {
  if (to.size > 0) stream_->Copy(from, to);
}

void Queue::Fill(ByteSpan bytes, uint8_t value) {
  if (bytes.size > 0) stream_->Fill(bytes, value);
}

void Queue::ExclusiveSum(Span<uint64_t> values) {
  if (values.size > 0) stream_->ExclusiveSum(values);
}

void Queue::LaunchWarps(const Task& task, uint64_t warps) {
  if (warps > 0) stream_->Launch(task, warps, status_);
}

void Queue::LaunchLanes(const Task& task, uint64_t lanes) {
  LaunchWarps(task, CeilDiv(lanes, kLanes));
}

uint32_t Queue::AddPlace(Place place) {
  places_.push_back(std::move(place));
  return places_.size() - 1;
}

void Queue::Wait() {
  const Staged status = Download(status_.As<uint8_t>());
  Drain();
  if (const uint64_t found = status.As<uint64_t>()[0]; found != kNoFault)
    FailBadData("{}: {}", places_.at(found >> 8)(), MessageOf(static_cast<Fault>(found & 0xFF)));
}

}  // namespace lakesift::cuda
