#include "read/cached/cached_forward_file.h"

#include <atomic>

#include "read/cached/cached_block.h"

namespace lakesift {
namespace {

// Notes where the file ends, once its last block has been cut and all have been prepared.
class EndFinder {
 public:
  EndFinder(std::shared_ptr<const BlockCache> cache, uint64_t row)
      : cache_(std::move(cache)), end_(row) {}

  void Expect() { ++awaited_; }
  // For each block that was expected, and once more when no other follows.
  void Arrive(uint64_t end) {
    for (uint64_t known = end_; known < end && !end_.compare_exchange_weak(known, end);) {
    }
    if (--awaited_ == 0) cache_->NoteEnd(end_);
  }

 private:
  std::shared_ptr<const BlockCache> cache_;
  std::atomic<uint64_t> end_;
  std::atomic<size_t> awaited_ = 1;
};

class CachedStream final : public BlockStream {
 public:
  CachedStream(const ForwardFile& stored, uint64_t first_row, const FileCache& cache,
               const BlockRequest& request)
      : file_(stored),
        request_(request),
        cache_(std::make_shared<const BlockCache>(cache, stored.schema(), request)),
        row_(first_row) {
    request_.paths = cache_->paths();
    // The two ways of cutting give other blocks, which would displace each other.
    if (request.context != nullptr && request.context->round_trip_bytes == 0)
      request_.is_parallel = true;
  }

  std::unique_ptr<Block> Next() override {
    if (!stored_) {
      const std::optional<uint64_t> rows = cache_->RowsOfBlockAt(row_);
      if (rows == 0) return nullptr;
      if (std::unique_ptr<Block> block =
              rows ? BlockAtHand(cache_, {row_, row_ + *rows}) : nullptr) {
        row_ += *rows;
        return block;
      }
      stored_ = file_.Open(request_);
      end_ = std::make_shared<EndFinder>(cache_, row_);
    }
    std::unique_ptr<Block> block = stored_->Next();
    if (!block) {
      if (end_) std::exchange(end_, nullptr)->Arrive(0);
      return nullptr;
    }
    end_->Expect();
    return CachingBlock(cache_, std::move(block), row_,
                        [end = end_](uint64_t row) { end->Arrive(row); });
  }

  double progress() const override {
    if (stored_) return std::max(stored_->progress(), ProgressAtHand());
    return ProgressAtHand();
  }

 private:
  double ProgressAtHand() const {
    const uint64_t rows = file_.statistics().rows.value_or(0);
    return rows == 0 ? 0 : std::min(1.0, static_cast<double>(row_) / static_cast<double>(rows));
  }

  const ForwardFile& file_;
  BlockRequest request_;
  std::shared_ptr<const BlockCache> cache_;
  uint64_t row_;  // The rows before this one have been given from the cache alone.
  std::unique_ptr<BlockStream> stored_;
  std::shared_ptr<EndFinder> end_;
};

class CachedFile final : public ForwardFile {
 public:
  CachedFile(std::shared_ptr<const ForwardFile> stored, uint64_t first_row, FileCache cache)
      : stored_(std::move(stored)), first_row_(first_row), cache_(std::move(cache)) {}

  const Schema& schema() const override { return stored_->schema(); }
  const SniffedText* text() const override { return stored_->text(); }
  Statistics statistics() const override { return stored_->statistics(); }
  Metadata Describe() const override { return stored_->Describe(); }
  std::vector<FileCut> Cut(const BlockRequest& request, uint64_t target_bytes) const override {
    return stored_->Cut(request, target_bytes);
  }

  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override {
    return std::make_unique<CachedStream>(*stored_, first_row_, cache_, request);
  }

 private:
  std::shared_ptr<const ForwardFile> stored_;
  uint64_t first_row_;
  FileCache cache_;
};

}  // namespace

std::shared_ptr<const ForwardFile> CachedForwardFile(std::shared_ptr<const ForwardFile> stored,
                                                     uint64_t first_row, FileCache cache) {
  return std::make_shared<const CachedFile>(std::move(stored), first_row, std::move(cache));
}

}  // namespace lakesift
