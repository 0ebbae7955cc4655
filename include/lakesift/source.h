#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakesift/arrow_abi.h"
#include "lakesift/types.h"

namespace lakesift {

// The size of a table, whatever the filter.
struct Statistics {
  std::optional<uint64_t> rows{};
  std::optional<uint64_t> bytes{};  // As stored.
  bool exact = false;               // Whether `rows` was counted, and not estimated.
};

// What one run needs of a Source.
struct SourceRequest {
  // The source may leave out its other columns.
  std::vector<std::string> columns{};
};

// Rows of your own, as a table (Table::FromSource). lakesift filters, sorts, casts and projects
// them. A scan calls Open and reads the stream on its consumer's thread; Take and Extract do so on
// a worker while the caller waits. Report a failure by throwing an Error.
class Source {
 public:
  virtual ~Source() = default;

  // What messages and `_file` call it.
  virtual std::string name() const = 0;
  // Asked for once.
  virtual Schema schema() const = 0;
  virtual Statistics statistics() const { return {}; }
  // When false, Open is called at most once, and a second run is an Error.
  virtual bool is_repeatable() const { return true; }

  // Fills `*out` with a stream of all rows, always in the same order. The caller releases it.
  virtual void Open(const SourceRequest& request, ArrowArrayStream* out) = 0;
};

}  // namespace lakesift
