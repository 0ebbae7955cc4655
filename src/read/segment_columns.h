#pragma once

#include <functional>
#include <memory>
#include <span>
#include <unordered_map>

#include "base/runtime/tasks.h"
#include "format/reader.h"

namespace lakesift {

// The columns of one segment by slot, each opened when first used. Errors name their column.
// Use from one thread at a time; it spreads its own work over idle workers.
class SegmentColumns {
 public:
  using Opener = std::function<std::unique_ptr<ColumnReader>(size_t slot)>;
  // Given a column's position among the slots that were asked for, and its values.
  using Finisher = std::function<Column(size_t index, Column values)>;

  // A column whose reader uses those of others, so that their pages are decompressed once.
  struct Loan {
    size_t borrower = 0;
    std::vector<size_t> lenders{};
  };

  // `columns` must outlive this.
  SegmentColumns(uint64_t rows, std::span<const ColumnRef> columns, Opener open,
                 uint64_t round_trip_bytes = 0, std::optional<Loan> loan = {})
      : rows_(rows),
        columns_(columns),
        open_(std::move(open)),
        round_trip_bytes_(round_trip_bytes),
        loan_(std::move(loan)) {}

  bool is_remote() const { return round_trip_bytes_ > 0; }
  // As in ReadContext.
  uint64_t round_trip_bytes() const { return round_trip_bytes_; }

  uint64_t rows() const { return rows_; }
  ColumnReader& operator[](size_t slot) { return *EntryOf(slot).reader; }

  ColumnCost CostOf(std::span<const size_t> slots);
  // With those that they borrow from. They must not repeat, and the result does not.
  std::vector<size_t> WithLenders(std::span<const size_t> slots) const;
  // A reader of a lender for its borrower. It is loaded whenever the borrower is.
  std::unique_ptr<ColumnReader> Lend(size_t slot);
  // As ColumnReader's.
  const PackedRows* packed(size_t slot) { return EntryOf(slot).packed; }

  // Each of these makes one batch of requests a round for all of `slots`, which must not repeat.
  Resumable<> Load(std::span<const size_t> slots, const Selection& rows);
  Resumable<> LoadZones(std::span<const size_t> slots);
  // Empty until loaded.
  std::span<const Zone> ZonesOf(size_t slot) { return EntryOf(slot).zones; }

  // As ColumnReader::ReadToTest.
  Column Read(size_t slot, const Selection& rows, bool will_reread);
  // Reads many columns in parallel, each passed through `finish`.
  std::vector<Column> Read(std::span<const size_t> slots, const Selection& rows,
                           const Finisher& finish);

  // As in ColumnReader, for every column that is open.
  void Release(uint64_t end);
  void ReleaseAll();
  void CountSkippedPages(const RowRanges& candidates);

  // Leads the errors of `work` with the column's name.
  template <typename T>
  Resumable<T> Naming(size_t slot, Resumable<T> work) const {
    try {
      co_return co_await work;
    } catch (Error& error) {
      error = error.In(PlaceOf(slot));
      throw;
    }
  }

 private:
  struct Entry {
    std::unique_ptr<ColumnReader> reader;
    ColumnCost cost;
    const PackedRows* packed;
    bool has_zones = false;
    std::vector<Zone> zones{};
  };

  Entry& EntryOf(size_t slot);
  std::string PlaceOf(size_t slot) const { return "column " + columns_[slot].field.name; }

  uint64_t rows_;
  std::span<const ColumnRef> columns_;
  Opener open_;
  uint64_t round_trip_bytes_;
  std::optional<Loan> loan_;
  std::unordered_map<size_t, Entry> entries_;
};

// Calls `read` with the next `count` rows of `rows` from `row` on, and again with half as many for
// as long as it throws BatchTooLarge. Returns the rows that it took: none, at the end.
Selection ReadFitting(const Selection& rows, uint64_t row, size_t& count,
                      const std::function<void(const Selection&)>& read);

}  // namespace lakesift
