#pragma once

#include <memory>
#include <span>
#include <vector>

#include "table/file_table.h"
#include "table/warning_log.h"

namespace lakesift {

// Presents one file in the table's terms. Each column of a scan is stored in the file (perhaps as
// another type), or is a constant, or counts rows; the scan, its filter included, cannot tell
// which. Immutable.
class ReadMapping {
 public:
  // A column whose type is not the table's was declared, and is cast to. Otherwise the file's type
  // must widen to the table's, or this throws an Error that names both. `columns` must outlive
  // this.
  ReadMapping(const FileTable& table, TableFile file, std::span<const ColumnRef> columns);

  const TableFile& file() const { return file_; }

  Bounds BoundsOf(size_t segment, size_t slot) const;

  // `stored` is the reader of that segment; it and `warnings` must outlive the result.
  std::unique_ptr<ColumnReader> OpenColumn(SegmentReader& stored, size_t segment, size_t slot,
                                           WarningLog& warnings) const;

 private:
  struct Source {
    enum class Kind : uint8_t { kStored, kCast, kConstant, kCounting };

    Kind kind = Kind::kStored;
    FieldPath path{};    // kStored and kCast.
    Column constant{};   // kConstant.
    uint64_t first = 0;  // kCounting: its value in the file's first row.
  };

  Source Resolve(const FileTable& table, const ColumnRef& column) const;
  Source ResolveVirtual(VirtualColumn column) const;
  DataType StoredType(const Source& source) const;

  TableFile file_;
  std::span<const ColumnRef> columns_;
  std::vector<Source> sources_;
};

}  // namespace lakesift
