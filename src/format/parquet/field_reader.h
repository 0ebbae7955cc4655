#pragma once

#include <memory>
#include <vector>

#include "format/parquet/leaf_reader.h"
#include "format/reader.h"

namespace lakesift::parquet {

// Reads a column, or a field of a struct, from the leaves beneath it and no others.
class FieldReader final : public ColumnReader {
 public:
  // `file` and `context` must outlive this.
  FieldReader(const ParquetFile& file, size_t row_group, const FieldPath& path,
              const ReadContext& context);

  ColumnCost cost() const override;
  bool has_bloom_filter() const override;
  ByteRange bloom_filter_bytes() const override;
  Resumable<Bitmap> ProbeBloomFilter(std::span<const Scalar> values) override;
  bool is_all_in_dictionary() const override;
  Resumable<std::shared_ptr<const Column>> LoadDictionary() override;
  Resumable<std::vector<Zone>> LoadZones() override;
  Resumable<> Load(const Selection& rows) override;
  Column Read(const Selection& rows, bool will_reread) override;
  void Release(uint64_t end, const Selection& still_wanted) override;
  void ReleaseAll() override;
  void CountSkippedPages(const RowRanges& candidates) override;

  const std::vector<std::unique_ptr<LeafReader>>& leaves() const { return leaves_; }

 private:
  // Only a flat field's metadata speaks of its rows.
  bool is_flat() const { return node_.children.empty() && type_.id != TypeId::kNull; }

  const ParquetFile& file_;
  uint64_t round_trip_bytes_;
  const Node& node_;
  DataType type_;
  std::vector<std::unique_ptr<LeafReader>> leaves_;
};

}  // namespace lakesift::parquet
