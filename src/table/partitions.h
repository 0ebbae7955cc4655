#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakesift/types.h"

// Hive partitions: folders named key=value.

namespace lakesift {

struct KeyValue {
  bool operator==(const KeyValue&) const = default;

  std::string key;
  std::optional<std::string> value;  // Nothing for null.
};

using Partition = std::vector<KeyValue>;

// Of the folders of `path` that start at or after byte `from`. A repeated key takes its last value.
Partition ParsePartition(std::string_view path, size_t from);

// Each key in the order of its first use, with one type for all its values.
std::vector<Field> PartitionKeys(std::span<const Partition> partitions);

}  // namespace lakesift
