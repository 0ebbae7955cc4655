#pragma once

#include "format/orc/decoder/decoder.h"
#include "format/reader.h"

namespace lakesift::orc {

// Reads a column, or a field of a struct, a row group at a time, seeking past those that hold no
// wanted row. The metrics count each row group of a column as a page.
class FieldReader final : public ColumnReader {
 public:
  // `stripe` must outlive this.
  FieldReader(const Stripe& stripe, const FieldPath& path);

  ColumnCost cost() const override;
  bool has_bloom_filter() const override;
  ByteRange bloom_filter_bytes() const override;
  Resumable<Bitmap> ProbeBloomFilter(std::span<const Scalar> values) override;
  Resumable<std::vector<BloomZone>> ProbeBloomZones(std::span<const Scalar> values) override;
  bool is_all_in_dictionary() const override;
  Resumable<std::shared_ptr<const Column>> LoadDictionary() override;
  Resumable<std::vector<Zone>> LoadZones() override;
  Resumable<> Load(const Selection& rows) override;
  Column Read(const Selection& rows, bool will_reread) override;
  Column ReadToTest(const Selection& rows, bool will_reread) override;
  void Release(uint64_t end, const Selection& still_wanted) override;
  void ReleaseAll() override;
  void CountSkippedPages(const RowRanges& candidates) override;

 private:
  static constexpr uint64_t kNowhere = UINT64_MAX;

  // Rows count from the start of the segment, but row groups from the start of the stripe.
  size_t GroupOf(uint64_t row) const;
  RowRange GroupsOfSegment(uint64_t group_rows) const;
  RowRange RowsOf(size_t group, uint64_t group_rows) const;

  Column Decode(const Selection& rows, bool will_reread, Partial values);

  const Stripe& stripe_;
  const DataType& type_;
  std::vector<size_t> columns_;  // From the root down to this field's.
  StreamSet streams_;
  std::unique_ptr<Decoder> decoder_;
  uint64_t next_row_ = kNowhere;  // Where the decoder stands, from the start of the stripe.
  Bitmap groups_read_;
};

}  // namespace lakesift::orc
