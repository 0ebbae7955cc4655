#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/batch.h"
#include "lakesift/options.h"
#include "lakesift/split.h"

namespace lakesift {

struct ScanPlan;

enum class TextFormat : uint8_t {
  kCsv,
  kJsonLines,
  kTable,  // Aligned columns for people, with control characters escaped.
  // CSV with an apostrophe before text that a spreadsheet would run as a formula.
  kSpreadsheetCsv,
  kTsv,   // As CSV, with tabs.
  kJson,  // One array of objects.
  kMarkdown,
  kRecord,  // For people: each row downward, with no value cut.
};

// The format that a path's extension names, compressed or not: .csv, .tsv, .json, .jsonl, .ndjson
// or .md.
std::optional<TextFormat> TextFormatOf(std::string_view path);

struct SaveOptions {
  // Writes `batches` as "parquet", "orc" or "arrow" to the local file at `path`, which errors call
  // `name`. It is called on the consumer's thread.
  using BinaryWriter = std::function<void(const BatchStream& batches, const std::string& format,
                                          const std::string& path, const std::string& name)>;

  // "csv", "tsv", "json", "jsonl", "markdown", "table" or "record"; with `write_binary`, also
  // "parquet", "orc" or "arrow". By default the extension gives it, and a folder has Parquet.
  std::string format{};
  // Makes the target a folder, with a folder key=value for each value of these columns of the
  // result. The files lack them.
  std::vector<std::string> partition_by{};
  // Of text: "gzip", "zstd" or "none". By default the name gives it.
  std::string compression{};
  bool header = true;                       // Of CSV and TSV.
  bool spreadsheet_safe = false;            // As TextFormat::kSpreadsheetCsv.
  std::optional<StorageOptions> storage{};  // For s3://. By default those of the table.
  BinaryWriter write_binary{};
};

// A query over the result of a scan. Names are those of that result.
struct NarrowOptions {
  std::optional<std::vector<std::string>>
      columns{};  // By default all. Empty gives only row counts.
  Where where{};
  Params params{};
  std::optional<uint64_t> limit{};
};

// A key of a scan's order, for whoever merges the results of its splits.
struct SortColumn {
  std::string name;                // As ScanOptions::columns takes it.
  std::optional<size_t> position;  // In the result, if it is there.
  bool descending = false;
  bool nulls_first = false;
};

// A query whose names and types have been checked. It holds no rows: each way of consuming it
// starts a new run, and any number may be under way. Thread-safe; copies are the same scan.
class Scan {
 public:
  explicit Scan(ScanPlan&& plan);  // Internal.

  // Opens a table for this scan alone, which spares listing the partitions that its filter rules
  // out.
  static Scan Open(const std::vector<std::string>& sources, const OpenOptions& open,
                   const ScanOptions& options);

  const Schema& schema() const;
  // False if its table can be read only once.
  bool is_repeatable() const;
  std::optional<int64_t> snapshot() const;  // Of its table.
  std::vector<SortColumn> order() const;    // The keys of order_by; empty without one.

  // This scan and then `options`, as one scan that skips what either rules out: how an engine
  // pushes its own query down. Nothing where the two cannot be merged, as with a filter after a
  // limit.
  std::optional<Scan> Narrow(const NarrowOptions& options) const;

  // A row for each group of this scan's rows: its keys, and then its aggregates. It cannot be
  // split.
  Scan Summarize(const SummaryOptions& options) const;

  // A uniform sample of this scan's rows, without replacement and in random order. Of a whole
  // table, only those rows are read.
  Scan Sample(uint64_t rows, uint64_t seed) const;
  // Every row once, mixed within the memory limit.
  Scan Shuffle(uint64_t seed) const;

  BatchStream Run() const;
  BatchStream::Iterator begin() const { return Run().begin(); }
  static std::default_sentinel_t end() { return {}; }
  // The caller owns `*out` and must release it.
  void Export(ArrowArrayStream* out) const { Run().Export(out); }
  Rows Collect() const;

  // The number of rows. It decodes only the filter's columns, and only where metadata leaves doubt.
  uint64_t Count() const;

  // Passes the rows to `sink` as text, in pieces that end with a row. A table is fitted to `width`
  // cells, unless that is 0. `header` is for CSV and TSV.
  void Print(TextFormat format, const std::function<void(std::string_view)>& sink, size_t width = 0,
             bool header = true) const;

  // Writes a file that appears only once it is whole, and is never one of the scan's inputs. By
  // default the extension gives the format. A name that ends in .gz or .zst is compressed.
  void Write(const std::string& path, std::optional<TextFormat> format = {}) const;
  // The same promises for a folder of partitions, and for a target in S3.
  void Save(const std::string& path, const SaveOptions& options = {}) const;
  // The same promises for another format: `write` fills the file whose path it is given.
  void WriteWith(const std::string& path,
                 const std::function<void(const std::string&)>& write) const;

  // Parts of about `target_bytes` that cover every row once, in source order. The order and the
  // limit apply to each, so whoever joins them applies both again.
  std::vector<Split> Splits(uint64_t target_bytes) const;

  // The plan as text; with `analyze`, also what a run of it read and skipped, as figures and as a
  // map, and its time and bytes by stage.
  std::string Explain(bool analyze = false) const;

  // Of the run that started last, so far. That may be one of its sample or its shuffle.
  Metrics metrics() const;
  std::vector<std::string> warnings() const;

 private:
  struct State;

  Scan Drawn(ScanPlan&& plan) const;

  std::shared_ptr<State> state_;
};

}  // namespace lakesift
