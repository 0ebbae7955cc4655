// Runs every kernel, and compares each step with the CPU's.

#include <algorithm>

#include "base/buffer.h"
#include "base/fail.h"
#include "cuda/samples.h"

namespace lakesift::check {
namespace {

using File = std::span<const uint8_t>;
using Groups = parquet::HybridScan::Groups;

constexpr const char* kFilters[] = {
    "id >= 0",
    "id BETWEEN 1500 AND 1510",
    "colour = 'green'",
    "flag AND small IS NOT NULL AND real < 100.25",
    "day IN (DATE '1993-01-01', DATE '1993-06-15', DATE '1994-02-03') OR wide > 1e18",
    "NOT (price < 0.5 OR tax IN (0.01, 0.02)) AND step > small",
    "note LIKE '%final%nag%' OR ends_with(note, 'zcart') OR note < 'bold'",
    "isnan(real) OR id < 0",
};

Digest DigestOf(const cuda::DeviceStream& stream) {
  Digest digest;
  while (const std::optional<cuda::DeviceBatch> batch = stream.Next()) digest.Add(batch->ToHost());
  return digest;
}

// `placed` is a copy of `file` in some kind of memory.
void CompareSteps(const cuda::Device& device, File file, File placed, const char* where) {
  parquet::HybridScan cpu(file);
  cuda::HybridScan scan(device, file);
  cpu.SetFilter(where);
  scan.SetFilter(where);
  const Groups groups = scan.AllRowGroups();

  std::vector<ByteRange> ranges = scan.DictionaryRanges(groups);
  Expect(scan.PruneWithDictionaries(Cut(placed, ranges), groups) ==
             cpu.PruneWithDictionaries(Cut(file, ranges), groups),
         "the same groups after dictionary pruning");

  ranges = scan.FilterColumnRanges(groups);
  const auto [keys, mask] = scan.MaterializeFilterColumns(groups, Cut(placed, ranges));
  const auto [cpu_keys, cpu_mask] = cpu.MaterializeFilterColumns(groups, Cut(file, ranges));
  Expect(mask.ToHost().bits == cpu_mask.bits, "the same mask");
  Expect(check::DigestOf(keys.ToHost()) == check::DigestOf(cpu_keys), "the same keys");

  ranges = scan.PayloadColumnRanges(groups, mask);
  const Digest payload =
      check::DigestOf(cpu.MaterializePayloadColumns(groups, Cut(file, ranges), cpu_mask));
  Expect(DigestOf(scan.PayloadChunks(groups, Cut(placed, ranges), mask,
                                     {.chunk_limit = 20'000, .pass_limit = 1})) == payload,
         "the same payload");

  ranges = scan.AllColumnRanges(groups);
  const Digest all = check::DigestOf(cpu.MaterializeAllColumns(groups, Cut(file, ranges)));
  Digest joined;
  joined.Add(
      scan.MaterializeAllColumns(groups, Cut(placed, ranges), {.pass_limit = 1}).Joined().ToHost());
  Expect(joined == all, "the same rows, joined into one batch");

  const cuda::DeviceMetrics metrics = scan.metrics();
  Expect(metrics.pages_decoded > 0 && metrics.conjuncts_on_device > 0 &&
             metrics.conjuncts_on_cpu + metrics.columns_on_cpu + metrics.groups_judged_on_cpu == 0,
         "the kernels to do all the work");
}

// Any outcome will do but an error of CUDA's, which is what a stray access becomes.
size_t CountRefusals(const cuda::Device& device, const std::string& sound, uint64_t tries) {
  const cuda::HybridScan scan(device, AsBytes(sound));
  const std::vector<ByteRange> ranges = scan.AllColumnRanges({0});
  size_t refusals = 0;
  for (uint64_t seed = 0; seed < tries; ++seed) {
    std::string file = sound;
    const ByteRange chunk = ranges[seed % ranges.size()];
    for (uint64_t i = 0; i <= seed % 3; ++i) {
      file[chunk.offset + Draw(seed, 2 * i, chunk.length >> (seed % 5))] =
          static_cast<char>(Draw(seed, 2 * i + 1, 256));
    }
    // Each chunk in an allocation of its own size, whose ends a sanitizer guards.
    std::vector<cuda::Memory> copies;
    std::vector<File> buffers;
    for (const File piece : Cut(AsBytes(file), ranges))
      buffers.push_back(copies.emplace_back(device.Upload(piece)).span());
    try {
      scan.MaterializeAllColumns({0}, buffers).ToHost();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kIo) throw;
      ++refusals;
    }
  }
  return refusals;
}

}  // namespace

void RunSelfTest(const cuda::Device& device) {
  using enum Compression;
  const std::pair<const char*, Compression> codecs[] = {
      {"uncompressed", kNone}, {"snappy", kSnappy}, {"lz4", kLz4}, {"zstd", kZstd}};
  RunMemoryTest();
  size_t turn = 0;
  for (const auto& [name, codec] : codecs) {
    const std::string bytes = WriteParquet(MixedColumns(), {3000, 1111, 333, codec});
    const File file = AsBytes(bytes);
    const cuda::Memory pinned = device.AllocatePinned(file.size());
    std::copy(file.begin(), file.end(), pinned.data.get());
    const cuda::Memory uploaded = device.Upload(file);
    const File places[] = {file, pinned.span(), uploaded.span()};
    for (const char* where : kFilters) {
      WithPlace([&, codec_name = name] { return fmt::format("{}, {}", codec_name, where); },
                [&] { CompareSteps(device, file, places[turn++ % 3], where); });
    }

    constexpr uint64_t kTries = 200;
    const size_t refusals =
        CountRefusals(device, WriteParquet(MixedColumns(), {200, 200, 120, codec}), kTries);
    Expect(refusals > 0, "some damage to be refused");
    fmt::print("{}: {} filters agree with the CPU; {} of {} damaged files refused, the rest read\n",
               name, std::size(kFilters), refusals, kTries);
  }
}

}  // namespace lakesift::check
