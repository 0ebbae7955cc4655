#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "lakesift/options.h"
#include "lakesift/source.h"

namespace lakesift {

class Scan;
struct SplitPlan;

// What a serialised split cannot hold.
struct SplitOptions {
  // By default that of the scan; after serialising, a callback has become an Error.
  std::optional<OnCorrupt> on_corrupt{};
  ProgressCallback on_progress{};
  // By default those of the table; after serialising, only its endpoint, region, style and whether
  // it is anonymous. Those also fill in for what these leave unset.
  std::optional<StorageOptions> storage{};
};

// A part of a scan that can be read on its own, in any process that sees its file. It holds the
// resolved schema, options and filter, so nothing is inferred again. Immutable and cheap to copy.
class Split {
 public:
  explicit Split(SplitPlan&& plan);  // Internal.

  // As the table lists it.
  const std::string& file() const;
  // Before the filter.
  Statistics statistics() const;

  // A run of it fails if the file has changed since the split was cut.
  Scan Read(const SplitOptions& options = {}) const;

  // Every later release reads this text.
  std::string ToJson() const;
  // Throws an Error for any other text, and for that of a later format version.
  static Split FromJson(std::string_view json);

 private:
  std::shared_ptr<const SplitPlan> plan_;
};

}  // namespace lakesift
