#include "format/parquet/struct_skipper.h"

#include <algorithm>

namespace lakesift::parquet {
namespace {

constexpr size_t kStep = 32;
constexpr size_t kMostRecent = 24;
constexpr size_t kMostShapeBytes = 1024;
// Learning costs a few walks, so a short footer goes without, and beyond some free shapes each has
// to be paid for with hits.
constexpr size_t kLeastKinds = 64;
constexpr size_t kFreeShapes = 32;
constexpr size_t kHitsPerShape = 8;

}  // namespace

bool StructSkipper::Shape::Fits(std::span<const uint8_t> bytes) const {
  if (example.size() > bytes.size()) return false;
  using Words [[gnu::vector_size(kStep / 2)]] = uint64_t;
  const auto differences = [&](size_t at) {
    return (Load<Words>(bytes.data() + at) ^ Load<Words>(example.data() + at)) &
           Load<Words>(mask.data() + at);
  };
  for (size_t at = 0; at < example.size(); at += kStep) {
    const Words different = differences(at) | differences(at + kStep / 2);
    if ((different[0] | different[1]) != 0) return false;
  }
  return true;
}

uint32_t StructSkipper::FindRecent(std::span<const uint8_t> bytes) {
  const auto found = std::find_if(recent_.begin(), recent_.end(),
                                  [&](uint32_t shape) { return shapes_[shape].Fits(bytes); });
  if (found == recent_.end()) return kNoShape;
  std::rotate(recent_.begin(), found, found + 1);
  return recent_.front();
}

uint32_t StructSkipper::Learn(ThriftReader before, std::span<const uint8_t> example) {
  if (example.size() > kMostShapeBytes || shapes_.size() >= kFreeShapes + hits_ / kHitsPerShape)
    return kNoShape;
  std::vector<uint8_t> mask(RoundUp(example.size(), kStep));
  std::fill_n(mask.begin(), example.size(), 0xFF);
  before.ForEachScalar([&](std::span<const uint8_t> value, bool is_varint) {
    std::fill_n(mask.begin() + (value.data() - example.data()), value.size(), is_varint ? 0x80 : 0);
  });
  recent_.insert(recent_.begin(), shapes_.size());
  recent_.resize(std::min(recent_.size(), kMostRecent));
  shapes_.push_back({example, std::move(mask)});
  return recent_.front();
}

void StructSkipper::Skip(ThriftReader& in, size_t kind) {
  if (kind == shape_of_kind_.size()) shape_of_kind_.push_back(kNoShape);
  if (shape_of_kind_.size() < kLeastKinds || !in.at_struct()) return in.Skip();

  const std::span<const uint8_t> bytes = in.rest();
  uint32_t& shape = shape_of_kind_[kind];
  if (shape == kNoShape || !shapes_[shape].Fits(bytes)) shape = FindRecent(bytes);
  if (shape != kNoShape) {
    ++hits_;
    return in.Skip(shapes_[shape].example.size());
  }
  const ThriftReader before = in;
  in.Skip();
  shape = Learn(before, {bytes.data(), in.position()});
}

}  // namespace lakesift::parquet
