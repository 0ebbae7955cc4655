#include "query/explain/explain.h"

#include <algorithm>

#include "base/terminal_text.h"
#include "base/text.h"
#include "query/run/run.h"
#include "query/summary/summary.h"

namespace lakesift {
namespace {

std::string ListedOrNothing(std::vector<std::string> items, size_t most) {
  return items.empty() ? "nothing" : Listed(std::move(items), most);
}

std::string Names(const ScanPlan& plan, const std::vector<size_t>& slots) {
  std::vector<std::string> names;
  for (const size_t slot : slots) names.push_back(plan.columns[slot].field.name);
  return ListedOrNothing(std::move(names), 12);
}

std::string Layers(Pruning pruning) {
  std::vector<std::string> layers;
  if (pruning.statistics) layers.emplace_back("statistics");
  if (pruning.bloom) layers.emplace_back("bloom filters");
  if (pruning.dictionary) layers.emplace_back("dictionaries");
  if (pruning.pages) layers.emplace_back("the page index");
  return ListedOrNothing(std::move(layers), 4);
}

std::string Order(const ScanPlan& plan) {
  std::vector<std::string> keys;
  for (const SortKey& key : plan.order) {
    keys.push_back((key.term ? ToString(*key.syntax) : plan.columns[key.slot].field.name) +
                   (key.descending ? " DESC" : "") + (key.nulls_first ? " NULLS FIRST" : ""));
  }
  return Join(keys, ", ");
}

// With the columns in the order in which a run converts them.
SourceRequest ToldBy(const ScanPlan& plan) {
  std::vector<size_t> slots;
  for (const Conjunct& conjunct : plan.filter)
    std::ranges::copy(conjunct.predicate->slots, std::back_inserter(slots));
  slots = DistinctSlots(std::move(slots));
  std::vector<size_t> payload = plan.output.slots;
  for (const SortKey& key : plan.order) {
    const TermPtr term = key.AsTerm();
    if (!plan.delegated.sorts) std::ranges::copy(term->slots, std::back_inserter(payload));
  }
  std::ranges::copy(DistinctSlots(std::move(payload)), std::back_inserter(slots));
  SourceRequest told = plan.delegated.request;
  told.columns.clear();
  for (const size_t slot : slots)
    told.columns.push_back(plan.table->fields()[plan.columns[slot].path[0]].name);
  return told;
}

void DescribeSource(const ScanPlan& plan, TextTable& steps) {
  std::vector<std::string> delegated = plan.delegated.conjuncts;
  if (plan.delegated.sorts) delegated.emplace_back("the order");
  if (plan.delegated.request.limit) delegated.emplace_back("the limit");
  for (const std::string& step : delegated) steps.AddRow({"source applies", step});
  if (const Pushable* delegate = plan.table->source().delegate()) {
    for (const auto& [name, text] : delegate->Explain(ToldBy(plan), plan.table->columns().expected))
      steps.AddRow({name, text});
  }
  std::vector<FieldPath> paths;
  std::map<size_t, std::optional<size_t>> listed;  // By top-level column.
  for (const ColumnRef& column : plan.columns) {
    if (plan.table->VirtualColumnAt(column.path)) continue;
    const size_t top = column.path[0];
    if (!listed.contains(top))
      listed[top] = plan.table->ListedColumnOf({{top}, plan.table->fields()[top]});
    if (const std::optional<size_t> own = listed[top]) paths.emplace_back(column.path)[0] = *own;
  }
  for (const auto& [name, text] : plan.table->source().DescribeReading(plan.files, paths))
    steps.AddRow({name, text});
}

void DescribeComputed(const ScanPlan& plan, TextTable& steps) {
  for (size_t i = 0; i < plan.expressions.size(); ++i) {
    if (!plan.expressions[i]) continue;
    const std::string& name = plan.output.schema->fields[i].name;
    const bool has_alias = name != DefaultNameOf(*plan.expressions[i]);
    steps.AddRow({"compute", ToString(*plan.expressions[i]) + (has_alias ? " AS " + name : "")});
  }
}

void DescribeSummary(const ScanPlan& plan, TextTable& steps) {
  std::vector<size_t> keys;
  std::vector<size_t> aggregates;
  for (size_t slot = 0; slot < plan.columns.size(); ++slot)
    (slot < plan.summary->keys ? keys : aggregates).push_back(slot);
  if (!keys.empty()) steps.AddRow({"group by", Names(plan, keys)});
  if (!aggregates.empty()) steps.AddRow({"aggregate", Names(plan, aggregates)});
  if (!plan.order.empty()) steps.AddRow({"order groups by", Order(plan)});
  if (plan.options.limit) steps.AddRow({"limit groups", FormatCount(*plan.options.limit)});
}

std::string Skips(std::initializer_list<std::pair<uint64_t, const char*>> counts) {
  std::string text;
  for (const auto& [count, reason] : counts) {
    if (count > 0) text += fmt::format(", {} skipped by {}", FormatCount(count), reason);
  }
  return text;
}

}  // namespace

std::string DescribePlan(const ScanPlan& whole) {
  const ScanPlan& plan = InputOf(whole);
  const Listing& listing = plan.table->listing();
  std::vector<std::string> paths;
  for (const Part& part : listing.parts) paths.push_back(part.path);
  TextTable steps("ll");
  steps.AddRow(
      {"source", fmt::format("{}: {}", Plural(paths.size(), "file"), ListedOrNothing(paths, 2))});
  if (plan.chosen_rows.index() == 0 && !listing.schema &&
      (plan.files.size() < paths.size() || listing.skipped.folders_skipped_by_partition > 0)) {
    steps.AddRow({"partitions", Plural(plan.files.size(), "file") + " left, " +
                                    Plural(listing.skipped.folders_skipped_by_partition, "folder") +
                                    " not listed"});
  }
  if ((!plan.filter.empty() || !plan.order.empty()) && plan.table->source().delegate() == nullptr)
    steps.AddRow({"prune by", Layers(plan.options.pruning)});
  for (const Conjunct& conjunct : plan.filter) steps.AddRow({"filter", conjunct.text});
  if (!plan.order.empty()) steps.AddRow({"order by", Order(plan)});
  const uint64_t offset = plan.options.offset;
  if (offset > 0) steps.AddRow({"offset", FormatCount(offset)});
  if (plan.options.limit) steps.AddRow({"limit", FormatCount(*plan.options.limit - offset)});
  if (plan.mixing && plan.mixing->sample)
    steps.AddRow({"sample", FormatCount(*plan.mixing->sample)});
  const char* where = !plan.is_in_source_order() && plan.options.limit
                          ? " (fetched once the order is known)"
                      : !plan.filter.empty() ? " (only at the rows that pass)"
                                             : "";
  steps.AddRow({"decode", Names(plan, plan.output.slots) + where});
  DescribeSource(plan, steps);
  whole.summary ? DescribeSummary(whole, steps) : DescribeComputed(plan, steps);
  steps.AddRow({"within", fmt::format("{}, {} of memory", Plural(ThreadsOf(plan.options), "thread"),
                                      FormatBytes(MemoryLimitOf(plan.options)))});
  return "Plan\n" + steps.Flush("  ");
}

std::string DescribeRun(const Metrics& metrics, double seconds) {
  TextTable lines("ll");
  lines.AddRow({"rows", fmt::format("{} in {:.1f} ms", FormatCount(metrics.rows), 1000 * seconds)});
  lines.AddRow({"files", FormatCount(metrics.files_read) + " read" +
                             Skips({{metrics.files_skipped_by_partition, "partition"},
                                    {metrics.files_skipped_by_statistics, "statistics"}})});
  if (metrics.folders_skipped_by_partition > 0)
    lines.AddRow({"folders", FormatCount(metrics.folders_skipped_by_partition) + " not listed"});
  if (metrics.corrupt_records > 0)
    lines.AddRow({"corrupt", Plural(metrics.corrupt_records, "record")});
  // Text has neither row groups nor pages.
  const auto add_if_any = [&](const char* name, uint64_t read, const std::string& skips) {
    if (read > 0 || !skips.empty()) lines.AddRow({name, FormatCount(read) + " read" + skips});
  };
  add_if_any("row groups", metrics.row_groups_read,
             Skips({{metrics.row_groups_skipped_by_statistics, "statistics"},
                    {metrics.row_groups_skipped_by_bloom, "bloom filters"},
                    {metrics.row_groups_skipped_by_dictionary, "dictionaries"},
                    {metrics.row_groups_skipped_by_pages, "the page index"},
                    {metrics.row_groups_skipped_by_cutoff, "the top-N cut-off"}}));
  add_if_any("pages", metrics.pages_read,
             Skips({{metrics.pages_skipped_by_index, "the page index"},
                    {metrics.pages_skipped_by_selection, "the selection"}}));
  lines.AddRow(
      {"bytes",
       fmt::format("{} read in {}, {} decompressed", FormatBytes(metrics.bytes_read),
                   Plural(metrics.requests, "request"), FormatBytes(metrics.bytes_decompressed))});
  if (metrics.cache_hits + metrics.cache_misses > 0) {
    lines.AddRow({"cache", fmt::format("{}, {} {}", Plural(metrics.cache_hits, "hit"),
                                       FormatCount(metrics.cache_misses),
                                       metrics.cache_misses == 1 ? "miss" : "misses")});
  }
  lines.AddRow({"memory", FormatBytes(metrics.peak_memory) + " at the peak"});
  return "Run\n" + lines.Flush("  ");
}

}  // namespace lakesift
