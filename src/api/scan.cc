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
#include "sink/text_sinks.h"

namespace lakesift {

struct Scan::State {
  explicit State(ScanPlan&& planned) : plan(std::make_shared<const ScanPlan>(std::move(planned))) {}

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
    Start(std::make_shared<const ScanPlan>(WithPlainOutput(*plan)))
        ->Consume([&](BatchSource& batches, lakesift::Run& run) { Drain(batches, run, *sink); });
  }

  std::shared_ptr<const RunReport> LastReport() {
    const std::lock_guard lock(mutex);
    return last_report;
  }

  const std::shared_ptr<const ScanPlan> plan;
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
    std::vector<std::string> names = NamesAlong(plan, plan.columns[key.slot].path);
    if (names.size() > 1) {
      for (std::string& name : names) name = Quote(name, '"');
    }
    const std::vector<size_t>& slots = plan.output.slots;
    const size_t position = std::find(slots.begin(), slots.end(), key.slot) - slots.begin();
    order.push_back({Join(names, "."),
                     position < slots.size() ? std::optional(position) : std::nullopt,
                     key.descending, key.nulls_first});
  }
  return order;
}

std::vector<Split> Scan::Splits(uint64_t target_bytes) const {
  std::vector<Split> splits;
  for (SplitPlan& split : CutSplits(*state_->plan, target_bytes))
    splits.emplace_back(std::move(split));
  return splits;
}

std::optional<Scan> Scan::Narrow(const NarrowOptions& options) const {
  std::optional<ScanPlan> plan = Narrowed(*state_->plan, options.columns,
                                          options.where.Resolve(options.params), options.limit);
  return plan ? std::optional(Scan(std::move(*plan))) : std::nullopt;
}

BatchStream Scan::Run() const { return {state_->plan->output.schema, state_->Start(state_->plan)}; }

Rows Scan::Collect() const {
  return lakesift::Collect(state_->plan->output.schema, *state_->Start(state_->plan));
}

uint64_t Scan::Count() const {
  ScanPlan plan = ForCounting(*state_->plan);
  uint64_t rows = TakeProvenFiles(plan);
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
  std::string text = DescribePlan(*state_->plan);
  if (!analyze) return text;
  const auto start = std::chrono::steady_clock::now();
  const auto execution = state_->Start(state_->plan, /*is_traced=*/true);
  while (execution->Next()) {
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const RunReport& report = *execution->report();
  return text + DescribeRun(report.metrics(), elapsed.count()) +
         DescribeStages(*report.trace, report.metrics()) + DrawSkips(*state_->plan, *report.trace);
}

Metrics Scan::metrics() const { return state_->LastReport()->metrics(); }

std::vector<std::string> Scan::warnings() const { return state_->LastReport()->Warnings(); }

}  // namespace lakesift
