#include "format/parquet/field_reader.h"

#include "base/fail.h"
#include "column/type_traits.h"
#include "format/parquet/assemble.h"
#include "format/parquet/bloom_filter.h"

namespace lakesift::parquet {
namespace {

size_t LastLeaf(const Node& node) {
  return node.children.empty() ? node.first_leaf : LastLeaf(node.children.back());
}

}  // namespace

FieldReader::FieldReader(const ParquetFile& file, size_t row_group, const FieldPath& path,
                         const ReadContext& context)
    : file_(file),
      round_trip_bytes_(context.round_trip_bytes),
      node_(file.file_schema().NodeAt(path)),
      type_(PlainType(FieldAt(file.schema().fields, path).type)) {
  for (size_t leaf = node_.first_leaf; leaf <= LastLeaf(node_); ++leaf) {
    leaves_.push_back(std::make_unique<LeafReader>(file, row_group, leaf, context));
  }
}

ColumnCost FieldReader::cost() const {
  ColumnCost total;
  for (const auto& leaf : leaves_) total += leaf->cost();
  return total;
}

bool FieldReader::has_bloom_filter() const {
  return is_flat() && leaves_[0]->metadata().bloom_offset &&
         CanProbeBloomFilter(leaves_[0]->leaf());
}

ByteRange FieldReader::bloom_filter_bytes() const {
  return file_.BloomFilterRange(leaves_[0]->metadata());
}

Resumable<Bitmap> FieldReader::ProbeBloomFilter(std::span<const Scalar> values) {
  return parquet::ProbeBloomFilter(bloom_filter_bytes(), leaves_[0]->leaf(), values,
                                   round_trip_bytes_);
}

bool FieldReader::is_all_in_dictionary() const {
  return is_flat() && leaves_[0]->metadata().is_all_in_dictionary();
}

Resumable<std::shared_ptr<const Column>> FieldReader::LoadDictionary() {
  ChunkPages& pages = leaves_[0]->pages();
  co_await pages.LoadDictionary();
  DictionaryPage* dictionary = pages.dictionary();
  if (dictionary == nullptr) co_return nullptr;
  if (dictionary->size() == 0) co_return std::make_shared<const Column>(NullColumn(type_, 0));
  co_return dictionary->Entries(dictionary->size());
}

Resumable<std::vector<Zone>> FieldReader::LoadZones() {
  return is_flat() ? leaves_[0]->LoadZones() : ColumnReader::LoadZones();
}

Resumable<> FieldReader::Load(const Selection& rows) {
  std::vector<Resumable<>> work;
  for (const auto& leaf : leaves_) work.push_back(leaf->Load(rows));
  co_await Together(work);
}

Column FieldReader::Read(const Selection& rows, bool will_reread) {
  std::vector<LeafData> data;
  for (size_t i = 0; i < leaves_.size(); ++i) {
    data.push_back(leaves_[i]->Read(rows, NeedsLevels(node_, node_.first_leaf + i), will_reread));
  }
  Column column = Assemble(node_, type_, data);
  if (column.length != rows.count())
    FailBadData("the levels give {} rows where {} are expected", column.length, rows.count());
  return column;
}

void FieldReader::Release(uint64_t end, const Selection& still_wanted) {
  for (const auto& leaf : leaves_) leaf->pages().Release(end, still_wanted);
}

void FieldReader::ReleaseAll() {
  for (const auto& leaf : leaves_) leaf->pages().ReleaseAll();
}

void FieldReader::CountSkippedPages(const RowRanges& candidates) {
  for (const auto& leaf : leaves_) leaf->CountSkippedPages(candidates);
}

}  // namespace lakesift::parquet
