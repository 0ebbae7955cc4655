#include "lakesift/scan.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "api/scan_state.h"
#include "base/text.h"
#include "query/explain/explain.h"
#include "query/explain/explain_trace.h"
#include "query/plan/choose_files.h"
#include "query/plan/narrow.h"
#include "query/plan/open_for_scan.h"
#include "query/rows/rows.h"
#include "query/split/split.h"
#include "query/summary/summary.h"

namespace lakesift {

namespace {

// What is drawn from a scan keeps its time.
ScanPlan Mixed(ScanPlan plan, Mixing mixing) {
  if (plan.mixing) {
    Fail(ErrorKind::kUnsupported,
         "these rows are mixed already; open the scan as a table to sample or shuffle them again");
  }
  plan.options.now = plan.now;
  plan.mixing = mixing;
  return plan;
}

}  // namespace

std::shared_ptr<const ScanPlan> Scan::State::Current() {
  if (!plan->reads_clock || plan->options.now) return plan;
  // A table that is listed for each plan is not listed twice for one that runs at once.
  const ScanPlan& scan = plan->summary ? *plan->summary->scan : *plan;
  if (!has_run.exchange(true) && scan.outline && CurrentTime().seconds <= plan->now.seconds + 1)
    return plan;
  auto again = std::make_shared<const ScanPlan>(AsOfNow(scan));
  if (!plan->summary) return again;
  return std::make_shared<const ScanPlan>(Summarized(std::move(again), plan->summary->options));
}

std::shared_ptr<Execution> Scan::State::Start(const std::shared_ptr<const ScanPlan>& variant,
                                              bool is_traced) {
  auto execution = std::make_shared<Execution>(variant, is_traced);
  for (State* state = this; state != nullptr; state = state->drawn_from.get()) {
    const std::lock_guard lock(state->mutex);
    state->last_report = execution->report();
  }
  return execution;
}

std::shared_ptr<Execution> Scan::State::StartPlain() {
  return Start(std::make_shared<const ScanPlan>(WithPlainOutput(*Current())));
}

std::shared_ptr<const RunReport> Scan::State::LastReport() {
  const std::lock_guard lock(mutex);
  return last_report;
}

Scan::Scan(ScanPlan&& plan) : state_(std::make_shared<State>(std::move(plan))) {}

Scan Scan::Open(const std::vector<std::string>& sources, const OpenOptions& open,
                const ScanOptions& options) {
  return Scan(OpenForScan(sources, open, WithOffsetInLimit(options)));
}

const Schema& Scan::schema() const { return *state_->plan->output.schema; }

std::optional<int64_t> Scan::snapshot() const { return state_->plan->table->source().snapshot(); }

bool Scan::is_repeatable() const { return state_->plan->table->listing().is_repeatable; }

std::vector<SortColumn> Scan::order() const {
  const ScanPlan& plan = *state_->plan;
  std::vector<SortColumn> order;
  for (const SortKey& key : plan.order) {
    std::optional<size_t> position;
    for (size_t i = plan.output.schema->fields.size(); i > 0; --i) {
      const TermPtr term = plan.output.TermOf(i - 1);
      if (key.term ? term == key.term : term->kind == Term::Kind::kColumn && term->slot == key.slot)
        position = i - 1;
    }
    const bool is_stored = !key.term && !plan.summary && plan.columns[key.slot].within.empty();
    order.push_back(
        {is_stored ? NameAsEntry(*ColumnSyntax(plan.table->fields(), plan.columns[key.slot].path))
                   : ToTypedString(*key.syntax),
         position, key.descending, key.nulls_first});
  }
  return order;
}

std::vector<Split> Scan::Splits(uint64_t target_bytes) const {
  std::vector<Split> splits;
  for (SplitPlan& split : CutSplits(*state_->Current(), target_bytes))
    splits.emplace_back(std::move(split));
  return splits;
}

std::optional<Scan> Scan::Narrow(const NarrowOptions& options) const {
  std::optional<ScanPlan> plan = Narrowed(*state_->Current(), options.columns,
                                          options.where.Resolve(options.params), options.limit);
  return plan ? std::optional(Scan(std::move(*plan))) : std::nullopt;
}

Scan Scan::Summarize(const SummaryOptions& options) const {
  return Scan(Summarized(state_->plan, options));
}

Scan Scan::Sample(uint64_t rows, uint64_t seed) const {
  // Positions are kept outside the memory limit, and beyond this many are no quicker than a scan.
  constexpr uint64_t kMostPositions = 1 << 20;
  const std::shared_ptr<const ScanPlan> current = state_->Current();
  ScanPlan plan = Mixed(*current, {seed, rows});
  const ScanOptions& options = plan.options;
  if (!current->is_plain_query() || options.where.filter.index() != 0 || !plan.order.empty() ||
      options.limit || options.offset > 0 || plan.table->columns().has_text || !is_repeatable() ||
      plan.table->source().delegate() != nullptr || plan.table->listing().merged_as ||
      rows > kMostPositions)
    return Drawn(std::move(plan));
  const uint64_t total = Count();
  plan.mixing.reset();
  plan.chosen_rows = RandomPositions(std::min(rows, total), total, seed);
  return Drawn(std::move(plan));
}

Scan Scan::Shuffle(uint64_t seed) const { return Drawn(Mixed(*state_->Current(), {seed})); }

Scan Scan::Drawn(ScanPlan&& plan) const {
  Scan drawn(std::move(plan));
  drawn.state_->drawn_from = state_;
  return drawn;
}

BatchStream Scan::Run() const {
  return {state_->plan->output.schema, state_->Start(state_->Current())};
}

Rows Scan::Collect() const {
  return lakesift::Collect(state_->plan->output.schema, *state_->Start(state_->Current()));
}

uint64_t Scan::Count() const {
  ScanPlan plan = ForCounting(*state_->Current());
  const uint64_t offset = std::exchange(plan.options.offset, 0);
  const uint64_t most =
      std::exchange(plan.mixing, {}).value_or(Mixing()).sample.value_or(UINT64_MAX);
  uint64_t rows = 0;
  if (!plan.summary) {
    plan.files = OfferProvenFiles(plan, [&](uint32_t /*file*/, uint64_t own) {
      rows += own;
      return true;
    });
  }
  if (std::optional<uint64_t>& limit = plan.options.limit) {
    rows = std::min(rows, *limit);
    *limit -= rows;
  }
  const auto execution = state_->Start(std::make_shared<const ScanPlan>(std::move(plan)));
  while (const std::optional<RowBatch> batch = execution->Next()) rows += batch->rows;
  return std::min(rows - std::min(rows, offset), most);
}

std::string Scan::Explain(bool analyze) const {
  const std::shared_ptr<const ScanPlan> plan = analyze ? state_->Current() : state_->plan;
  std::string text = DescribePlan(*plan);
  if (!analyze) return text;
  const auto start = std::chrono::steady_clock::now();
  const auto execution = state_->Start(plan, /*is_traced=*/true);
  while (execution->Next()) {
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const RunReport& report = *execution->report();
  return text + DescribeRun(report.metrics(), elapsed.count()) +
         DescribeStages(*report.trace, report.metrics()) + DrawSkips(InputOf(*plan), *report.trace);
}

Metrics Scan::metrics() const { return state_->LastReport()->metrics(); }

std::vector<std::string> Scan::warnings() const { return state_->LastReport()->Warnings(); }

}  // namespace lakesift
