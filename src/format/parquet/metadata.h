#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "format/parquet/writers.h"
#include "format/reader.h"
#include "lakesift/byte_range.h"
#include "lakesift/types.h"

// The structures of parquet.thrift, as far as reading needs them. Enumerations keep its numbers
// and may hold unknown ones. Views point into the bytes that were parsed.
namespace lakesift::parquet {

enum class Physical : int32_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixedByteArray
};

enum class Repetition : int32_t { kRequired, kOptional, kRepeated };

enum class Encoding : int32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

constexpr bool UsesDictionary(Encoding encoding) {
  return encoding == Encoding::kPlainDictionary || encoding == Encoding::kRleDictionary;
}

enum class PageType : int32_t { kData, kIndex, kDictionary, kDataV2 };

enum class ColumnOrder : uint8_t { kUnknown, kTypeDefined, kTotalOrder, kInt96Timestamp };

std::string NameOf(Physical type);
std::string NameOf(Encoding encoding);

// A logical type, or the converted type that older files have in its place.
struct Annotation {
  enum class Kind : uint8_t {
    kNone,
    kString,
    kMap,
    kList,
    kEnum,
    kDecimal,
    kDate,
    kTime,
    kTimestamp,
    kInterval,
    kInteger,
    kNull,
    kJson,
    kBson,
    kUuid,
    kFloat16,
    kVariant,
    kGeometry,
    kGeography,
    kOther,
  };

  Kind kind = Kind::kNone;
  TimeUnit unit = TimeUnit::kSecond;
  bool is_utc = true;
  int32_t bits = 0;
  bool is_signed = true;
  int32_t precision = 0;
  int32_t scale = 0;
  std::string_view crs{};
  int32_t edges = 0;  // Of a geography: the number of the algorithm that draws them.
};

struct SchemaElement {
  std::string_view name;
  std::optional<Physical> physical;
  int32_t type_length = 0;
  Repetition repetition = Repetition::kRequired;
  int32_t children = 0;
  std::optional<int32_t> field_id;
  Annotation annotation;
};

struct Statistics {
  std::optional<std::string_view> least;
  std::optional<std::string_view> most;
  // The deprecated pair, which was made by signed comparison.
  std::optional<std::string_view> signed_least;
  std::optional<std::string_view> signed_most;
  std::optional<int64_t> null_count;
  std::optional<int64_t> nan_count;
  std::optional<int64_t> distinct_count{};
  std::optional<bool> is_least_exact{};
  std::optional<bool> is_most_exact{};
};

// A column chunk. Its ranges have been checked to lie in the file; absent ones are empty.
struct ChunkMetadata {
  int32_t codec = 0;
  uint64_t values = 0;
  uint64_t decoded_size = 0;
  ByteRange pages;       // The dictionary page included.
  ByteRange dictionary;  // When this is empty, the first page may still be a dictionary.
  ByteRange offset_index;
  ByteRange column_index;
  std::optional<uint64_t> bloom_offset;
  uint64_t bloom_length = 0;  // 0 when not stated.
  uint32_t encodings = 0;     // A bit for each Encoding listed.
  // From encoding_stats: all data pages, and those that use the dictionary.
  std::optional<uint64_t> data_pages;
  uint64_t dictionary_coded_pages = 0;
  Statistics statistics;
  std::string_view unreadable_because;  // Empty when the chunk can be read.

  bool is_all_in_dictionary() const {
    return data_pages > 0 && data_pages == dictionary_coded_pages && dictionary.length > 0;
  }
};

// A file's footer. Parsing it only notes where each column chunk's metadata begins, so columns that
// nobody asks for cost a skip and four bytes.
class Footer {
 public:
  // `bytes` is the Thrift structure alone; all that it points to must end by `data_end`.
  Footer(Bytes bytes, uint64_t data_end);

  size_t size() const { return bytes_.size(); }
  uint64_t data_end() const { return data_end_; }
  std::span<const SchemaElement> schema() const { return schema_; }
  std::span<const SegmentInfo> row_groups() const { return row_groups_; }
  std::string_view created_by() const { return created_by_; }
  const std::vector<std::pair<std::string_view, std::string_view>>& key_values() const {
    return key_values_;
  }

  // Throws unless every row group has a chunk for each of `leaves` columns.
  void CheckLeafCount(size_t leaves) const;
  ColumnOrder OrderOf(size_t leaf) const;
  ChunkMetadata Chunk(size_t row_group, size_t leaf) const;

  const WriterFlaws& flaws() const { return flaws_; }

 private:
  class Parser;

  Bytes bytes_;
  uint64_t data_end_;
  std::vector<SchemaElement> schema_;
  std::vector<SegmentInfo> row_groups_;
  std::vector<std::vector<uint32_t>> chunk_positions_;  // By row group and leaf.
  std::vector<ColumnOrder> orders_;
  std::vector<std::pair<std::string_view, std::string_view>> key_values_;
  std::string_view created_by_;
  WriterFlaws flaws_;
};

}  // namespace lakesift::parquet
