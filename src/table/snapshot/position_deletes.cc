#include "table/snapshot/position_deletes.h"

#include "base/memory_budget.h"
#include "base/runtime/tasks.h"
#include "column/gather.h"
#include "table/deletion_vector.h"

namespace lakesift {
namespace {

// By the recorded path of a data file.
using Positions = std::map<std::string, std::vector<uint64_t>, std::less<>>;

Layout PositionLayout() {
  return {{{{"file_path", {TypeId::kString}}, 2147483546, {"file_path"}},
           {{"pos", {TypeId::kInt64}}, 2147483545, {"pos"}}}};
}

void AddBatch(const Column& paths, const Column& numbers, Positions& positions) {
  if (paths.null_count > 0 || numbers.null_count > 0) FailBadData("a path or a position is null");
  const auto path_at = [&](size_t row) {
    return paths.dictionary ? paths.dictionary->BytesAt(paths.codes()[row]) : paths.BytesAt(row);
  };
  const auto are_alike = [&](size_t a, size_t b) {
    return paths.dictionary ? paths.codes()[a] == paths.codes()[b] : path_at(a) == path_at(b);
  };
  const auto* values = numbers.values.as<int64_t>();
  if (std::any_of(values, values + numbers.length, [](int64_t value) { return value < 0; }))
    FailBadData("a position is negative");
  for (size_t begin = 0, end = 0; begin < paths.length; begin = end) {
    while (end < paths.length && are_alike(begin, end)) ++end;
    std::vector<uint64_t>& of_file = positions[std::string(path_at(begin))];
    of_file.insert(of_file.end(), values + begin, values + end);
  }
}

KeptValues::Loaded Load(const ContentFile& file, const FileAccess& access) {
  auto positions = std::make_shared<Positions>();
  MemoryCharge charge;
  uint64_t bytes = 0;
  ForEachBatch(file, PositionLayout(), access, [&](std::span<const Column> batch) {
    charge.RaiseTo(bytes += batch[1].length * sizeof(uint64_t));
    AddBatch(batch[0], Decoded(batch[1]), *positions);
  });
  return {std::move(positions), bytes};
}

Bitmap ReadVector(const DeletionVector& vector, uint64_t rows, const FileAccess& access) {
  const auto place = [&] {
    return vector.path.empty() ? "in the log" : access.storage.Shown(vector.path);
  };
  return WithPlace(place, [&] {
    Bitmap deleted = vector.path.empty()
                         ? ParseDeletionVector(AsBytes(vector.payload), rows)
                         : ReadDeletionVector(*access.storage.Open(vector.path, access.counters),
                                              vector.bytes, rows, access.counters);
    if (deleted.Count() != vector.count)
      FailBadData("the deletion vector has {} rows, but the table's metadata says {}",
                  deleted.Count(), vector.count);
    return deleted;
  });
}

}  // namespace

Bitmap DeletedPositions(const FileDeletes& deletes, uint64_t rows, const FileAccess& access,
                        KeptValues& kept) {
  if (deletes.vector) return ReadVector(*deletes.vector, rows, access);
  std::vector<std::shared_ptr<const void>> files(deletes.by_position.size());
  ParallelFor(files.size(), [&](size_t i) {
    const PositionDeletes& file = *deletes.by_position[i];
    const auto load = [&] { return Load(file.file, access); };
    files[i] = file.names_one_file ? load().value : kept.Get(&file, load);
  });
  Bitmap deleted;
  for (const std::shared_ptr<const void>& file : files) {
    const auto& positions = *static_cast<const Positions*>(file.get());
    const auto own = positions.find(deletes.recorded_path);
    if (own == positions.end()) continue;
    if (deleted.size() == 0) deleted.Append(false, rows);
    for (const uint64_t row : own->second) {
      if (row < rows) deleted.Set(row);
    }
  }
  return deleted;
}

}  // namespace lakesift
