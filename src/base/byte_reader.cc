#include "base/byte_reader.h"

#include "base/fail.h"

namespace lakesift {

void ByteReader::FailTruncated() const { FailBadData("unexpected end of {}", subject_); }

void ByteReader::FailLongVarint() const {
  FailBadData("a number of more than 64 bits in {}", subject_);
}

}  // namespace lakesift
