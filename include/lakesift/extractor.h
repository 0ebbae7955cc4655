#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakesift/batch.h"
#include "lakesift/table.h"

// Deferred columns, for an engine with its own top-N or join: it scans only keys and positions,
// and fetches the other columns for the rows that it ends up with.
namespace lakesift {

// Fetches rows of one source by position. Positions count through all its files, where _row counts
// within each. Thread-safe.
class Extractor {
 public:
  // Reads the metadata of all the table's files. `options` gives threads, memory and the layout of
  // strings; its columns and types are not used.
  explicit Extractor(Table table, ExtractOptions options = {});

  uint64_t row_count() const { return row_count_; }

  // Row i of the result is row `positions[i]`; they may be unsorted and repeated. All columns of a
  // row group share one batch of reads. `types` is empty, or has a type to cast each column to; a
  // value that does not fit becomes null, with a counted warning. Virtual columns are refused, and
  // so is "*" with `types` or for one column.
  Rows Extract(const std::vector<std::string>& columns, const std::vector<DataType>& types,
               std::span<const uint64_t> positions) const;

  // The same for one column, which must fit one array.
  ColumnView ExtractColumn(const std::string& column, const std::optional<DataType>& type,
                           std::span<const uint64_t> positions) const;

 private:
  friend class ExtractorRegistry;

  ExtractOptions OptionsFor(const std::vector<std::string>& columns,
                            const std::vector<DataType>& types) const;

  Table table_;
  ExtractOptions options_;
  uint64_t row_count_ = 0;
};

// Gives each of up to 65,536 sources an id, so that one 64-bit number names a row of any of them.
// Register must not run at the same time as any other call; the rest may.
class ExtractorRegistry {
 public:
  uint32_t Register(Extractor extractor);  // Returns the source's id, counting from 0.
  size_t size() const { return sources_.size(); }

  // The source's id above bit 48, and the position below.
  static uint64_t Pack(uint32_t source, uint64_t position);

  // As Extractor::Extract, over packed ids. Without `types`, all take those of the first source.
  Rows Extract(const std::vector<std::string>& columns, const std::vector<DataType>& types,
               std::span<const uint64_t> ids) const;

 private:
  std::vector<Extractor> sources_;
};

}  // namespace lakesift
