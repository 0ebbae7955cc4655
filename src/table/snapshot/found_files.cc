#include "table/snapshot/found_files.h"

#include <algorithm>
#include <numeric>

namespace lakesift {

bool FoundFiles::Admit(const FilePartition& partition, std::span<Bounds> stated,
                       const FileSearch& search) {
  for (size_t target = 0; target < stated.size(); ++target)
    stated[target] = search.Complete(target, std::move(stated[target]), partition);
  if (!FileJudge(search).MayPass([&](size_t target) { return stated[target]; })) {
    ++skipped_by_statistics;
    return false;
  }

  std::ranges::move(stated, std::back_inserter(bounds));
  return true;
}

void FoundFiles::Append(FoundFiles&& more) {
  std::ranges::move(more.files, std::back_inserter(files));
  std::ranges::move(more.bounds, std::back_inserter(bounds));
  skipped_by_partition += more.skipped_by_partition;
  skipped_by_statistics += more.skipped_by_statistics;
  more = {};
}

void FoundFiles::DropOutranked(const FileSearch& search) {
  const std::optional<size_t> target = search.RankedTarget();
  if (!target || !search.filter().empty()) return;
  const Ranking ranking = search.ranking().value_or(Ranking());
  const bool is_float = FamilyOf(search.targets()[*target].field->field.type) == Family::kFloat;
  const auto bounds_of = [&](size_t file) -> const Bounds& {
    return bounds[file * search.targets().size() + *target];
  };
  const auto is_better = [&](const Scalar& a, const Scalar& b) {
    return ranking.descending ? b < a : a < b;
  };
  // Nulls and NaN come before all values or after them, and no bounds hold them.
  const auto has_only_values = [&](const Bounds& of) {
    return !of.may_have_null && !(is_float && of.may_have_nan);
  };

  // The worst value that a file may have, and its rows.
  std::vector<std::pair<const Scalar*, uint64_t>> sure;
  for (size_t file = 0; file < files.size(); ++file) {
    const Bounds& own = bounds_of(file);
    const std::optional<Scalar>& worst = ranking.descending ? own.least : own.most;
    if (worst && (ranking.nulls_first || has_only_values(own)))
      sure.emplace_back(&*worst, files[file].LiveRows().value_or(0));
  }
  std::ranges::sort(sure,
                    [&](const auto& a, const auto& b) { return is_better(*a.first, *b.first); });
  uint64_t rows = 0;
  const auto enough = std::ranges::find_if(
      sure, [&](const auto& file) { return (rows += file.second) >= ranking.limit; });
  if (enough == sure.end()) return;

  std::vector<size_t> kept;
  for (size_t file = 0; file < files.size(); ++file) {
    const Bounds& own = bounds_of(file);
    const std::optional<Scalar>& best = ranking.descending ? own.most : own.least;
    if (!best || !is_better(*enough->first, *best) ||
        (ranking.nulls_first && !has_only_values(own)))
      kept.push_back(file);
  }
  skipped_by_statistics += files.size() - kept.size();
  Keep(kept);
}

void FoundFiles::Sort(const std::function<bool(const DataFile&, const DataFile&)>& precedes) {
  if (std::ranges::is_sorted(files, precedes)) return;
  std::vector<size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return precedes(files[a], files[b]); });
  Keep(order);
}

void FoundFiles::Keep(std::span<const size_t> positions) {
  const size_t targets = files.empty() ? 0 : bounds.size() / files.size();
  std::vector<DataFile> kept_files;
  std::vector<Bounds> kept_bounds;
  kept_files.reserve(positions.size());
  kept_bounds.reserve(positions.size() * targets);
  for (const size_t position : positions) {
    kept_files.push_back(std::move(files[position]));
    std::ranges::move(std::span(bounds).subspan(position * targets, targets),
                      std::back_inserter(kept_bounds));
  }
  files = std::move(kept_files);
  bounds = std::move(kept_bounds);
}

}  // namespace lakesift
