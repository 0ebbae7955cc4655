#include "format/parquet/describe.h"
#include "column/annotations.h"

#include <set>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/text/value_text.h"
#include "format/advice.h"
#include "format/parquet/page_body.h"
#include "format/parquet/statistics.h"

namespace lakesift::parquet {
namespace {

constexpr size_t kWidestValue = 28;

std::string CodecName(int32_t codec) {
  try {
    return std::string(NameOf(CodecOf(codec)));
  } catch (const Error&) {
    return "unsupported";
  }
}

// The columns that lack something.
struct Shortfalls {
  std::vector<std::string> statistics;
  std::vector<std::string> page_index;
  std::vector<std::string> bloom_filter;
  std::vector<std::string> quick_codec;
};

// A dictionary of few values rules out a row group as cheaply as a bloom filter.
bool HasSmallDictionary(const ChunkMetadata& chunk) {
  constexpr uint64_t kAlwaysSmall = 256;
  return chunk.is_all_in_dictionary() &&
         chunk.dictionary.length <= std::max(kAlwaysSmall, chunk.pages.length / 4);
}

// One column over all row groups.
class ColumnSummary {
 public:
  ColumnSummary(const ParquetFile& file, size_t index) : leaf_(file.file_schema().leaves[index]) {
    const StatisticsJudge judge(file.footer(), file.file_schema(), index);
    for (size_t group = 0; group < file.segments().size(); ++group) {
      const uint64_t rows = file.segments()[group].rows;
      const ChunkMetadata& chunk = chunks_.emplace_back(file.footer().Chunk(group, index));
      if (rows > 0)
        Add(chunk, leaf_.levels.repetition == 0 ? judge.OfChunk(chunk, rows) : Bounds());
    }
  }

  const std::vector<ChunkMetadata>& chunks() const { return chunks_; }

  std::vector<std::string> Cells() const {
    return {leaf_.path,           leaf_.type.ToString(), NameOf(leaf_.physical), AsCell(codecs_),
            FormatBytes(stored_), FormatBytes(decoded_), Text(least_),           Text(most_),
            AsCell(indexes_),     AsCell(encodings_)};
  }

  void AddTo(Shortfalls& lacking) const {
    if (codecs_.contains("gzip") || codecs_.contains("brotli"))
      lacking.quick_codec.push_back(leaf_.path);
    if (lacks_page_index_) lacking.page_index.push_back(leaf_.path);
    // Filters take no bounds or bloom filters from the items of lists.
    if (leaf_.levels.repetition > 0) return;
    if (lacks_statistics_) lacking.statistics.push_back(leaf_.path);
    if (lacks_bloom_filter_ && IsLookedUp(leaf_.type) && !IsClustered(bounds_))
      lacking.bloom_filter.push_back(leaf_.path);
  }

 private:
  void Add(const ChunkMetadata& chunk, const Bounds& bounds) {
    bounds_.push_back(bounds);
    lacks_page_index_ |= chunk.offset_index.length == 0;
    lacks_statistics_ |= !chunk.statistics.null_count && !bounds.least;
    lacks_bloom_filter_ |=
        bounds.may_have_value && !chunk.bloom_offset && !HasSmallDictionary(chunk);
    stored_ += chunk.pages.length;
    decoded_ += chunk.decoded_size;
    codecs_.insert(CodecName(chunk.codec));
    for (int32_t encoding = 0; encoding < 32; ++encoding) {
      if ((chunk.encodings >> encoding & 1) != 0)
        encodings_.insert(NameOf(static_cast<Encoding>(encoding)));
    }
    if (chunk.column_index.length > 0) indexes_.insert("pages");
    if (chunk.bloom_offset) indexes_.insert("bloom");
    if (chunk.is_all_in_dictionary()) indexes_.insert("dictionary");
    if (!bounds.may_have_value) return;
    is_bounded_ &= bounds.least && bounds.most;
    least_ = least_ ? std::min(least_, bounds.least) : bounds.least;
    most_ = std::max(most_, bounds.most);
  }

  std::string Text(const std::optional<Scalar>& value) const {
    std::string text;
    if (is_bounded_ && value) AppendText(leaf_.type, *value, text);
    return Shortened(Printable(text), kWidestValue);
  }

  const Leaf& leaf_;
  std::vector<ChunkMetadata> chunks_;
  uint64_t stored_ = 0;
  uint64_t decoded_ = 0;
  std::set<std::string> codecs_;
  std::set<std::string> encodings_;
  std::set<std::string> indexes_;
  std::vector<Bounds> bounds_;  // Of each row group that has rows.
  bool lacks_statistics_ = false;
  bool lacks_page_index_ = false;
  bool lacks_bloom_filter_ = false;
  bool is_bounded_ = true;
  std::optional<Scalar> least_;
  std::optional<Scalar> most_;
};

Advice Advise(const ParquetFile& file, const Shortfalls& lacking) {
  Advice advice;
  advice.AddFor(lacking.statistics, "no statistics",
                "A filter or top-N cannot skip row groups by their bounds. In pyarrow: "
                "write_statistics=True.");
  advice.AddFor(
      lacking.page_index, "no page index",
      "A few rows cost the whole column of their row group. In pyarrow: write_page_index=True.");
  advice.AddFor(
      lacking.bloom_filter, "no bloom filter",
      "= and IN search every row group. Sort by the column, or in pyarrow: bloom_filter_options.");
  advice.AddForSizes(file.segments(), "row group", "the writer's row group size");
  advice.AddFor(
      lacking.quick_codec, "a slow codec",
      "zstd decompresses faster than gzip and brotli, and can stop at the last wanted value.");
  return advice;
}

}  // namespace

std::string DescribeFile(const ParquetFile& file) {
  const std::span<const SegmentInfo> groups = file.segments();
  TextTable summary("ll");
  summary.AddRow({"format", "Parquet"});
  summary.AddRow({"written by", std::string(file.footer().created_by())});
  summary.AddRow({"rows", FormatCount(file.rows())});
  summary.AddRow({"row groups", FormatCount(groups.size())});
  summary.AddRow({"footer", FormatBytes(file.footer().size())});

  TextTable columns("llllrrllll");
  columns.AddRow({"column", "type", "stored as", "codec", "size", "decoded", "least", "most",
                  "indexes", "encodings"});
  columns.AddRule();
  Shortfalls lacking;
  std::vector<ColumnCost> sizes(groups.size());
  for (size_t leaf = 0; leaf < file.file_schema().leaves.size(); ++leaf) {
    const ColumnSummary column(file, leaf);
    columns.AddRow(column.Cells());
    column.AddTo(lacking);
    for (size_t group = 0; group < groups.size(); ++group)
      sizes[group] += {column.chunks()[group].pages.length, column.chunks()[group].decoded_size};
  }

  TextTable row_groups("rrrr");
  row_groups.AddRow({"row group", "rows", "size", "decoded"});
  row_groups.AddRule();
  for (size_t group = 0; group < groups.size(); ++group) {
    row_groups.AddRow({std::to_string(group), FormatCount(groups[group].rows),
                       FormatBytes(sizes[group].stored), FormatBytes(sizes[group].decoded)});
  }
  return summary.Flush() + "\n" + columns.Flush() + "\n" + row_groups.Flush() + "\n" +
         Advise(file, lacking).ToString();
}

std::optional<std::vector<std::string>> RewriteAdviceFor(const ParquetFile& file) {
  Shortfalls lacking;
  for (size_t leaf = 0; leaf < file.file_schema().leaves.size(); ++leaf)
    ColumnSummary(file, leaf).AddTo(lacking);
  // Variants and intervals cannot be written as what they are.
  std::vector<Field> presented = file.schema().fields;
  PresentAnnotated(presented);
  if (Advise(file, lacking).empty() || presented != file.schema().fields) return std::nullopt;
  return std::move(lacking.bloom_filter);
}

}  // namespace lakesift::parquet
