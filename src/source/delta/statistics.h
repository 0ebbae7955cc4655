#pragma once

#include "source/delta/definition.h"
#include "table/snapshot/file_search.h"

namespace lakesift::delta {

// What a writer has stated of one data file, for the targets of a search.
struct FileStatistics {
  struct OfField {
    std::optional<Scalar> least{};  // In the field's type.
    std::optional<Scalar> most{};
    std::optional<uint64_t> nulls{};
  };

  std::optional<uint64_t> rows{};
  std::vector<OfField> fields{};
};

// Use from one thread at a time.
class StatisticsReader {
 public:
  // Both must outlive this.
  StatisticsReader(const Definition& definition, const FileSearch& search);
  ~StatisticsReader();

  // The physical names on the way to a target.
  std::span<const std::string_view> NamesOf(size_t target) const { return names_[target]; }

  // Text that is not as it should be says nothing. The result lasts until the next call.
  const FileStatistics& Parse(std::string_view json);
  // Writers round and cut their bounds, and this allows for that.
  Bounds BoundsOf(const FileStatistics& stated, size_t target) const;

 private:
  struct Parser;

  const Definition& definition_;
  const FileSearch& search_;
  std::vector<std::vector<std::string_view>> names_;
  std::unique_ptr<Parser> parser_;
  FileStatistics parsed_;
};

}  // namespace lakesift::delta
