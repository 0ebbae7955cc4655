#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "base/warning_log.h"

#include "lakesift/options.h"
#include "query/plan/row_id.h"
#include "query/plan/selector.h"
#include "table/open_table.h"

namespace lakesift {

struct Summary;

// What a table that can filter and sort is told, and what it has promised.
struct Delegation {
  SourceRequest request{};
  std::vector<std::string> conjuncts{};  // That it applies, so that the plan's filter lacks them.
  bool sorts = false;
  bool is_paged = false;  // The scan has a limit or an offset.
};

// Rows in random order: a sample of them, or all.
struct Mixing {
  uint64_t seed = 0;
  std::optional<uint64_t> sample{};
};

// A scan with its names resolved and its types checked. Immutable; each run reads it.
struct ScanPlan {
  std::shared_ptr<const OpenTable> table;
  // Its expressions have their parameters and aliases written in, and its limit includes its
  // offset.
  ScanOptions options;
  std::vector<ColumnRef> columns;  // By slot.
  Projection output;
  Filter filter;
  std::vector<SortKey> order;
  std::vector<SyntaxPtr> expressions{};  // As Selector::Expressions.
  Timestamp now{};
  bool reads_clock = false;
  // Where the table is only what the filter left of an outline: that outline.
  std::shared_ptr<const OpenTable> outline{};
  // Unless it is null, the slots are the keys and aggregates of this, and nothing else is read.
  std::shared_ptr<const Summary> summary{};
  // About its listing and its expressions.
  std::shared_ptr<WarningLog> warnings = std::make_shared<WarningLog>();
  std::vector<uint32_t> files{};                // Those that the filter does not rule out unopened.
  Metrics skipped{};                            // The others, counted.
  std::vector<uint32_t> files_out_of_bounds{};  // Those of them that statistics rule out.
  // Where files have deleted rows: the column that is false for those. The filter tests it.
  std::optional<size_t> live_slot{};
  // Where chosen rows may be left out as corrupt: the column that tells which have come.
  std::optional<size_t> row_id_slot{};
  // Columns that are converted only to find corrupt records.
  std::vector<size_t> checked_slots{};
  // Whether every column was asked for, so that none may be lost.
  bool wants_whole_records = false;
  // In place of a filter and an order: rows by their number in the table, or by their identity.
  std::variant<std::monostate, std::vector<uint64_t>, std::vector<RowId>> chosen_rows{};

  Delegation delegated{};
  std::optional<Mixing> mixing{};  // It comes after all else.

  // Whether its rows are those that a filter, an order and a limit can describe.
  bool is_plain_query() const { return !summary && !mixing && chosen_rows.index() == 0; }

  bool is_in_source_order() const {
    return (order.empty() || delegated.sorts) && chosen_rows.index() == 0;
  }
};

// A user's options as a plan has them.
ScanOptions WithOffsetInLimit(ScanOptions options);

ScanPlan MakePlan(std::shared_ptr<const OpenTable> table, ScanOptions options);

// The rows of `scan`, with `values` for columns. Their names are the table's.
ScanPlan WithOutput(const ScanPlan& scan, std::span<const SyntaxPtr> values);

// A table's columns, none of which is in use yet.
ColumnSlots SlotsOf(const OpenTable& table);

// Throws for a table whose rows may be merged, and so cannot give `what`.
void CheckRowsHaveIdentity(const OpenTable& table, std::string_view what);

// The same for one whose rows come in no fixed order.
void CheckRowsHavePositions(const OpenTable& table, std::string_view what);

uint64_t MemoryLimitOf(const ScanOptions& options);

// For fetching rows by id. Virtual columns are refused.
ScanPlan MakePlan(std::shared_ptr<const OpenTable> table, const ExtractOptions& options);

// The same rows with no columns, in no particular order.
ScanPlan ForCounting(ScanPlan plan);

// The same rows in plain types, which the text writers take. Columns keep their metadata.
ScanPlan WithPlainOutput(ScanPlan plan);

}  // namespace lakesift
