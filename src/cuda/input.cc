#include "cuda/input.h"

#include "base/fail.h"

namespace lakesift::cuda {

Input::Input(Driver& driver, std::span<const ByteRange> ranges, SuppliedBytes::Buffers buffers) {
  SuppliedBytes::RequireFit(ranges, buffers);
  bool is_on_device = false;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const std::span<const uint8_t> buffer = buffers[i];
    InputBytes& piece = pieces_[ranges[i].offset];
    if (buffer.size() <= piece.size) continue;
    const MemoryKind kind = WithPlace([&] { return fmt::format("buffer {}", i); },
                                      [&] { return driver.KindOf(buffer.data(), buffer.size()); });
    piece = {buffer.data(), buffer.size(), kind, i};
    is_on_device |= kind == MemoryKind::kDevice;
  }
  // The caller may still be filling them, on a stream that is not known here.
  if (is_on_device) driver.WaitForAll();
}

std::optional<InputBytes> Input::Find(ByteRange range) const {
  auto next = pieces_.upper_bound(range.offset);
  if (next == pieces_.begin()) return std::nullopt;
  const auto& [offset, piece] = *--next;
  if (range.end() > offset + piece.size) return std::nullopt;
  return InputBytes{piece.data + (range.offset - offset), range.length, piece.kind, piece.buffer};
}

std::vector<Bytes> InputFetcher::Serve(std::span<const ByteRange> ranges,
                                       const SuppliedBytes* fallback) {
  std::vector<Bytes> served(ranges.size());
  std::vector<size_t> far;
  std::vector<ByteSpan> sources;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const std::optional<InputBytes> found = input_.Find(ranges[i]);
    if (!found) {
      served[i] = SuppliedBytes().Serve(ranges.subspan(i, 1), fallback)[0];
    } else if (found->kind == MemoryKind::kDevice) {
      far.push_back(i);
      sources.push_back(found->on_device());
    } else {
      served[i] = Bytes::CopyOf({found->data, found->size});
    }
  }
  if (far.empty()) return served;
  std::vector<Bytes> downloaded = Download(sources);
  for (size_t i = 0; i < far.size(); ++i) served[far[i]] = std::move(downloaded[i]);
  return served;
}

std::vector<Bytes> InputFetcher::Download(const std::vector<ByteSpan>& sources) {
  // A transfer for each of many headers would cost far more than their bytes.
  constexpr uint64_t kMostGathered = 16 << 10;
  const std::lock_guard lock(mutex_);
  std::vector<Staged> alone(sources.size());
  std::vector<ByteSpan> small;
  std::vector<uint64_t> positions;
  uint64_t total = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].size > kMostGathered) {
      alone[i] = queue_.Download(sources[i]);
      continue;
    }
    small.push_back(sources[i]);
    positions.push_back(total);
    total += sources[i].size;
  }
  const Allocation target = queue_.Allocate(total);
  queue_.LaunchWarps(GatherBytes{queue_.Send(small), queue_.Send(positions), target.bytes},
                     small.size());
  const Staged together = queue_.Download(target.bytes);
  queue_.Wait();

  std::vector<Bytes> copies;
  for (size_t i = 0, next = 0; i < sources.size(); ++i) {
    copies.push_back(
        Bytes::CopyOf(alone[i].bytes ? alone[i].As()
                                     : together.As().subspan(positions[next++], sources[i].size)));
  }
  return copies;
}

}  // namespace lakesift::cuda
