#include "table/snapshot/position_deletes.h"

#include <mutex>

#include "base/memory_budget.h"
#include "base/runtime/tasks.h"
#include "column/gather.h"
#include "table/deletes/deletion_vector.h"

namespace lakesift {
namespace {

// By the recorded path of a data file, and then by the sequence number of the deletes.
using Positions = std::unordered_map<std::string, std::map<int64_t, std::vector<uint64_t>>>;

Layout PositionLayout() {
  return {{{{"file_path", {TypeId::kString}}, 2147483546, {"file_path"}},
           {{"pos", {TypeId::kInt64}}, 2147483545, {"pos"}}}};
}

void AddBatch(const Column& paths, const Column& numbers, int64_t sequence, Positions& positions) {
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
    std::vector<uint64_t>& of_file = positions[std::string(path_at(begin))][sequence];
    of_file.insert(of_file.end(), values + begin, values + end);
  }
}

KeptValues::Loaded Load(const PositionDeletes& deletes, const FileAccess& access) {
  auto positions = std::make_shared<Positions>();
  const Layout layout = PositionLayout();
  std::mutex mutex;
  MemoryCharge charge;
  uint64_t bytes = 0;
  ParallelFor(deletes.files.size(), [&](size_t i) {
    ForEachBatch(deletes.files[i].file, layout, access, [&](std::span<const Column> batch) {
      const Column numbers = Decoded(batch[1]);
      const std::lock_guard lock(mutex);
      charge.RaiseTo(bytes += numbers.length * sizeof(uint64_t));
      AddBatch(batch[0], numbers, deletes.files[i].sequence, *positions);
    });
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

Bitmap DeletedPositions(const DataFile& file, uint64_t rows, const FileAccess& access,
                        KeptValues& kept) {
  const FileDeletes& deletes = *file.deletes;
  if (deletes.vector) return ReadVector(*deletes.vector, rows, access);
  Bitmap deleted(deletes.by_position.empty() ? 0 : rows, false);
  for (const std::shared_ptr<const PositionDeletes>& group : deletes.by_position) {
    const auto load = [&] { return Load(*group, access); };
    const auto positions = std::static_pointer_cast<const Positions>(
        group->is_shared ? kept.Get(group.get(), load) : load().value);
    const auto own = positions->find(deletes.recorded_path);
    if (own == positions->end()) continue;
    for (auto run = own->second.lower_bound(file.sequence); run != own->second.end(); ++run) {
      for (const uint64_t row : run->second) {
        if (row < rows) deleted.Set(row);
      }
    }
  }
  return deleted;
}

}  // namespace lakesift
