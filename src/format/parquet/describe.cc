#include "format/parquet/describe.h"

#include <set>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/value_text.h"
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

// One column over all row groups.
class ColumnSummary {
 public:
  ColumnSummary(const ParquetFile& file, size_t index) : leaf_(file.file_schema().leaves[index]) {
    const StatisticsJudge judge(file.footer(), file.file_schema(), index);
    for (size_t group = 0; group < file.segments().size(); ++group) {
      const uint64_t rows = file.segments()[group].rows;
      const ChunkMetadata& chunk = chunks_.emplace_back(file.footer().Chunk(group, index));
      if (rows > 0)
        Add(chunk,
            leaf_.levels.repetition == 0 ? judge.BoundsOf(chunk.statistics, rows) : Bounds());
    }
  }

  const std::vector<ChunkMetadata>& chunks() const { return chunks_; }

  std::vector<std::string> Cells() const {
    return {leaf_.path,           leaf_.type.ToString(), NameOf(leaf_.physical), Listed(codecs_),
            FormatBytes(stored_), FormatBytes(decoded_), Text(least_),           Text(most_),
            Listed(indexes_),     Listed(encodings_)};
  }

 private:
  void Add(const ChunkMetadata& chunk, const Bounds& bounds) {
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

  static std::string Listed(const std::set<std::string>& names) {
    return Join(std::vector(names.begin(), names.end()), ",");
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
  bool is_bounded_ = true;
  std::optional<Scalar> least_;
  std::optional<Scalar> most_;
};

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
  std::vector<ColumnCost> sizes(groups.size());
  for (size_t leaf = 0; leaf < file.file_schema().leaves.size(); ++leaf) {
    const ColumnSummary column(file, leaf);
    columns.AddRow(column.Cells());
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
  return summary.Flush() + "\n" + columns.Flush() + "\n" + row_groups.Flush();
}

}  // namespace lakesift::parquet
