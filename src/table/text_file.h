#pragma once

#include "io/pipe.h"
#include "read/block_cutter.h"
#include "read/sniff.h"
#include "table/forward_file.h"

namespace lakesift {

// A CSV or JSON file, or a range of one.
class TextFile final : public ForwardFile {
 public:
  // Up to byte `end`, unless the file is compressed.
  TextFile(SniffedText sniffed, Connect connect, uint64_t end)
      : sniffed_(std::move(sniffed)), connect_(std::move(connect)), end_(end) {}
  TextFile(SniffedText sniffed, std::shared_ptr<Pipe> pipe)
      : sniffed_(std::move(sniffed)), pipe_(std::move(pipe)) {}

  const SniffedText& sniffed() const { return sniffed_; }
  const Schema& schema() const override { return sniffed_.layout.schema; }
  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override;
  // The result must not outlive this.
  BlockCutter OpenCutter(const BlockRequest& request) const;

 private:
  SniffedText sniffed_;
  Connect connect_;
  uint64_t end_ = 0;
  std::shared_ptr<Pipe> pipe_;
};

// The options that a text file is read with, by name, whether they were given or guessed.
Metadata DescribeLayout(const SniffedText& sniffed);

}  // namespace lakesift
