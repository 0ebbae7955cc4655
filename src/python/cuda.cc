#include "lakesift/cuda.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "python/cuda.h"

namespace lakesift::python {
namespace {

using cuda::DeviceBatch;
using cuda::DeviceMask;
using cuda::DeviceMetrics;
using cuda::DeviceRows;
using cuda::DeviceStream;
using cuda::HybridScan;
using parquet::ChunkOptions;
using Groups = HybridScan::Groups;
// An address and a size. The Python side keeps what they belong to alive.
using Addresses = std::vector<std::pair<uintptr_t, size_t>>;

std::vector<HybridScan::Buffer> ToBuffers(const Addresses& addresses) {
  std::vector<HybridScan::Buffer> buffers;
  for (const auto& [address, size] : addresses)
    buffers.emplace_back(reinterpret_cast<uint8_t*>(address), size);  // NOLINT(*-no-int-to-ptr)
  return buffers;
}

// A capsule that releases the array, unless a consumer has moved it away.
template <typename Exporter>
nb::capsule DeviceCapsule(const Exporter& exporter) {
  auto exported = std::make_unique<ArrowDeviceArray>();
  exporter.Export(exported.get());
  return {exported.release(), "arrow_device_array", [](void* pointer) noexcept {
            const std::unique_ptr<ArrowDeviceArray> owned(static_cast<ArrowDeviceArray*>(pointer));
            if (owned->array.release != nullptr) owned->array.release(&owned->array);
          }};
}

nb::dict DeviceMetricsDict(const HybridScan& scan) {
  const DeviceMetrics metrics = scan.metrics();
  nb::dict dict;
  dict["pages_decoded"] = metrics.pages_decoded;
  dict["pages_decompressed_on_device"] = metrics.pages_decompressed_on_device;
  dict["pages_decompressed_on_host"] = metrics.pages_decompressed_on_host;
  dict["conjuncts_on_device"] = metrics.conjuncts_on_device;
  dict["conjuncts_on_cpu"] = metrics.conjuncts_on_cpu;
  dict["columns_on_device"] = metrics.columns_on_device;
  dict["columns_on_cpu"] = metrics.columns_on_cpu;
  dict["groups_judged_on_device"] = metrics.groups_judged_on_device;
  dict["groups_judged_on_cpu"] = metrics.groups_judged_on_cpu;
  dict["bytes_uploaded"] = metrics.bytes_uploaded;
  dict["bytes_downloaded"] = metrics.bytes_downloaded;
  return dict;
}

void BindDevice(nb::module_& module) {
  module.def("address_of", [](nb::handle bytes) {
    return reinterpret_cast<uintptr_t>(BorrowedBytes(bytes).span().data());
  });
  nb::class_<cuda::Memory>(module, "DeviceMemory")
      .def_ro("size", &cuda::Memory::size)
      .def_prop_ro("address", [](const cuda::Memory& self) {
        return reinterpret_cast<uintptr_t>(self.data.get());
      });
  nb::class_<cuda::Device>(module, "Device")
      .def(nb::init<std::string_view>())
      .def("describe", &cuda::Device::Describe)
      .def("allocate_pinned", &cuda::Device::AllocatePinned, WithoutGil())
      .def("upload", [](const cuda::Device& self, nb::handle bytes) {
        const BorrowedBytes borrowed(bytes);
        const GilReleased no_gil;
        return self.Upload(borrowed.span());
      });
}

void BindResults(nb::module_& module) {
  nb::class_<DeviceBatch>(module, "DeviceBatch")
      .def("schema", [](const DeviceBatch& self) { return self.schema(); })
      .def("num_rows", &DeviceBatch::num_rows)
      .def("export", DeviceCapsule<DeviceBatch>)
      .def("to_host", &DeviceBatch::ToHost, WithoutGil());
  nb::class_<DeviceRows>(module, "DeviceRows")
      .def("schema", [](const DeviceRows& self) { return self.schema(); })
      .def("batches", [](const DeviceRows& self) { return self.batches(); })
      .def("joined", &DeviceRows::Joined, WithoutGil());
  nb::class_<DeviceStream>(module, "DeviceStream").def("next", &DeviceStream::Next, WithoutGil());
  nb::class_<DeviceMask>(module, "DeviceMask")
      .def("rows", &DeviceMask::rows)
      .def("true_count", &DeviceMask::true_count)
      .def("export", DeviceCapsule<DeviceMask>)
      .def("to_host", &DeviceMask::ToHost, WithoutGil());
}

}  // namespace

void BindCuda(nb::module_& module) {
  BindDevice(module);
  BindResults(module);
  nb::class_<HybridScan, parquet::HybridScan>(module, "DeviceScan")
      .def(
          "__init__",
          [](HybridScan* self, const cuda::Device& device, nb::handle footer,
             const ScanOptions& scan, const OpenOptions& open, std::optional<uint64_t> file_size) {
            new (self) HybridScan(
                device, BorrowedBytes(footer).span(),
                {scan.columns, file_size, scan.threads, scan.strings, open, NoSignalRaised});
          },
          nb::arg("device"), nb::arg("footer"), nb::arg("scan"), nb::arg("open"),
          nb::arg("file_size").none())
      .def("set_filter", [](HybridScan& self,
                            const ScanOptions& scan) { self.SetFilter(scan.where, scan.params); })
      .def("explain", &HybridScan::Explain)
      .def("metrics", DeviceMetricsDict)
      .def("take_mask", &HybridScan::TakeRowMask)
      .def("upload_mask", &HybridScan::Upload, WithoutGil())
      .def(
          "ranges_for_mask",
          [](const HybridScan& self, const Groups& groups, const DeviceMask& mask) {
            return self.PayloadColumnRanges(groups, mask);
          },
          WithoutGil())
      .def(
          "judge_dictionaries",
          [](const HybridScan& self, const Addresses& buffers, const Groups& groups) {
            return self.PruneWithDictionaries(ToBuffers(buffers), groups);
          },
          WithoutGil())
      .def(
          "read_filter",
          [](HybridScan& self, const Groups& groups, const Addresses& buffers, bool page_pruning) {
            auto [keys, mask] =
                self.MaterializeFilterColumns(groups, ToBuffers(buffers), page_pruning);
            return std::pair(std::move(keys), std::move(mask));
          },
          WithoutGil())
      .def(
          "read_payload",
          [](const HybridScan& self, const Groups& groups, const Addresses& buffers,
             const DeviceMask& mask, bool page_pruning) {
            return self.MaterializePayloadColumns(groups, ToBuffers(buffers), mask, page_pruning);
          },
          WithoutGil())
      .def(
          "read_all",
          [](const HybridScan& self, const Groups& groups, const Addresses& buffers,
             bool page_pruning) {
            return self.MaterializeAllColumns(groups, ToBuffers(buffers), {page_pruning});
          },
          WithoutGil())
      .def(
          "stream_filter",
          [](HybridScan& self, const Groups& groups, const Addresses& buffers,
             const ChunkOptions& options) {
            return self.FilterChunks(groups, ToBuffers(buffers), options);
          },
          WithoutGil())
      .def(
          "stream_payload",
          [](const HybridScan& self, const Groups& groups, const Addresses& buffers,
             const DeviceMask& mask, const ChunkOptions& options) {
            return self.PayloadChunks(groups, ToBuffers(buffers), mask, options);
          },
          WithoutGil())
      .def(
          "stream_all",
          [](const HybridScan& self, const Groups& groups, const Addresses& buffers,
             const ChunkOptions& options) {
            return self.AllChunks(groups, ToBuffers(buffers), options);
          },
          WithoutGil());
}

}  // namespace lakesift::python
