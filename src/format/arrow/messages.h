#pragma once

#include <map>

#include "format/arrow/batch.h"
#include "format/reader.h"

namespace lakesift::arrow {

struct DictionaryBatch {
  int64_t id = 0;
  bool is_delta = false;  // It adds to the entries before it, and does not replace them.
  BatchLayout layout;
};

struct RecordBatch {
  BatchLayout layout;
  size_t dictionaries = 0;  // So many of the first dictionary batches are in force.
};

// All the metadata of a file or a stream.
struct Messages {
  FileSchema schema;
  bool is_stream = false;
  std::vector<DictionaryBatch> dictionaries{};
  std::vector<RecordBatch> batches{};
};

inline constexpr std::string_view kMagic = "ARROW1";

// Only a batch's own message has its number of rows, so it reads each of those.
Resumable<Messages> ReadMessages(FileTail tail);

}  // namespace lakesift::arrow
