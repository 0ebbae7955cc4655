#pragma once

#include "base/warning_log.h"
#include "read/segment_columns.h"
#include "table/open_table.h"

namespace lakesift {

// Presents one file in the table's terms. Each column of a scan is stored in the file (perhaps as
// another type), or is a constant, or counts rows; the scan, its filter included, cannot tell
// which. Immutable.
class ReadMapping {
 public:
  // A column whose type was declared, or is not the table's, is cast to. Otherwise the file's type
  // must widen to the table's, or this throws an Error that names both. `columns` must outlive
  // this.
  ReadMapping(const OpenTable& table, TableFile file, std::span<const ColumnRef> columns);

  // For columns of the file's own schema.
  ReadMapping(TableFile file, std::span<const ColumnRef> columns);

  const TableFile& file() const { return file_; }
  std::span<const ColumnRef> columns() const { return columns_; }

  // These three are for a file of segments.
  Bounds BoundsOf(size_t segment, size_t slot) const;
  // `stored` is the reader of that segment; it and `warnings` must outlive the result. So must
  // `others`, the segment's columns, which have the loan.
  std::unique_ptr<ColumnReader> OpenColumn(SegmentReader& stored, size_t segment, size_t slot,
                                           SegmentColumns& others, WarningLog& warnings) const;
  const std::optional<SegmentColumns::Loan>& loan() const { return loan_; }

  // These four are for a file of blocks.
  Bounds BoundsOf(size_t slot) const;
  Pushdown PushDown(const Filter& filter, Pruning pruning) const;
  std::vector<FieldPath> StoredPaths(std::span<const size_t> slots) const;
  // As Block::Convert, for the columns in `slots`.
  std::vector<Column> Convert(const Block& block, std::span<const size_t> slots,
                              const Selection& rows, bool wants_whole_records,
                              std::vector<Fault>& faults, WarningLog& warnings) const;

 private:
  struct Origin {
    enum class Kind : uint8_t { kStored, kConstant, kCounting, kStruct };

    Kind kind = Kind::kStored;
    bool needs_cast = false;
    FieldPath path{};    // kStored.
    Column constant{};   // kConstant.
    uint64_t first = 0;  // kCounting: its value in the file's first row.
    std::shared_ptr<const ColumnAdapter>
        adapter{};  // Of the file's view. It comes before the cast.
    DataType cast_from{};
    CastMode cast_mode = CastMode::kExact;
    std::vector<Origin> fields{};    // kStruct.
    std::optional<size_t> lender{};  // kStored, in a struct: the slot that is the same column.
    // For a part of a Variant: the shredded column that holds all of it in the segments where the
    // column at `residue` holds nothing. There is at most one.
    std::vector<Origin> shredded{};
    FieldPath residue{};
  };

  // `fields` pairs the file's schema with the table's.
  Origin Resolve(const OpenTable& table, FieldMatcher& fields, const ColumnRef& column) const;
  void CheckIdsAgree(const OpenTable& table, FieldMatcher& fields, const ColumnRef& column) const;
  Origin ResolveVirtual(const OpenTable& table, VirtualColumn column) const;
  std::optional<size_t> MatchColumn(const OpenTable& table, FieldMatcher& fields,
                                    size_t column) const;
  // Of the column at `path` of the file's schema, which is its view's if it has one.
  Origin Locate(const FieldPath& path, const ColumnRef& column) const;
  // Of `column`, which is a part of the Variant that `whole` gives.
  Origin LocateWithin(const Origin& whole, const ColumnRef& column) const;
  const Origin& OriginIn(size_t segment, size_t slot) const;
  static Origin OriginOf(ColumnSource source);
  void FindLenders(size_t borrower);
  using StoredReaders = std::function<std::unique_ptr<ColumnReader>(const Origin&)>;
  // Both come to the stored columns in the same order. Rows count from `first_row`.
  static void AddStoredPaths(const Origin& origin, std::vector<FieldPath>& paths);
  static std::unique_ptr<ColumnReader> Present(const Origin& origin, const Field& field,
                                               const StoredReaders& stored, uint64_t first_row,
                                               WarningLog& warnings);

  TableFile file_;
  std::span<const ColumnRef> columns_;
  std::vector<Origin> origins_;
  std::optional<SegmentColumns::Loan> loan_;
  bool warns_of_new_keys_ = false;
};

// The one row that a column has throughout a file, if the listing alone tells it.
std::optional<Column> ValueFromPath(const OpenTable& table, size_t file, const ColumnRef& column);

}  // namespace lakesift
