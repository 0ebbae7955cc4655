#include "table/snapshot/data_file.h"

#include <algorithm>
#include <cmath>

namespace lakesift {

const FilePartition::Constant* FilePartition::ConstantOf(int32_t field) const {
  const auto found = std::ranges::find(constants, field, &Constant::field);
  return found == constants.end() ? nullptr : &*found;
}

Bounds FilePartition::BoundsOf(int32_t field) const {
  if (const Constant* constant = ConstantOf(field)) {
    if (!constant->value) return Bounds::OnlyNulls();
    if (const auto* real = std::get_if<double>(&*constant->value);
        real != nullptr && std::isnan(*real))
      return {.may_have_null = false, .may_have_value = false};
    return {constant->value, constant->value, false, false};
  }
  Bounds bounds;
  for (const Range& range : ranges) {
    if (range.field == field) bounds = Intersection(std::move(bounds), range.bounds);
  }
  return bounds;
}

bool DeleteFile::MayApplyTo(const std::string& recorded_path, int64_t data_sequence) const {
  return sequence >= data_sequence && (!least_path || *least_path <= recorded_path) &&
         (!most_path || recorded_path <= *most_path);
}

std::optional<uint64_t> DataFile::LiveRows() const {
  if (!deletes || !file.rows) return file.rows;
  if (!deletes->vector || !deletes->by_equality.empty() || deletes->vector->count > *file.rows)
    return std::nullopt;
  return *file.rows - deletes->vector->count;
}

Bounds Intersection(Bounds a, const Bounds& b) {
  if (b.least && (!a.least || *a.least < *b.least)) a.least = b.least;
  if (b.most && (!a.most || *b.most < *a.most)) a.most = b.most;
  a.may_have_null &= b.may_have_null;
  a.may_have_nan &= b.may_have_nan;
  a.may_have_value &= b.may_have_value;
  return a;
}

}  // namespace lakesift
