#include "lakesift/scan.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "api/results.h"
#include "base/text.h"
#include "codec/compress.h"
#include "query/explain/explain.h"
#include "query/explain/explain_trace.h"
#include "query/plan/choose_files.h"
#include "query/plan/narrow.h"
#include "query/plan/open_for_scan.h"
#include "query/split/split.h"
#include "query/summary/summary.h"
#include "sink/text_sinks.h"

namespace lakesift {

struct Scan::State {
  explicit State(ScanPlan&& planned) : plan(std::make_shared<const ScanPlan>(std::move(planned))) {}

  // The plan of a run that starts now.
  std::shared_ptr<const ScanPlan> Current() {
    if (!plan->reads_clock || plan->options.now) return plan;
    // A table that is listed for each plan is not listed twice for one that runs at once.
    const ScanPlan& scan = plan->summary ? *plan->summary->scan : *plan;
    if (!has_run.exchange(true) && scan.outline && CurrentTime().seconds <= plan->now.seconds + 1)
      return plan;
    auto again = std::make_shared<const ScanPlan>(AsOfNow(scan));
    if (!plan->summary) return again;
    return std::make_shared<const ScanPlan>(Summarized(std::move(again), plan->summary->options));
  }

  // Runs the plan, or a variant of it.
  std::shared_ptr<Execution> Start(const std::shared_ptr<const ScanPlan>& variant,
                                   bool is_traced = false) {
    auto execution = std::make_shared<Execution>(variant, is_traced);
    const std::lock_guard lock(mutex);
    last_report = execution->report();
    return execution;
  }

  void Print(TextFormat format, const TextOutput& output, size_t width) {
    const Schema& schema = *plan->output.schema;
    const std::unique_ptr<Sink> sink =
        format == TextFormat::kTable ? TableSink(schema, width, output)
        : format == TextFormat::kJsonLines
            ? JsonLinesSink(schema, output)
            : CsvSink(schema, format == TextFormat::kSpreadsheetCsv, output);
    Start(std::make_shared<const ScanPlan>(WithPlainOutput(*Current())))
        ->Consume([&](BatchSource& batches, lakesift::Run& run) { Drain(batches, run, *sink); });
  }

  std::shared_ptr<const RunReport> LastReport() {
    const std::lock_guard lock(mutex);
    return last_report;
  }

  const std::shared_ptr<const ScanPlan> plan;
  std::atomic<bool> has_run = false;
  std::mutex mutex;
  std::shared_ptr<const RunReport> last_report = std::make_shared<const RunReport>(0);
};

std::optional<TextFormat> TextFormatOf(std::string_view path) {
  path = WithoutCompressionSuffix(path);
  const std::string_view extension = path.substr(std::min(path.rfind('.'), path.size()));
  if (EqualsIgnoringCase(extension, ".csv")) return TextFormat::kCsv;
  if (EqualsIgnoringCase(extension, ".jsonl") || EqualsIgnoringCase(extension, ".ndjson"))
    return TextFormat::kJsonLines;
  return std::nullopt;
}

Scan::Scan(ScanPlan&& plan) : state_(std::make_shared<State>(std::move(plan))) {}

Scan Scan::Open(const std::vector<std::string>& sources, const OpenOptions& open,
                const ScanOptions& options) {
  return Scan(OpenForScan(sources, open, options));
}

const Schema& Scan::schema() const { return *state_->plan->output.schema; }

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
    const bool is_stored = !key.term && !plan.summary;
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

BatchStream Scan::Run() const {
  return {state_->plan->output.schema, state_->Start(state_->Current())};
}

Rows Scan::Collect() const {
  return lakesift::Collect(state_->plan->output.schema, *state_->Start(state_->Current()));
}

uint64_t Scan::Count() const {
  ScanPlan plan = ForCounting(*state_->Current());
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
  return rows;
}

void Scan::Print(TextFormat format, const std::function<void(std::string_view)>& sink,
                 size_t width) const {
  state_->Print(format, TextOutput(sink), width);
}

void Scan::Write(const std::string& path, std::optional<TextFormat> format) const {
  if (!format) format = TextFormatOf(path);
  if (!format) {
    Fail(ErrorKind::kInvalidArgument,
         "{}: the name must end in .csv or .jsonl; the Python package also writes .parquet, .orc "
         "and .arrow",
         path);
  }
  const Compressor compress = CompressorFor(path);
  WriteWith(path, [&](const std::string& file) {
    WriteText(file, path,
              [&](const TextSink& sink) { state_->Print(*format, TextOutput(sink, compress), 0); });
  });
}

void Scan::WriteWith(const std::string& path,
                     const std::function<void(const std::string&)>& write) const {
  const Listing& listing = state_->plan->table->listing();
  std::vector<std::string> inputs = listing.other_inputs;
  // A Source's name is no path.
  if (state_->plan->table->source().delegate() == nullptr)
    inputs.insert(inputs.end(), listing.files.begin(), listing.files.end());
  ReplaceFile(path, inputs, write);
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
