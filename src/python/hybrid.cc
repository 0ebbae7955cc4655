#include <nanobind/stl/pair.h>

#include <deque>

#include "python/cuda.h"

namespace lakesift::python {
namespace {

using parquet::ChunkOptions;
using parquet::RowMask;
using Groups = parquet::HybridScan::Groups;

// Calls `step` with the bytes of a list of bytes-like objects, and without the GIL.
template <typename Step>
auto WithBuffers(const nb::list& objects, const Step& step) {
  std::deque<BorrowedBytes> borrowed;
  std::vector<parquet::HybridScan::Buffer> buffers;
  for (const nb::handle object : objects) buffers.push_back(borrowed.emplace_back(object).span());
  const GilReleased no_gil;
  return step(buffers);
}

void BindValueTypes(nb::module_& module) {
  nb::class_<ByteRange>(module, "ByteRange")
      .def_ro("offset", &ByteRange::offset)
      .def_ro("length", &ByteRange::length);
  nb::class_<ChunkOptions>(module, "ChunkOptions").def(nb::init<bool, uint64_t, uint64_t>());
  nb::class_<RowMask>(module, "RowMask")
      .def("__init__",
           [](RowMask* self, uint64_t rows, nb::handle bits) {
             const BorrowedBytes bytes(bits);
             new (self) RowMask{rows, {bytes.span().begin(), bytes.span().end()}};
           })
      .def_ro("rows", &RowMask::rows)
      .def("bits",
           [](const RowMask& self) { return nb::bytes(self.bits.data(), self.bits.size()); });
}

}  // namespace

void BindHybridScan(nb::module_& module) {
  BindValueTypes(module);
  nb::class_<parquet::HybridScan>(module, "HybridScan")
      .def_static("footer_size",
                  [](nb::handle tail) {
                    return parquet::HybridScan::FooterSize(BorrowedBytes(tail).span());
                  })
      .def(
          "__init__",
          [](parquet::HybridScan* self, nb::handle footer, const ScanOptions& scan,
             const OpenOptions& open, std::optional<uint64_t> file_size) {
            new (self) parquet::HybridScan(
                BorrowedBytes(footer).span(),
                {scan.columns, file_size, scan.threads, scan.strings, open, NoSignalRaised});
          },
          nb::arg("footer"), nb::arg("scan"), nb::arg("open"), nb::arg("file_size").none())
      .def("schema", [](const parquet::HybridScan& self) { return self.schema(); })
      .def("set_filter", [](parquet::HybridScan& self,
                            const ScanOptions& scan) { self.SetFilter(scan.where, scan.params); })
      .def("page_index_range", &parquet::HybridScan::PageIndexRange)
      .def("setup_page_index",
           [](parquet::HybridScan& self, nb::handle buffer) {
             self.SetupPageIndex(BorrowedBytes(buffer).span());
           })
      .def("all_row_groups", &parquet::HybridScan::AllRowGroups)
      .def("total_rows", &parquet::HybridScan::TotalRows)
      .def("row_group_passes", &parquet::HybridScan::RowGroupPasses)
      .def("prune_with_statistics", &parquet::HybridScan::PruneWithStatistics)
      .def("bloom_filter_ranges", &parquet::HybridScan::BloomFilterRanges)
      .def("dictionary_ranges", &parquet::HybridScan::DictionaryRanges)
      .def("filter_column_ranges", &parquet::HybridScan::FilterColumnRanges)
      .def("payload_column_ranges",
           nb::overload_cast<const Groups&>(&parquet::HybridScan::PayloadColumnRanges, nb::const_))
      .def("masked_payload_ranges", nb::overload_cast<const Groups&, const RowMask&>(
                                        &parquet::HybridScan::PayloadColumnRanges, nb::const_))
      .def("all_column_ranges", &parquet::HybridScan::AllColumnRanges)
      .def("take_row_mask", &parquet::HybridScan::TakeRowMask)
      .def("prune_with_bloom_filters",
           [](const parquet::HybridScan& self, const nb::list& objects, const Groups& groups) {
             return WithBuffers(objects, [&](auto buffers) {
               return self.PruneWithBloomFilters(buffers, groups);
             });
           })
      .def("prune_with_dictionaries",
           [](const parquet::HybridScan& self, const nb::list& objects, const Groups& groups) {
             return WithBuffers(objects, [&](auto buffers) {
               return self.PruneWithDictionaries(buffers, groups);
             });
           })
      .def("filter_chunks",
           [](parquet::HybridScan& self, const Groups& groups, const nb::list& objects,
              const ChunkOptions& options) {
             return WithBuffers(objects, [&](auto buffers) {
               return self.FilterChunks(groups, buffers, options);
             });
           })
      .def("payload_chunks",
           [](const parquet::HybridScan& self, const Groups& groups, const nb::list& objects,
              const RowMask& mask, const ChunkOptions& options) {
             return WithBuffers(objects, [&](auto buffers) {
               return self.PayloadChunks(groups, buffers, mask, options);
             });
           })
      .def("all_chunks", [](const parquet::HybridScan& self, const Groups& groups,
                            const nb::list& objects, const ChunkOptions& options) {
        return WithBuffers(objects,
                           [&](auto buffers) { return self.AllChunks(groups, buffers, options); });
      });
  BindCuda(module);
}

}  // namespace lakesift::python
