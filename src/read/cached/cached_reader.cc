#include "read/cached/cached_reader.h"

#include "read/cached/cached_segment.h"

namespace lakesift {
namespace {

class Reader final : public FileReader {
 public:
  Reader(std::shared_ptr<const FileReader> stored, uint64_t file_size, FileCache cache)
      : stored_(std::move(stored)), file_size_(file_size), cache_(std::move(cache)) {}

  const Schema& schema() const override { return stored_->schema(); }
  bool has_column_names() const override { return stored_->has_column_names(); }
  std::span<const SegmentInfo> segments() const override { return stored_->segments(); }
  std::string_view segment_noun() const override { return stored_->segment_noun(); }
  Bounds BoundsOf(size_t segment, const FieldPath& path) const override {
    return stored_->BoundsOf(segment, path);
  }
  Resumable<std::string> Describe() const override { return stored_->Describe(); }
  std::optional<std::vector<std::string>> RewriteAdvice() const override {
    return stored_->RewriteAdvice();
  }

  Resumable<std::unique_ptr<SegmentReader>> OpenSegment(size_t segment,
                                                        const ReadContext& context) const override {
    auto opened = std::make_unique<CachedSegment>(*stored_, file_size_, cache_, segment, context);
    co_await opened->Open();
    co_return opened;
  }

 private:
  std::shared_ptr<const FileReader> stored_;
  uint64_t file_size_;
  FileCache cache_;
};

}  // namespace

std::shared_ptr<const FileReader> CachedReader(std::shared_ptr<const FileReader> stored,
                                               uint64_t file_size, FileCache cache) {
  return std::make_shared<const Reader>(std::move(stored), file_size, std::move(cache));
}

}  // namespace lakesift
