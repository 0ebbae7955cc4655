#include "source/delta/checkpoint.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "column/gather.h"
#include "column/text/value_text.h"
#include "expr/functions/cast.h"
#include "table/chunk_walk.h"

namespace lakesift::delta {
namespace {

constexpr uint64_t kBatchRows = 4096;
// Each stretch finds its first page anew, so they are long.
constexpr uint64_t kStretchRows = 32'768;
constexpr uint64_t kLocalSearchBytes = uint64_t{1} << 20;

// The columns that are read, by slot. A field that the file lacks has no slot.
class Slots {
 public:
  using Slot = std::optional<size_t>;

  explicit Slots(const Schema& schema) : schema_(schema) {}

  std::span<const ColumnRef> columns() const { return columns_; }

  // Throws if it is not of that `family`.
  Slot Add(std::span<const std::string_view> names, std::optional<Family> family = {}) {
    FieldPath path;
    const std::vector<Field>* fields = &schema_.fields;
    const Field* field = nullptr;
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(*fields, name, &Field::name);
      if (found == fields->end() || (field != nullptr && field->type.id != TypeId::kStruct))
        return std::nullopt;
      path.push_back(found - fields->begin());
      field = &*found;
      fields = &field->type.children;
    }
    if (field == nullptr || field->type.id == TypeId::kNull) return std::nullopt;
    if (family && FamilyOf(field->type) != family)
      FailBadData("{} is {}", field->name, field->type.ToString());
    columns_.push_back({std::move(path), {field->name, PlainType(field->type)}});
    return columns_.size() - 1;
  }
  Slot Add(std::initializer_list<std::string_view> names, std::optional<Family> family = {}) {
    return Add(std::span(names.begin(), names.size()), family);
  }

 private:
  const Schema& schema_;
  std::vector<ColumnRef> columns_;
};

using Slot = Slots::Slot;

// Some columns at some rows.
class Batch {
 public:
  Batch(Chunk& chunk, std::span<const Slot> wanted, const Selection& rows) {
    for (const Slot& slot : wanted) {
      if (slot) slots_.push_back(*slot);
    }
    if (!rows.empty()) columns_ = chunk.Read(slots_, rows);
  }

  // Null where it has no value.
  const Column* At(const Slot& slot, size_t row) const {
    if (!slot) return nullptr;
    const Column& column = columns_[std::ranges::find(slots_, *slot) - slots_.begin()];
    return column.IsValid(row) ? &column : nullptr;
  }
  std::string_view Text(const Slot& slot, size_t row) const {
    const Column* column = At(slot, row);
    return column != nullptr ? TextAt(*column, row) : "";
  }
  std::optional<uint64_t> Count(const Slot& slot, size_t row) const {
    const Column* column = At(slot, row);
    const int64_t count = column != nullptr ? WholeAt(*column, row).ToInt64() : -1;
    return count >= 0 ? std::optional<uint64_t>(count) : std::nullopt;
  }

  static std::string_view TextAt(const Column& column, size_t row) {
    return column.dictionary ? column.dictionary->BytesAt(column.codes()[row])
                             : column.BytesAt(row);
  }

 private:
  std::vector<size_t> slots_;
  std::vector<Column> columns_;
};

// Where a checkpoint has the parts of its file actions.
struct ActionSlots {
  struct OfTarget {
    Slot least, most, nulls;
  };

  ActionSlots(const Schema& schema, const GatherContext& context)
      : all(schema),
        path(all.Add({"add", "path"}, Family::kBytes)),
        sidecar(all.Add({"sidecar", "path"}, Family::kBytes)),
        storage_type(all.Add({"add", "deletionVector", "storageType"}, Family::kBytes)),
        vector(all.Add({"add", "deletionVector", "pathOrInlineDv"}, Family::kBytes)),
        offset(all.Add({"add", "deletionVector", "offset"}, Family::kExact)),
        vector_size(all.Add({"add", "deletionVector", "sizeInBytes"}, Family::kExact)),
        cardinality(all.Add({"add", "deletionVector", "cardinality"}, Family::kExact)),
        size(all.Add({"add", "size"}, Family::kExact)),
        modified(all.Add({"add", "modificationTime"}, Family::kExact)),
        json_statistics(all.Add({"add", "stats"}, Family::kBytes)),
        rows(all.Add({"add", "stats_parsed", "numRecords"}, Family::kExact)),
        second_step{size, modified, rows} {
    if (!path && !sidecar && !all.Add({"protocol"}) && !all.Add({"metaData"}) &&
        !all.Add({"remove"}))
      FailBadData("it is no checkpoint");
    if (!context.definition.partition_columns.empty()) AddPartitionValues();
    const StatisticsReader statistics(context.definition, context.search);
    for (size_t target = 0; target < context.search.targets().size(); ++target) {
      const auto add = [&](std::string_view statistic) {
        std::vector<std::string_view> names = {"add", "stats_parsed", statistic};
        std::ranges::copy(statistics.NamesOf(target), std::back_inserter(names));
        return second_step.emplace_back(all.Add(names));
      };
      targets.push_back({add("minValues"), add("maxValues"), add("nullCount")});
    }
  }

  void AddPartitionValues() {
    partition_values = all.Add({"add", "partitionValues"}, Family::kList);
    if (!partition_values) return;
    const std::vector<Field>& entry = all.columns().back().field.type.children[0].type.children;
    if (entry.size() != 2 || FamilyOf(entry[0].type) != Family::kBytes ||
        FamilyOf(entry[1].type) != Family::kBytes)
      FailBadData("partitionValues is no map of strings");
  }

  Slots all;
  Slot path, sidecar, storage_type, vector, offset, vector_size, cardinality, size, modified,
      json_statistics, rows, partition_values;
  std::vector<OfTarget> targets;
  std::vector<Slot> second_step;
};

// Reads the rest of a row only if its partition may match, and statistics in JSON only where there
// are no typed ones.
class BatchReader {
 public:
  BatchReader(Chunk& chunk, const ActionSlots& slots, const FileSearch& search, Gatherer& gatherer)
      : chunk_(chunk), slots_(slots), search_(search), gatherer_(gatherer) {}

  void Read(RowRange rows) {
    const Slot first_step[] = {slots_.path,         slots_.sidecar,    slots_.partition_values,
                               slots_.storage_type, slots_.vector,     slots_.offset,
                               slots_.vector_size,  slots_.cardinality};
    const Batch names(chunk_, first_step, Selection(rows));
    std::vector<size_t> admitted;
    const auto values_at = [&](size_t row) {
      return [&, row] { return PartitionValuesAt(names, row); };
    };
    Bitmap is_admitted(rows.size(), false);
    chunk_.Here([&] {
      for (size_t row = 0; row < rows.size(); ++row) {
        if (names.At(slots_.sidecar, row) != nullptr)
          gatherer_.AddSidecar(names.Text(slots_.sidecar, row));
        if (names.Text(slots_.path, row).empty()) continue;
        const auto values = values_at(row);
        if (!gatherer_.Admit(NameAt(names, row), std::cref(values))) continue;
        admitted.push_back(row);
        is_admitted.Set(row);
      }
    });

    Selection left(rows.begin, std::move(is_admitted));
    const Batch typed(chunk_, slots_.second_step, left);
    if (!left.empty())
      left.Refine(left.Slice(left.window()), Bitmap::Where(left.count(), [&](size_t row) {
                    return typed.At(slots_.rows, row) == nullptr;
                  }));
    const Batch json(chunk_, {&slots_.json_statistics, 1}, left);
    chunk_.Here([&] {
      for (size_t row = 0, json_row = 0; row < admitted.size(); ++row) {
        const FileStatistics& stated =
            typed.At(slots_.rows, row) != nullptr
                ? TypedAt(typed, row)
                : gatherer_.statistics().Parse(json.Text(slots_.json_statistics, json_row++));
        const auto values = values_at(admitted[row]);
        gatherer_.Add(NameAt(names, admitted[row]), std::cref(values),
                      {typed.Count(slots_.size, row).value_or(0),
                       static_cast<int64_t>(typed.Count(slots_.modified, row).value_or(0))},
                      stated);
      }
    });
  }

 private:
  FileName NameAt(const Batch& batch, size_t row) const {
    FileName name{batch.Text(slots_.path, row)};
    if (batch.At(slots_.storage_type, row) == nullptr) return name;
    name.vector = {batch.Text(slots_.storage_type, row), batch.Text(slots_.vector, row),
                   batch.Count(slots_.offset, row),
                   batch.Count(slots_.vector_size, row).value_or(0),
                   batch.Count(slots_.cardinality, row).value_or(0)};
    return name;
  }

  std::span<const Gatherer::PartitionValue> PartitionValuesAt(const Batch& batch, size_t row) {
    values_.clear();
    const Column* map = batch.At(slots_.partition_values, row);
    if (map == nullptr) return values_;
    const std::vector<Column>& entries = map->children[0].children;
    for (int32_t i = map->offsets()[row]; i < map->offsets()[row + 1]; ++i) {
      if (entries[1].IsValid(i))
        values_.emplace_back(Batch::TextAt(entries[0], i), Batch::TextAt(entries[1], i));
    }
    return values_;
  }

  const FileStatistics& TypedAt(const Batch& batch, size_t row) {
    typed_.rows = batch.Count(slots_.rows, row);
    typed_.fields.assign(slots_.targets.size(), {});
    for (size_t target = 0; target < slots_.targets.size(); ++target) {
      const DataType& type = search_.targets()[target].field->field.type;
      const auto bound = [&](const Slot& slot) -> std::optional<Scalar> {
        const Column* column = batch.At(slot, row);
        if (column == nullptr || type.id == TypeId::kBinary ||
            !CastKeepsOrder(column->type, type, CastMode::kRound))
          return std::nullopt;
        return column->type == type
                   ? ScalarAt(*column, row)
                   : CastScalar(ScalarAt(*column, row), column->type, type, CastMode::kRound);
      };
      const ActionSlots::OfTarget& slots = slots_.targets[target];
      const Column* nulls = batch.At(slots.nulls, row);
      typed_.fields[target] = {bound(slots.least), bound(slots.most),
                               nulls != nullptr && IsInteger(nulls->type.id)
                                   ? batch.Count(slots.nulls, row)
                                   : std::nullopt};
    }
    return typed_;
  }

  Chunk& chunk_;
  const ActionSlots& slots_;
  const FileSearch& search_;
  Gatherer& gatherer_;
  std::vector<Gatherer::PartitionValue> values_;
  FileStatistics typed_;
};

ReadContext ContextFor(const TableFile& file, Counters& counters) {
  ReadContext context{counters};
  if (file.local_path.empty()) context.round_trip_bytes = kRoundTripBytes;
  if (!file.local_path.empty()) context.search_bytes = kLocalSearchBytes;
  return context;
}

}  // namespace

CheckpointFile::CheckpointFile(Storage& storage, const std::string& path) {
  Counters uncounted;
  file_ = WithPlace(
      [&] { return path; },
      [&] {
        return TableFile::Of(
            storage, path, storage.Open(path, uncounted),
            {.format = "parquet", .int96_unit = TimeUnit::kMicro, .verify_checksums = true}, {},
            uncounted, nullptr);
      });
}

JsonTree CheckpointFile::Find(std::string_view name, std::string_view member) const {
  Slots slots(file_.schema());
  const Slot probe = slots.Add({name, member});
  const Slot whole = slots.Add({name});
  if (!probe || !whole) return {};
  Counters uncounted;
  const ReadContext context = ContextFor(file_, uncounted);
  ChunkWalk walk(std::make_shared<const ReadMapping>(file_, slots.columns()), context);
  while (const std::unique_ptr<Chunk> chunk = walk.Next()) {
    if (!chunk->BoundsOf(*probe).may_have_value) continue;
    for (uint64_t first = 0; first < chunk->rows().size(); first += kStretchRows) {
      const RowRange rows{first, std::min(first + kStretchRows, chunk->rows().size())};
      const uint64_t row =
          first + chunk->Read({&*probe, 1}, Selection(rows))[0].ValidRows().FindSet(0);
      if (row >= rows.end) continue;
      std::string json;
      AppendJson(DecodedDeeply(chunk->Read({&*whole, 1}, Selection({row, row + 1}))[0]), 0, json);
      return ReadDocument(file_.path, json, [](JsonTree action) { return action; });
    }
  }
  return {};
}

std::vector<Gathered> CheckpointFile::Gather(const GatherContext& context,
                                             const KeySet& superseded) const {
  const ActionSlots slots =
      WithPlace([&] { return file_.path; }, [&] { return ActionSlots(file_.schema(), context); });
  const auto mapping = std::make_shared<const ReadMapping>(file_, slots.all.columns());
  // In remote storage, each stretch would fetch the start of its row group again.
  const uint64_t stretch_rows = file_.local_path.empty() ? kMaxFileRows : kStretchRows;
  std::vector<std::pair<size_t, RowRange>> stretches;
  for (size_t segment = 0; segment < file_.reader->segments().size(); ++segment) {
    const uint64_t rows = file_.reader->segments()[segment].rows;
    for (uint64_t first = 0; first < rows; first += stretch_rows)
      stretches.emplace_back(segment, RowRange{first, std::min(first + stretch_rows, rows)});
  }
  std::vector<Gathered> gathered(stretches.size());
  ParallelFor(stretches.size(), [&](size_t i) {
    const auto [segment, rows] = stretches[i];
    Counters uncounted;
    const ReadContext reading = ContextFor(file_, uncounted);
    Chunk chunk(mapping, segment, nullptr, reading);
    Gatherer gatherer(context, &superseded);
    BatchReader reader(chunk, slots, context.search, gatherer);
    for (uint64_t first = rows.begin; first < rows.end; first += kBatchRows) {
      CheckCancelled();
      const uint64_t end = std::min(first + kBatchRows, rows.end);
      reader.Read({first, end});
      chunk.columns().Release(end);
    }
    gathered[i] = std::move(gatherer).Finish();
  });
  return gathered;
}

}  // namespace lakesift::delta
