#pragma once

#include "read/forward/forward_file.h"
#include "source/database/relation.h"

namespace lakesift::database {

// A request as SQL, and how its result becomes columns. Immutable.
class Fetch {
 public:
  // `columns` are the relation's, as they are declared. The scan converts those at `wanted`, and
  // its filter's come first.
  Fetch(const Relation& relation, std::vector<SqlColumn> columns, std::span<const size_t> wanted,
        const SourceRequest& request);

  const Select& select() const { return select_; }

  // As Block::Convert, for a batch of the result.
  std::vector<Column> Convert(const RowBatch& batch, const ConvertRequest& request,
                              std::vector<Fault>& faults) const;

 private:
  size_t AddValue(const std::string& sql);
  Column ConvertColumn(const RowBatch& batch, size_t column, const Selection& rows,
                       std::vector<Fault>& faults) const;
  void AddFlagged(const RowBatch& batch, const ConvertRequest& request,
                  std::vector<Fault>& faults) const;
  Fault FaultAt(const RowBatch& batch, uint64_t row, size_t column, std::string_view value) const;

  std::string label_;
  std::string key_name_;
  std::vector<SqlColumn> columns_;
  Select select_;
  // The columns that the database tests or sorts by. No row that it gives may be wrong in one.
  std::vector<size_t> relied_on_;
  // Positions in the result: by column; of the key; and of "COLUMN VALUE" for a row's first misfit.
  std::vector<std::optional<size_t>> positions_;
  std::optional<size_t> key_position_;
  std::optional<size_t> flag_position_;
};

}  // namespace lakesift::database
