#pragma once

#include <atomic>

#include "lakesift/source.h"
#include "table/forward_file.h"

namespace lakesift {

// A user's Source, as the one file of its table.
class SourceFile final : public ForwardFile {
 public:
  explicit SourceFile(std::shared_ptr<Source> source);

  const Source& source() const { return *source_; }
  bool is_repeatable() const { return is_repeatable_; }
  const Schema& schema() const override { return schema_; }
  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override;

 private:
  std::shared_ptr<Source> source_;
  Schema schema_;
  bool is_repeatable_;
  mutable std::atomic<bool> was_opened_ = false;
};

// Takes over `*stream`, which can then be read once.
std::shared_ptr<Source> OneShotSource(ArrowArrayStream* stream);

}  // namespace lakesift
