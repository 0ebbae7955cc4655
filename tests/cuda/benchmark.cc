// Times the device, from pinned compressed bytes to a result in its memory, against an ordinary
// scan of the same file on all cores.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"
#include "cuda/queue.h"
#include "cuda/samples.h"
#include "lakesift/lakesift.h"

namespace lakesift::check {
namespace {

struct Workload {
  const char* name;
  std::vector<std::string> columns;
  Where where;
};

// The median of five, after one that warms up.
double Seconds(const std::function<void()>& work) {
  work();
  std::vector<double> times;
  while (times.size() < 5) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[2];
}

double UploadBytesPerSecond(const std::string& device_name, const cuda::Memory& pinned) {
  cuda::Queue queue(cuda::Context::Open(device_name));
  const cuda::ByteSpan target = queue.Scratch(pinned.size);
  return static_cast<double>(pinned.size) / Seconds([&] {
           queue.UploadPinned(pinned.data.get(), target);
           queue.Wait();
         });
}

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& bytes)
      : path_(std::filesystem::temp_directory_path() / "lakesift-cuda-check-XXXXXX") {
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0 || close(descriptor) != 0) Fail(ErrorKind::kIo, "cannot create {}", path_);
    if ((std::ofstream(path_, std::ios::binary) << bytes).flush()) return;
    unlink(path_.c_str());
    Fail(ErrorKind::kIo, "cannot write {} to {}", FormatBytes(bytes.size()), path_);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void Measure(const Workload& workload, const cuda::Device& device, std::span<const uint8_t> pinned,
             const std::string& path, double bytes_per_second) {
  const auto on_cpu = [&] {
    return Table::Open(path).Scan({.columns = workload.columns, .where = workload.where});
  };
  cuda::DeviceMetrics metrics;
  const auto on_device = [&] {
    cuda::HybridScan scan(device, pinned, {.columns = workload.columns});
    scan.SetFilter(workload.where);
    const std::vector<size_t> groups = scan.PruneWithStatistics(scan.AllRowGroups());
    cuda::DeviceRows rows =
        scan.MaterializeAllColumns(groups, Cut(pinned, scan.AllColumnRanges(groups)));
    metrics = scan.metrics();
    return rows;
  };

  Digest expected;
  for (const Batch& batch : on_cpu()) expected.Add(batch);
  Expect(DigestOf(on_device().ToHost()) == expected, "the same rows from both");
  Expect(metrics.conjuncts_on_cpu + metrics.columns_on_cpu == 0, "the kernels to do all the work");

  // The CPU drops each batch as it comes, which is its fastest way.
  const double cpu = Seconds([&] {
    for (const Batch& batch : on_cpu()) std::ignore = batch;
  });
  const double gpu = Seconds(on_device);
  const double transfer = static_cast<double>(metrics.bytes_uploaded) / bytes_per_second;
  fmt::print("{:<12}{:>12}{:>10.1f}{:>11.1f}{:>9.2f}x{:>13.1f}{:>11.2f}x\n", workload.name,
             FormatCount(expected.rows), 1e3 * cpu, 1e3 * gpu, cpu / gpu, 1e3 * transfer,
             gpu / transfer);
}

}  // namespace

void RunBenchmark(const std::string& device_name, uint64_t rows) {
  const cuda::Device device(device_name);
  // The sizes of pyarrow's row groups and pages.
  const std::string bytes =
      WriteParquet(LineItemColumns(), {rows, 1 << 20, 20'000, Compression::kSnappy});
  const TemporaryFile file(bytes);
  const cuda::Memory pinned = device.AllocatePinned(bytes.size());
  std::copy(bytes.begin(), bytes.end(), pinned.data.get());
  const double bytes_per_second = UploadBytesPerSecond(device_name, pinned);

  fmt::print("{} in {}; {}; host to device {}/s\n", Plural(rows, "row"), FormatBytes(bytes.size()),
             Plural(UsableCores(), "core"), FormatBytes(static_cast<uint64_t>(bytes_per_second)));
  fmt::print("{:<12}{:>12}{:>10}{:>11}{:>10}{:>13}{:>12}\n", "workload", "rows", "CPU ms",
             "device ms", "speed-up", "transfer ms", "of transfer");
  const Workload workloads[] = {
      {"q6",
       {"l_extendedprice", "l_discount"},
       "l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' AND "
       "l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24.00"},
      {"full_snappy", {}, {}}};
  for (const Workload& workload : workloads)
    Measure(workload, device, pinned.span(), file.path(), bytes_per_second);
}

}  // namespace lakesift::check
