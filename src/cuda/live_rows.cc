#include "cuda/live_rows.h"

namespace lakesift::cuda {
namespace {

uint64_t MaskWords(uint64_t rows) { return CeilDiv(rows, 32); }

Bitmap DownloadMask(Queue& queue, ByteSpan bits, uint64_t rows) {
  const Staged staged = queue.Download(bits);
  queue.Wait();
  return Bitmap::CopyOf(Bytes::CopyOf(staged.As()).data(), 0, rows);
}

}  // namespace

MaskOnDevice MaskOnDevice::Make(std::shared_ptr<Context> context, uint64_t rows) {
  Queue queue(context);
  Allocation bits = queue.Allocate(MaskWords(rows) * sizeof(uint32_t));
  queue.Fill(bits.bytes, 0);
  queue.Wait();
  return {std::move(context), std::move(bits), rows};
}

MaskOnDevice MaskOnDevice::Upload(std::shared_ptr<Context> context, const Bitmap& mask) {
  Queue queue(context);
  Allocation bits = queue.Allocate(MaskWords(mask.size()) * sizeof(uint32_t));
  queue.Upload(mask.bytes(), bits.bytes);
  queue.Wait();
  return {std::move(context), std::move(bits), mask.size(), mask.Count()};
}

Bitmap MaskOnDevice::Download() const {
  Queue queue(context);
  return DownloadMask(queue, bits.bytes, rows);
}

LiveRows::LiveRows(Queue& queue, std::vector<uint64_t> starts)
    : queue_(queue),
      starts_(std::move(starts)),
      ranks_of_starts_(starts_),
      mask_(queue.Scratch<uint32_t>(MaskWords(rows()))),
      ranks_(queue.Scratch<uint64_t>(mask_.size + 1)) {
  queue.Fill(mask_.As<uint8_t>(), 0xFF);
  Count();
}

void LiveRows::Count() {
  queue_.LaunchLanes(CountMask{mask_, rows(), ranks_}, ranks_.size);
  queue_.ExclusiveSum(ranks_);
}

void LiveRows::Changed() {
  Count();
  ranks_of_starts_ = RankOnDevice(starts_);
}

std::vector<uint64_t> LiveRows::RankOnDevice(const std::vector<uint64_t>& rows) const {
  const Span<uint64_t> sent = queue_.Send(rows);
  queue_.LaunchLanes(RankRows{mask_, ranks_, sent}, sent.size);
  return queue_.Receive(sent);
}

std::vector<uint64_t> LiveRows::Rank(std::vector<uint64_t> rows) const {
  if (rows.empty() || count() == this->rows()) return rows;
  return RankOnDevice(rows);
}

void LiveRows::Refine(const std::vector<Step>& steps) {
  queue_.LaunchWarps(RefineMask{queue_.Send(steps), mask_, ranks_}, mask_.size);
  Changed();
}

void LiveRows::Assign(const Bitmap& mask) {
  queue_.Upload(mask.bytes(), mask_.As<uint8_t>());
  Changed();
}

void LiveRows::Assign(const MaskOnDevice& whole, uint64_t first_row) {
  queue_.LaunchLanes(SliceMask{whole.bits.bytes.As<uint32_t>(), first_row, mask_}, mask_.size);
  Changed();
}

void LiveRows::CopyInto(const MaskOnDevice& whole, uint64_t first_row) const {
  queue_.LaunchLanes(MergeMask{mask_, first_row, whole.bits.bytes.As<uint32_t>()}, mask_.size);
}

std::vector<Selection> LiveRows::Download() const {
  const Bitmap mask =
      count() == rows() ? Bitmap(rows(), true) : DownloadMask(queue_, mask_.As<uint8_t>(), rows());
  std::vector<Selection> parts;
  for (size_t part = 0; part + 1 < starts_.size(); ++part)
    parts.emplace_back(0, mask.Slice(starts_[part], starts_[part + 1]));
  return parts;
}

}  // namespace lakesift::cuda
