#pragma once

#include "table/snapshot/data_file.h"

namespace lakesift::iceberg {

// How a partition's value is made from a field's.
class Transform {
 public:
  // One that is not known says nothing of its field.
  explicit Transform(std::string_view name);

  bool is_identity() const { return kind_ == Kind::kIdentity; }
  bool is_void() const { return kind_ == Kind::kVoid; }
  // Nothing if its values say nothing of a field of the type `source`.
  std::optional<DataType> ResultType(const DataType& source) const;

  // Adds to `partition` what follows for `source` from the bounds of its transformed `values`,
  // which are of ResultType.
  void Invert(const Bounds& values, const TableField& source, FilePartition& partition) const;

 private:
  enum class Kind : uint8_t {
    kUnknown,
    kVoid,
    kIdentity,
    kBucket,
    kTruncate,
    kYear,
    kMonth,
    kDay,
    kHour
  };

  void WidenTruncated(Bounds& bounds) const;
  // The first tick of a year, a month, a day or an hour since 1970.
  std::optional<Int256> StartOf(int64_t period, const DataType& type) const;

  Kind kind_ = Kind::kUnknown;
  uint32_t width_ = 0;  // Or the number of buckets.
};

uint32_t BucketOf(const Scalar& value, const DataType& type, uint32_t count);

}  // namespace lakesift::iceberg
