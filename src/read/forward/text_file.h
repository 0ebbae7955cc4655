#pragma once

#include "io/pipe.h"
#include "read/forward/block_cutter.h"
#include "read/forward/forward_file.h"

namespace lakesift {

// A CSV or JSON file, or a range of one.
class TextFile final : public ForwardFile {
 public:
  // Up to byte `end`, unless the file is compressed.
  TextFile(SniffedText sniffed, Connect connect, uint64_t end)
      : sniffed_(std::move(sniffed)), connect_(std::move(connect)), end_(end) {}
  TextFile(SniffedText sniffed, std::shared_ptr<Pipe> pipe)
      : sniffed_(std::move(sniffed)), pipe_(std::move(pipe)) {}

  const SniffedText* text() const override { return &sniffed_; }
  const Schema& schema() const override { return sniffed_.layout.schema; }
  Statistics statistics() const override { return {sniffed_.rows, end_, sniffed_.rows_are_exact}; }
  Metadata Describe() const override;

  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override;
  std::vector<FileCut> Cut(const BlockRequest& request, uint64_t target_bytes) const override;

 private:
  BlockCutter OpenCutter(const BlockRequest& request) const;
  FileCut CutOf(Position start, uint64_t end, Statistics size) const;
  // Of a remote file, without downloading it. Empty if that cannot be done.
  std::vector<FileCut> CutUnread(const BlockRequest& request, uint64_t target_bytes) const;
  std::vector<FileCut> CutByReading(const BlockRequest& request, uint64_t target_bytes) const;

  SniffedText sniffed_;
  Connect connect_;
  uint64_t end_ = 0;
  std::shared_ptr<Pipe> pipe_;
};

}  // namespace lakesift
