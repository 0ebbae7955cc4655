#include "query/summary/groups.h"

#include <algorithm>
#include <numeric>

#include "base/runtime/tasks.h"
#include "column/type_traits.h"

namespace lakesift {

Groups::Groups(const Summary& summary)
    : summary_(summary), pairs_(std::max<size_t>(summary.keys, 1) - 1) {
  for (size_t i = 0; i < summary.keys; ++i)
    keys_.emplace_back(PlainType(summary.input.output.schema->fields[i].type));
  for (const Aggregate& aggregate : summary.aggregates)
    accumulators_.emplace_back(MakeAccumulator(aggregate, summary.keys > 0))->Grow(size());
}

size_t Groups::size() const {
  return keys_.empty() ? 1 : pairs_.empty() ? keys_[0].size() : pairs_.back().size();
}

RowRange Groups::range() const {
  return {keys_.size() == 1 && !keys_[0].has_seen_null() ? 1U : 0U, size()};
}

size_t Groups::ByteSize() const {
  size_t bytes = 0;
  for (const ValueIndex& key : keys_) bytes += key.ByteSize();
  for (const WordIndex& pairs : pairs_) bytes += pairs.ByteSize();
  for (const auto& accumulator : accumulators_) bytes += accumulator->ByteSize();
  return bytes;
}

void Groups::Number(std::span<const Column> keys, std::span<uint32_t> groups) {
  if (keys_.empty()) return std::fill(groups.begin(), groups.end(), 0);
  keys_[0].Number(keys[0], groups.data());
  const size_t rows = pairs_.empty() ? 0 : groups.size();
  Buffer own(rows * sizeof(uint32_t));
  Buffer pairs(rows * sizeof(uint64_t));
  for (size_t i = 1; i < keys_.size(); ++i) {
    uint32_t* const ids = own.as<uint32_t>();
    uint64_t* const words = pairs.as<uint64_t>();
    keys_[i].Number(keys[i], ids);
    for (size_t row = 0; row < rows; ++row) words[row] = uint64_t{groups[row]} << 32 | ids[row];
    pairs_[i - 1].AddAll(words, rows, groups.data());
  }
  for (const auto& accumulator : accumulators_) accumulator->Grow(size());
}

void Groups::Add(const RowBatch& batch) {
  Buffer numbers(batch.rows * sizeof(uint32_t));
  const std::span<uint32_t> groups(numbers.as<uint32_t>(), batch.rows);
  Number(batch.columns, groups);
  const Column no_nulls;
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const Aggregate& aggregate = summary_.aggregates[i];
    const bool has_input = aggregate.kind != Aggregate::Kind::kCountRows;
    accumulators_[i]->Add(has_input ? batch.columns[aggregate.input] : no_nulls, groups, 1);
  }
}

void Groups::Add(const SettledRows& rows) {
  Buffer number(sizeof(uint32_t));
  const std::span<uint32_t> group(number.as<uint32_t>(), 1);
  Number(rows.keys, group);
  for (size_t i = 0; i < accumulators_.size(); ++i)
    accumulators_[i]->Add(rows.parts[i].value, group, rows.parts[i].weight);
}

void Groups::Merge(const Groups& other) {
  constexpr uint64_t kSlice = 16'384;
  Buffer numbers(other.size() * sizeof(uint32_t));
  const std::span<uint32_t> groups(numbers.as<uint32_t>(), other.size());
  if (!groups.empty()) groups[0] = 0;
  for (uint64_t first = other.range().begin; first < other.size(); first += kSlice) {
    CheckCancelled();
    const RowRange slice{first, std::min<uint64_t>(first + kSlice, other.size())};
    Number(other.KeysOf(slice), groups.subspan(first, slice.size()));
  }
  for (size_t i = 0; i < accumulators_.size(); ++i)
    accumulators_[i]->Merge(*other.accumulators_[i], groups);
}

std::vector<Column> Groups::KeysOf(RowRange groups) const {
  std::vector<Column> keys(keys_.size());
  std::vector<uint32_t> so_far(groups.size());
  std::vector<uint32_t> own(groups.size());
  std::iota(so_far.begin(), so_far.end(), groups.begin);
  for (size_t i = pairs_.size(); i > 0; --i) {
    for (size_t row = 0; row < own.size(); ++row) {
      const uint64_t pair = pairs_[i - 1][so_far[row]];
      own[row] = static_cast<uint32_t>(pair);
      so_far[row] = static_cast<uint32_t>(pair >> 32);
    }
    keys[i] = keys_[i].ValuesOf(own);
  }
  if (!keys.empty()) keys[0] = keys_[0].ValuesOf(so_far);
  return keys;
}

RowBatch Groups::Results(RowRange groups, WarningLog& warnings) const {
  RowBatch batch{groups.size(), KeysOf(groups)};
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    uint64_t overflows = 0;
    batch.columns.push_back(accumulators_[i]->Results(groups, overflows));
    if (overflows > 0)
      warnings.Add(summary_.aggregates[i].text, "overflowed and became null", overflows);
  }
  return batch;
}

}  // namespace lakesift
