#include "query/summary/summary_scan.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "query/order/sorter.h"
#include "query/plan/choose_files.h"
#include "query/rows/rows.h"
#include "query/run/sweep.h"
#include "query/summary/settle.h"

namespace lakesift {
namespace {

using GroupsPtr = std::unique_ptr<Groups>;

GroupsPtr Merged(GroupsPtr larger, GroupsPtr smaller) {
  if (larger->ByteSize() < smaller->ByteSize()) std::swap(larger, smaller);
  larger->Merge(*smaller);
  return larger;
}

// Each worker has groups of its own, which are merged at the end. Thread-safe.
class GroupPool {
 public:
  GroupPool(const Summary& summary, Run& run) : summary_(summary), run_(run) {}

  bool has_grown_large() const { return has_grown_large_; }

  template <typename Rows>
  void Add(const Rows& rows) try {
    const BudgetScope scope(run_.report()->budget);
    GroupsPtr groups = Borrow();
    groups->Add(rows);
    // Workers mostly meet the same keys, and must not each hold all of many.
    if (groups->ByteSize() > run_.budget().limit() / 8 / run_.threads())
      return Retire(std::move(groups));
    const std::lock_guard lock(mutex_);
    idle_.emplace_back(std::this_thread::get_id(), std::move(groups));
  } catch (const BatchTooLarge& error) {
    // The rows are half in, so this must not be tried again.
    has_grown_large_ = true;
    throw Error(error.kind(), error.what());
  }

  // Call it in a task, once nothing is being added.
  GroupsPtr Finish() {
    std::vector<GroupsPtr> all;
    for (auto& [thread, groups] : std::exchange(idle_, {})) all.push_back(std::move(groups));
    if (retired_) all.push_back(std::move(retired_));
    while (all.size() > 1) {
      const size_t kept = CeilDiv(all.size(), 2);
      ParallelFor(all.size() - kept,
                  [&](size_t i) { all[i] = Merged(std::move(all[i]), std::move(all[kept + i])); });
      all.resize(kept);
    }
    return all.empty() ? std::make_unique<Groups>(summary_) : std::move(all[0]);
  }

 private:
  // A thread's last ones know the dictionaries of the segment that it is in.
  GroupsPtr Borrow() {
    const std::lock_guard lock(mutex_);
    auto own = std::ranges::find(idle_, std::this_thread::get_id(), &Idle::first);
    if (own == idle_.end() && idle_.size() < run_.threads())
      return std::make_unique<Groups>(summary_);
    if (own == idle_.end()) own = idle_.begin();
    GroupsPtr groups = std::move(own->second);
    idle_.erase(own);
    return groups;
  }

  void Retire(GroupsPtr groups) {
    has_grown_large_ = true;
    for (;;) {
      std::unique_lock lock(mutex_);
      GroupsPtr other = std::exchange(retired_, nullptr);
      if (!other) {
        retired_ = std::move(groups);
        return;
      }
      lock.unlock();
      groups = Merged(std::move(groups), std::move(other));
    }
  }

  using Idle = std::pair<std::thread::id, GroupsPtr>;

  const Summary& summary_;
  Run& run_;
  std::mutex mutex_;
  std::vector<Idle> idle_;
  GroupsPtr retired_;
  std::atomic<bool> has_grown_large_ = false;
};

class SummaryScan final : public BatchSource {
 public:
  SummaryScan(const ScanPlan& plan, Run& run)
      : plan_(plan), summary_(*plan.summary), run_(run), pool_(summary_, run) {}

  std::optional<RowBatch> Next() override try {
    if (plan_.options.limit == 0) return std::nullopt;
    if (!sorter_) {
      const ScanOptions& input = summary_.input.options;
      input.limit || input.offset > 0 ? AddLimitedRows() : AddAllRows();
      SortGroups();
    }
    return sorter_->Next(plan_.output, plan_.options.batch_rows);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kOutOfMemory || !pool_.has_grown_large()) throw;
    Fail(ErrorKind::kOutOfMemory,
         "the summary's groups and distinct values do not fit the memory limit of {}; raise "
         "memory_limit, or filter to fewer",
         FormatBytes(run_.budget().limit()));
  }

 private:
  // Which rows those are depends on their order, so they come one batch after another.
  void AddLimitedRows() {
    rows_ = StartRows(summary_.input, run_);
    while (const std::optional<RowBatch> batch = rows_->Next())
      run_.Execute([&] { pool_.Add(*batch); });
  }

  void AddAllRows() {
    const ScanPlan& input = summary_.input;
    Sweep sweep = Sweep::Of(input, run_);
    sweep.batch_rows = 0;
    sweep.memory = run_.budget().limit() / 2;
    sweep.refine = [this](const RowBatch& batch) {
      pool_.Add(batch);
      return RowBatch();
    };
    if (input.options.pruning.statistics) {
      sweep.settle = [this](const ReadMapping& mapping, size_t segment) {
        return AddSettled(mapping.file().reader->segments()[segment].rows,
                          [&](size_t slot) { return mapping.BoundsOf(segment, slot); });
      };
    }
    const auto settle_file = [&](uint32_t file, uint64_t rows) {
      return AddSettled(rows, [&](size_t slot) {
        const std::optional<Column> value = ValueFromPath(*input.table, file, input.columns[slot]);
        return value ? Bounds::OfConstant(*value) : Bounds();
      });
    };
    sweep.files.clear();
    for (const uint32_t file : OfferProvenFiles(input, settle_file)) sweep.files.push_back({file});
    rows_ = Start(std::move(sweep));
    while (rows_->Next()) {
    }
  }

  bool AddSettled(uint64_t rows, const std::function<Bounds(size_t)>& bounds_of) {
    const std::optional<SettledRows> settled = Settle(summary_, rows, bounds_of);
    if (settled && rows > 0) pool_.Add(*settled);
    return settled.has_value();
  }

  // The keys come last, so that the order never depends on which worker met a group first.
  void SortGroups() {
    std::vector<SortKey> order = plan_.order;
    for (size_t slot = 0; slot < std::max<size_t>(summary_.keys, 1); ++slot)
      order.push_back({slot, PlainType(plan_.columns[slot].field.type)});
    SortInput input = SortInput::Of(plan_, order);
    sorter_ = std::make_unique<Sorter>(std::move(input.keys), plan_.options.limit,
                                       run_.budget().limit() / 8, run_);
    GroupsPtr groups;
    run_.Execute([&] { groups = pool_.Finish(); });
    const RowRange all = groups->range();
    const uint64_t bytes_per_group = groups->ByteSize() / std::max<uint64_t>(all.size(), 1) + 1;
    const uint64_t step =
        std::clamp<uint64_t>(run_.budget().limit() / 64 / bytes_per_group, 1, 65'536);
    for (uint64_t first = all.begin; first < all.end; first += step) {
      RowBatch batch;
      run_.Execute([&] {
        WarningLog& warnings = run_.report()->warnings;
        const RowBatch results =
            groups->Results({first, std::min(first + step, all.end)}, warnings);
        batch.rows = results.rows;
        for (const size_t slot : input.columns.slots)
          batch.columns.push_back(results.columns[slot]);
        Evaluator evaluator(&warnings);
        batch = sorter_->Trimmed(input.columns.Compute(std::move(batch), evaluator));
      });
      if (batch.rows > 0) sorter_->Add(std::move(batch));
    }
  }

  const ScanPlan& plan_;
  const Summary& summary_;
  Run& run_;
  GroupPool pool_;
  std::unique_ptr<BatchSource> rows_;
  std::unique_ptr<Sorter> sorter_;
};

}  // namespace

std::unique_ptr<BatchSource> ScanSummary(const ScanPlan& plan, Run& run) {
  return std::make_unique<SummaryScan>(plan, run);
}

}  // namespace lakesift
