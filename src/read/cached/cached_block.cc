#include "read/cached/cached_block.h"

#include <algorithm>

namespace lakesift {
namespace {

bool HasAll(const BlockCache::Columns& columns, std::span<const FieldPath> paths) {
  return std::ranges::all_of(paths, [&](const FieldPath& path) { return columns.contains(path); });
}

class HeldBlock final : public Block {
 public:
  HeldBlock(std::shared_ptr<const BlockCache> cache, RowRange rows, BlockCache::Columns columns)
      : cache_(std::move(cache)), rows_(rows), columns_(std::move(columns)) {}

  RowRange rows() const override { return rows_; }

  std::vector<Column> Convert(const ConvertRequest& request,
                              std::vector<Fault>& /*faults*/) const override {
    return cache_->Read(columns_, request);
  }

 private:
  std::shared_ptr<const BlockCache> cache_;
  RowRange rows_;
  BlockCache::Columns columns_;
};

class FillingBlock final : public Block {
 public:
  FillingBlock(std::shared_ptr<const BlockCache> cache, std::unique_ptr<Block> stored,
               uint64_t first_row, std::function<void(uint64_t)> on_prepared)
      : cache_(std::move(cache)),
        stored_(std::move(stored)),
        first_row_(first_row),
        on_prepared_(std::move(on_prepared)) {}

  void Prepare() override {
    stored_->Prepare();
    if (!rows().empty() && !cache_->IsWanted(rows())) cache_->NoteBlock(rows());
    on_prepared_(stored_->rows().end);
  }

  RowRange rows() const override { return stored_->rows().Intersect({first_row_, UINT64_MAX}); }

  std::vector<Column> Convert(const ConvertRequest& request,
                              std::vector<Fault>& faults) const override {
    // All at once, or a block in which no row passes would never be whole in the cache.
    if (!std::exchange(has_looked_, true))
      columns_ = cache_->FindOrFill(*stored_, rows(), cache_->paths());
    if (columns_ && !request.rows.empty()) return cache_->Read(*columns_, request);

    Selection in_stored = request.rows.Slice(request.rows.window());
    in_stored.MoveTo(request.rows.window().begin + skipped());
    const size_t known = faults.size();
    std::vector<Column> converted = stored_->Convert(
        {request.paths, in_stored, request.wants_whole_records, request.new_key}, faults);
    for (Fault& fault : std::span(faults).subspan(known)) fault.row -= skipped();
    return converted;
  }

  CorruptRecord Describe(Fault fault) const override {
    fault.row += skipped();
    return stored_->Describe(std::move(fault));
  }

 private:
  uint64_t skipped() const { return rows().begin - stored_->rows().begin; }

  std::shared_ptr<const BlockCache> cache_;
  std::unique_ptr<Block> stored_;
  uint64_t first_row_;
  std::function<void(uint64_t)> on_prepared_;
  mutable bool has_looked_ = false;
  mutable std::optional<BlockCache::Columns> columns_;
};

}  // namespace

std::unique_ptr<Block> BlockAtHand(std::shared_ptr<const BlockCache> cache, RowRange rows) {
  BlockCache::Columns columns;
  if (cache->IsWanted(rows)) {
    columns = cache->Find(rows, cache->paths());
    if (!HasAll(columns, cache->paths())) return nullptr;
    cache->Count(std::max<size_t>(columns.size(), 1), 0);
  }
  return std::make_unique<HeldBlock>(std::move(cache), rows, std::move(columns));
}

std::unique_ptr<Block> CachingBlock(std::shared_ptr<const BlockCache> cache,
                                    std::unique_ptr<Block> stored, uint64_t first_row,
                                    std::function<void(uint64_t)> on_prepared) {
  return std::make_unique<FillingBlock>(std::move(cache), std::move(stored), first_row,
                                        std::move(on_prepared));
}

}  // namespace lakesift
