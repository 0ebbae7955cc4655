#include "format/parquet/metadata.h"

#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "format/parquet/schema_element.h"
#include "format/parquet/struct_skipper.h"

// The numbers that fields are compared with are their ids in parquet.thrift.
namespace lakesift::parquet {
namespace {

constexpr const char* kSubject = "the Parquet footer";

Statistics ReadStatistics(ThriftReader& in) {
  Statistics statistics;
  in.ForEachField([&](int64_t id) {
    if (in.at_binary()) {
      if (id == 1) statistics.signed_most = in.ReadBinary();
      if (id == 2) statistics.signed_least = in.ReadBinary();
      if (id == 5) statistics.most = in.ReadBinary();
      if (id == 6) statistics.least = in.ReadBinary();
    } else if (in.at_integer()) {
      if (id == 3) statistics.null_count = in.ReadInt64();
      if (id == 4) statistics.distinct_count = in.ReadInt64();
      if (id == 9) statistics.nan_count = in.ReadInt64();
    } else if (in.at_bool()) {
      if (id == 7) statistics.is_most_exact = in.ReadBool();
      if (id == 8) statistics.is_least_exact = in.ReadBool();
    }
  });
  return statistics;
}

void ReadEncodingStats(ThriftReader& in, ChunkMetadata& chunk) {
  uint64_t data_pages = 0;
  in.ForEachItem([&] {
    auto type = PageType::kData;
    auto encoding = Encoding::kPlain;
    uint32_t count = 0;
    in.ForEachField([&](int64_t id) {
      if (id == 1) type = static_cast<PageType>(in.ReadInt32());
      if (id == 2) encoding = static_cast<Encoding>(in.ReadInt32());
      if (id == 3) count = in.ReadInt32();
    });
    if (type != PageType::kData && type != PageType::kDataV2) return;
    data_pages += count;
    if (UsesDictionary(encoding)) chunk.dictionary_coded_pages += count;
  });
  chunk.data_pages = data_pages;
}

// Offsets and lengths as the file states them.
struct StatedPlaces {
  int64_t size = 0;
  int64_t data_pages = 0;
  int64_t dictionary = 0;
  int64_t bloom = 0;
  int64_t bloom_length = 0;
  int64_t offset_index = 0;
  int64_t offset_index_length = 0;
  int64_t column_index = 0;
  int64_t column_index_length = 0;
};

void ReadColumnMetadata(ThriftReader& in, ChunkMetadata& chunk, StatedPlaces& places) {
  in.ForEachField([&](int64_t id) {
    if (id == 2) in.ForEachItem([&] { chunk.encodings |= 1U << (in.ReadInt32() & 31); });
    if (id == 4) chunk.codec = in.ReadInt32();
    if (id == 5) chunk.values = std::max<int64_t>(0, in.ReadInt64());
    if (id == 6) chunk.decoded_size = std::clamp<int64_t>(in.ReadInt64(), 0, int64_t{1} << 48);
    if (id == 7) places.size = in.ReadInt64();
    if (id == 9) places.data_pages = in.ReadInt64();
    if (id == 11) places.dictionary = in.ReadInt64();
    if (id == 12 && in.at_struct()) chunk.statistics = ReadStatistics(in);
    if (id == 13 && in.at_list()) ReadEncodingStats(in, chunk);
    if (id == 14 && in.at_integer()) places.bloom = in.ReadInt64();
    // Some writers used this id for something else before the format assigned it.
    if (id == 15 && in.at_integer()) places.bloom_length = in.ReadInt64();
  });
}

// Empty unless the range lies between the leading magic and `end`.
ByteRange CheckedRange(int64_t offset, int64_t length, uint64_t end) {
  const ByteRange range{static_cast<uint64_t>(offset), static_cast<uint64_t>(length)};
  return offset >= 4 && length > 0 && range.end() <= end ? range : ByteRange();
}

template <size_t N>
std::string NameAmong(const std::array<const char*, N>& names, int32_t number) {
  return number >= 0 && number < std::ssize(names) ? names[number]
                                                   : fmt::format("number {}", number);
}

}  // namespace

std::string NameOf(Physical type) {
  static constexpr std::array kNames = {"BOOLEAN", "INT32",  "INT64",      "INT96",
                                        "FLOAT",   "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"};
  return NameAmong(kNames, static_cast<int32_t>(type));
}

std::string NameOf(Encoding encoding) {
  static constexpr std::array kNames = {"PLAIN",
                                        "GROUP_VAR_INT",
                                        "PLAIN_DICTIONARY",
                                        "RLE",
                                        "BIT_PACKED",
                                        "DELTA_BINARY_PACKED",
                                        "DELTA_LENGTH_BYTE_ARRAY",
                                        "DELTA_BYTE_ARRAY",
                                        "RLE_DICTIONARY",
                                        "BYTE_STREAM_SPLIT",
                                        "ALP"};
  return NameAmong(kNames, static_cast<int32_t>(encoding));
}

class Footer::Parser {
 public:
  explicit Parser(Footer& footer) : footer_(footer), in_(footer.bytes_.span(), kSubject) {}

  void Run() {
    in_.ForEachField([&](int64_t id) {
      if (id == 2) in_.ForEachItem([&] { footer_.schema_.push_back(ReadSchemaElement(in_)); });
      if (id == 4) in_.ForEachItem([&] { ReadRowGroup(); });
      // Rows can be read without these, so as in Thrift, one of the wrong type is skipped.
      if (id == 5 && in_.at_list()) in_.ForEachItem([&] { ReadKeyValue(); });
      if (id == 6 && in_.at_binary()) footer_.created_by_ = in_.ReadBinary();
      if (id == 7 && in_.at_list()) in_.ForEachItem([&] { ReadOrder(); });
    });
  }

 private:
  // The file's own row count is wrong in some files, so rows are counted from the row groups.
  void ReadRowGroup() {
    std::vector<uint32_t>& positions = footer_.chunk_positions_.emplace_back();
    positions.reserve(footer_.chunk_positions_.front().size());
    int64_t rows = -1;
    uint64_t bytes = 0;
    in_.ForEachField([&](int64_t id) {
      if (id == 3) rows = in_.ReadInt64();
      // The compressed size is optional, so the uncompressed one may stand in for it.
      if (id == 6 || (id == 2 && bytes == 0)) bytes = std::max<int64_t>(in_.ReadInt64(), 0);
      if (id != 1) return;
      in_.ForEachItem([&] {
        positions.push_back(in_.position() - footer_.bytes_.data());
        chunks_.Skip(in_, positions.size() - 1);
      });
    });
    if (rows < 0 || static_cast<uint64_t>(rows) > kMaxFileRows - rows_) {
      FailBadData("row group {} claims {} rows", footer_.row_groups_.size(), rows);
    }
    footer_.row_groups_.push_back({rows_, static_cast<uint64_t>(rows), bytes});
    rows_ += rows;
  }

  void ReadKeyValue() {
    if (!in_.at_struct()) return in_.Skip();
    std::optional<std::string_view> key;
    std::string_view value;
    in_.ForEachField([&](int64_t id) {
      if (id == 1 && in_.at_binary()) key = in_.ReadBinary();
      if (id == 2 && in_.at_binary()) value = in_.ReadBinary();
    });
    if (key) footer_.key_values_.emplace_back(*key, value);
  }

  void ReadOrder() {
    if (!in_.at_struct()) return in_.Skip();
    const int64_t tag = in_.ReadUnionTag();
    footer_.orders_.push_back(tag >= 1 && tag <= 3 ? static_cast<ColumnOrder>(tag)
                                                   : ColumnOrder::kUnknown);
  }

  Footer& footer_;
  ThriftReader in_;
  StructSkipper chunks_;
  uint64_t rows_ = 0;
};

Footer::Footer(Bytes bytes, uint64_t data_end) : bytes_(std::move(bytes)), data_end_(data_end) {
  Parser(*this).Run();
  flaws_ = WriterFlaws(created_by_);
}

void Footer::CheckLeafCount(size_t leaves) const {
  for (size_t group = 0; group < chunk_positions_.size(); ++group) {
    if (chunk_positions_[group].size() == leaves || row_groups_[group].rows == 0) continue;
    FailBadData("row group {} has {}, but the schema has {}", group,
                Plural(chunk_positions_[group].size(), "column"), leaves);
  }
}

ColumnOrder Footer::OrderOf(size_t leaf) const {
  return leaf < orders_.size() ? orders_[leaf] : ColumnOrder::kUnknown;
}

ChunkMetadata Footer::Chunk(size_t row_group, size_t leaf) const {
  ChunkMetadata chunk;
  if (row_groups_[row_group].rows == 0) return chunk;
  StatedPlaces places;
  ThriftReader in(bytes_.span().subspan(chunk_positions_[row_group][leaf]), kSubject);
  in.ForEachField([&](int64_t id) {
    if (id == 1 && !in.ReadBinary().empty())
      chunk.unreadable_because = "its data is in another file";
    if (id == 3) ReadColumnMetadata(in, chunk, places);
    if (id == 4) places.offset_index = in.ReadInt64();
    if (id == 5) places.offset_index_length = in.ReadInt64();
    if (id == 6) places.column_index = in.ReadInt64();
    if (id == 7) places.column_index_length = in.ReadInt64();
    if (id == 8) chunk.unreadable_because = "it is encrypted, and lakesift cannot decrypt";
  });

  const bool has_dictionary = places.dictionary > 0 && places.dictionary < places.data_pages;
  const bool starts_at_dictionary = has_dictionary || places.data_pages == 0;
  chunk.pages = CheckedRange(starts_at_dictionary ? places.dictionary : places.data_pages,
                             places.size, data_end_);
  constexpr uint64_t kMostDictionaryHeaderBytes = 100;
  if (chunk.pages.length > 0 && flaws_.Has(kShortChunks))
    chunk.pages.length =
        std::min(chunk.pages.length + kMostDictionaryHeaderBytes, data_end_ - chunk.pages.offset);
  if (has_dictionary)
    chunk.dictionary =
        CheckedRange(places.dictionary, places.data_pages - places.dictionary, chunk.pages.end());
  if (!flaws_.Has(kOffsetIndex))
    chunk.offset_index = CheckedRange(places.offset_index, places.offset_index_length, data_end_);
  chunk.column_index = CheckedRange(places.column_index, places.column_index_length, data_end_);
  if (CheckedRange(places.bloom, 1, data_end_).length > 0) chunk.bloom_offset = places.bloom;
  chunk.bloom_length = CheckedRange(places.bloom, places.bloom_length, data_end_).length;
  return chunk;
}

}  // namespace lakesift::parquet
