#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "lakesift/lakesift.h"
#include "python/gil.h"

// The module lakesift._core. It is private: python/lakesift checks arguments and is what users see.
namespace lakesift::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<GilReleased>;

// errors.cc: an Error becomes the matching class of lakesift.errors.
void BindErrors();
// A progress callback that cancels a run on Ctrl-C, whose exception is then raised in its place.
bool NoSignalRaised(const Progress& progress);

// arrow.cc: schemas, batches and streams, with Arrow's PyCapsule interface.
void BindArrow(nb::module_& module);
Schema ImportSchema(nb::handle exporter);
// A new run for another library to read. When that is done, the main thread gets its warnings.
nb::capsule ExportRun(const Scan& scan);

// options.cc: option structs and the constants of filters.
void BindOptions(nb::module_& module);
// Text that may hold any bytes, as paths do.
nb::str FromPath(const std::string& path);
std::string ToPath(nb::handle path);

// sources.cc: Python objects that give rows, or take the corrupt ones. All need the GIL.
Table OpenArrow(nb::object exporter, bool is_repeatable, std::optional<uint64_t> rows,
                const OpenOptions& options);
// `adapter` is a lakesift._source.SourceAdapter.
std::shared_ptr<Source> AdaptSource(nb::object adapter);
// The lakesift.Source behind one of those, or else None.
nb::object SourceBehind(const Source* source);
// `callback` is given a record's file, line, text and reason, the last two as bytes.
OnCorrupt CallOnCorrupt(nb::callable callback);

// storage.cc: Python objects that give files or credentials. All need the GIL.
// `callback` gives an access key id, a secret, a token and an expiry in seconds since 1970, or
// None.
std::function<Credentials()> CallForCredentials(nb::callable callback);
// As Host::find_credentials.
std::optional<Credentials> FindCloudCredentials(const char* cloud, const std::string& profile);
// `adapter` is a lakesift._storage.FileSystemAdapter.
std::shared_ptr<FileSystem> AdaptFileSystem(nb::object adapter);

// expr.cc: filters as trees, in which the adapters push them down.
void BindExpr(nb::module_& module);

// hybrid.cc
void BindHybridScan(nb::module_& module);

// The contiguous bytes of a Python object, held for as long as this lives. Needs the GIL to be
// made and destroyed.
class BorrowedBytes {
 public:
  explicit BorrowedBytes(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  BorrowedBytes(const BorrowedBytes&) = delete;
  BorrowedBytes& operator=(const BorrowedBytes&) = delete;
  ~BorrowedBytes() { PyBuffer_Release(&view_); }

  template <typename T = uint8_t>
  std::span<const T> span() const {
    return {static_cast<const T*>(view_.buf), static_cast<size_t>(view_.len) / sizeof(T)};
  }

 private:
  Py_buffer view_{};
};

}  // namespace lakesift::python
