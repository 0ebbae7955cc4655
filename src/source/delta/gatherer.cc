#include "source/delta/gatherer.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "expr/functions/cast.h"
#include "format/reader.h"
#include "source/delta/log.h"

namespace lakesift::delta {
namespace {

// Of a timestamp.
bool HasOffset(std::string_view text) {
  const size_t time = text.find(':');
  return time != std::string_view::npos &&
         text.find_first_of("Zz+-", time) != std::string_view::npos;
}

}  // namespace

KeySet::KeySet(size_t most) : slots_(std::bit_ceil(most + most / 2 + 1)) {}

size_t KeySet::SlotOf(FileKey key) const {
  for (size_t slot = key.low;; ++slot) {
    slot &= slots_.size() - 1;
    if (slots_[slot] == key || slots_[slot] == FileKey()) return slot;
  }
}

bool KeySet::Insert(FileKey key) {
  const bool is_new = std::exchange(slots_[SlotOf(key)], key) != key;
  size_ += is_new ? 1 : 0;
  return is_new;
}

Gatherer::Gatherer(const GatherContext& context, const KeySet* superseded)
    : context_(context),
      superseded_(superseded),
      statistics_(context.definition, context.search),
      judges_partitions_(std::ranges::any_of(context.definition.partition_columns,
                                             [&](size_t column) {
                                               return context.search.HasTarget(
                                                   context.definition.layout.columns[column].id);
                                             })),
      partitions_(judges_partitions_ ? &context.search : nullptr),
      bounds_(context.search.targets().size()) {}

std::optional<Scalar> Gatherer::ParseValue(std::string_view text, const Field& column) const {
  const DataType& type = column.type;
  if (text.empty() || type.id == TypeId::kNull) return std::nullopt;
  // Java writes it before a year of five digits.
  if (FamilyOf(type) == Family::kInstant && text.starts_with('+')) text.remove_prefix(1);
  std::optional<Scalar> value =
      CastScalar(std::string(text), {TypeId::kString}, type, CastMode::kExact);
  if (!value)
    FailBadData("the partition value '{}' of {} is no {}", text, column.name, type.ToString());
  if (type.timezone.empty() || context_.zone.is_utc() || HasOffset(text)) return value;
  Int256 instant = context_.zone.Instant(std::get<Int256>(*value).Times(1000));
  instant.FloorDivide(1000);
  return instant;
}

const Gatherer::PartitionPtr& Gatherer::PartitionOf(std::span<const PartitionValue> values) {
  const Definition& definition = context_.definition;
  texts_.clear();
  joined_texts_.clear();
  for (const size_t column : definition.partition_columns) {
    const auto value = std::ranges::find_if(values, [&](const PartitionValue& one) {
      return EqualsIgnoringCase(one.first, definition.layout.columns[column].stored_names[0]);
    });
    const std::string_view text = texts_.emplace_back(value == values.end() ? "" : value->second);
    joined_texts_.append(std::to_string(text.size())).append(":").append(text);
  }
  const auto read = [&] {
    FilePartition partition;
    for (size_t i = 0; i < texts_.size(); ++i) {
      const TableField& column = definition.layout.columns[definition.partition_columns[i]];
      partition.constants.push_back({column.id, ParseValue(texts_[i], column.field)});
    }
    return partition;
  };
  return partitions_.Find(joined_texts_, read);
}

bool Gatherer::Admit(const FileName& name, const PartitionValues& values) {
  if (superseded_ != nullptr && !superseded_->empty() &&
      superseded_->Contains(context_.names.KeyOf(name)))
    return false;
  if (!judges_partitions_ || PartitionOf(values())) return true;
  ++gathered_.found.skipped_by_partition;
  Mention(name, Gathered::Fate::kSkippedByPartition);
  return false;
}

void Gatherer::Add(const FileName& name, const PartitionValues& values, Stamp stamp,
                   const FileStatistics& stated) {
  for (size_t target = 0; target < bounds_.size(); ++target)
    bounds_[target] = statistics_.BoundsOf(stated, target);
  const FilePartition unknown;
  const bool is_kept = gathered_.found.Admit(judges_partitions_ ? *PartitionOf(values()) : unknown,
                                             bounds_, context_.search);
  Mention(name, is_kept ? Gathered::Fate::kKept : Gathered::Fate::kSkippedByStatistics);
  if (!is_kept) return;
  if (stated.rows > kMaxFileRows) FailBadData("{} has no valid numRecords", name.uri);
  // Apart, because GCC 12 destroys a member in nested braces twice if a later one throws.
  ContentFile content{context_.names.PathOf(name.uri), FileFormat::kParquet, stamp.size,
                      stated.rows};
  DataFile file{std::move(content), PartitionOf(values()), stamp.modified};
  if (name.vector)
    file.deletes =
        std::make_shared<const FileDeletes>(FileDeletes{context_.names.VectorOf(*name.vector)});
  gathered_.found.files.push_back(std::move(file));
}

void Gatherer::AddSidecar(std::string_view uri) {
  gathered_.sidecars.push_back(
      context_.names.PathOf(uri, fmt::format("{}/_sidecars/", kLogFolder)));
}

Gathered Gatherer::Finish() && {
  // A commit's files may yet turn out to have been removed.
  if (superseded_ != nullptr) gathered_.found.DropOutranked(context_.search);
  return std::move(gathered_);
}

void Gatherer::Mention(const FileName& name, Gathered::Fate fate) {
  if (superseded_ == nullptr) gathered_.mentions.push_back({context_.names.KeyOf(name), fate});
}

}  // namespace lakesift::delta
