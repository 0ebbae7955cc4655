#pragma once

#include "io/pipe.h"
#include "read/avro_input.h"
#include "table/forward_file.h"

namespace lakesift {

// An Avro file, or a range of its blocks.
class AvroFile final : public ForwardFile {
 public:
  // The blocks that fill `bytes`. The first record of them is row `first_row` of the file.
  AvroFile(AvroStart start, Connect connect, ByteRange bytes, uint64_t first_row)
      : start_(std::move(start)),
        connect_(std::move(connect)),
        bytes_(bytes),
        first_row_(first_row) {}
  AvroFile(AvroStart start, std::shared_ptr<Pipe> pipe)
      : start_(std::move(start)), pipe_(std::move(pipe)), bytes_{start_.header->size, 0} {}

  const AvroStart& start() const { return start_; }
  ByteRange bytes() const { return bytes_; }
  uint64_t first_row() const { return first_row_; }

  const Schema& schema() const override { return start_.header->schema; }
  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override;
  // The result must not outlive this.
  AvroCutter OpenCutter(const BlockRequest& request) const;

 private:
  AvroStart start_;
  Connect connect_;
  std::shared_ptr<Pipe> pipe_;
  ByteRange bytes_;  // A pipe's length is not known.
  uint64_t first_row_ = 0;
};

}  // namespace lakesift
