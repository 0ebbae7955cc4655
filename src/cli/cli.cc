#include "cli/cli.h"

#include <filesystem>
#include <map>
#include <random>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/params.h"
#include "cli/rejects.h"
#include "column/unreadable.h"
#include "io/output_file.h"
#include "lakesift/table.h"

namespace lakesift::cli {
namespace {

constexpr uint64_t kGlanceRows = 40;

std::optional<TextFormat> TextFormatNamed(const std::string& name) {
  if (name == "table") return TextFormat::kTable;
  if (name == "record") return TextFormat::kRecord;
  return name == "markdown" ? TextFormat::kMarkdown : TextFormatOf("." + name);
}

// Of standard output.
std::string PrintedFormat(const Arguments& arguments, const Console& console) {
  if (!arguments.output.format.empty()) return arguments.output.format;
  return console.is_terminal() ? "table" : "csv";
}

// Whether a person is looking, and has not said at how many rows.
bool IsGlance(const Arguments& arguments, const Console& console) {
  const std::string format = PrintedFormat(arguments, console);
  return arguments.command == Command::kScan && console.is_terminal() &&
         arguments.output_path.empty() && arguments.rejects_path.empty() && !arguments.scan.limit &&
         !arguments.sample && (format == "table" || format == "record");
}

void CheckHasNoParquetFlags(const BinaryStyle& style) {
  if (!style.layout.empty() || !style.bloom.empty())
    Fail(ErrorKind::kInvalidArgument, "--layout and --bloom are for Parquet output");
}

void Save(const Scan& scan, const Arguments& arguments, const BinaryWriter& write_binary) {
  const std::string& path = arguments.output_path;
  SaveOptions options = arguments.output;
  options.compression = arguments.binary.compression;
  if (options.format.empty() ? TextFormatOf(path) : TextFormatNamed(options.format)) {
    CheckHasNoParquetFlags(arguments.binary);
  } else if (!options.format.empty() && IsTerminal(path)) {
    Fail(ErrorKind::kInvalidArgument, "{}: {} output is not for a terminal", path, options.format);
  }
  if (write_binary) {
    options.write_binary = [&](const BatchStream& batches, const std::string& format,
                               const std::string& file, const std::string& name) {
      write_binary(batches, format, file, name, arguments.binary);
    };
  }
  const DeferredSignals signals;
  scan.Save(path, options);
}

void Emit(const Scan& scan, const Arguments& arguments, Console& console,
          const BinaryWriter& write_binary) {
  if (!arguments.output_path.empty()) return Save(scan, arguments, write_binary);
  const std::string format = PrintedFormat(arguments, console);
  const SaveOptions& options = arguments.output;
  if (options.spreadsheet_safe && format != "csv" && format != "table")
    Fail(ErrorKind::kInvalidArgument, "--spreadsheet-safe is for CSV output, not {}", format);
  if (!options.header && format != "csv" && format != "tsv" && format != "table")
    Fail(ErrorKind::kInvalidArgument, "--no-output-header is for CSV and TSV, not {}", format);
  // The shell may have pointed it at an input, which this refuses.
  if (std::error_code ignored; std::filesystem::is_regular_file("/dev/stdout", ignored))
    scan.WriteWith("/dev/stdout", [](const std::string&) {});
  if (const std::optional<TextFormat> text = TextFormatNamed(format)) {
    CheckHasNoParquetFlags(arguments.binary);
    return scan.Print(
        options.spreadsheet_safe && format == "csv" ? TextFormat::kSpreadsheetCsv : *text,
        [&](std::string_view piece) { console.Print(piece); }, console.width(), options.header);
  }
  if (!write_binary) {
    Fail(ErrorKind::kInvalidArgument,
         "writing {} needs the lakesift command of the Python package; this one writes only text",
         format);
  }
  if (format != "arrow" || console.is_terminal()) {
    Fail(ErrorKind::kInvalidArgument, "{} output needs -o FILE{}", format,
         format == "arrow" ? " or a pipe" : "");
  }
  write_binary(scan.Run(), format, "", "standard output", arguments.binary);
}

std::string TypeText(const Field& field) {
  if (const std::optional<Error> why = WhyUnreadable(field))
    return fmt::format("cannot be read: {}", why->what());
  return field.type.ToString() + (field.nullable ? "" : " not null");
}

std::string SchemaText(const Table& table) {
  TextTable columns("ll");
  for (const Field& field : table.schema().fields) columns.AddRow({field.name, TypeText(field)});
  const Metadata options = table.text_options();
  if (options.empty()) return columns.Flush();
  TextTable guesses("ll");
  for (const auto& [name, value] : options) guesses.AddRow({name, value});
  return columns.Flush() + "\nRead with these options, which were guessed unless given:\n" +
         guesses.Flush("  ");
}

// Whether the answer is one number on a line.
bool IsBareCount(const Arguments& arguments) {
  return arguments.command == Command::kCount && arguments.summary.by.empty() &&
         arguments.output_path.empty() && arguments.output.format.empty();
}

SummaryOptions SummaryOf(const Arguments& arguments) {
  SummaryOptions summary = arguments.summary;
  if (arguments.command != Command::kCount) return summary;
  const bool is_taken = std::ranges::any_of(
      summary.by, [](const std::string& key) { return key == "count" || key.ends_with(" count"); });
  summary.aggregates = {is_taken ? "count(*)" : "count(*) AS count"};
  if (summary.order_by.empty()) summary.order_by = "count(*) DESC";
  return summary;
}

bool Summarizes(const Arguments& arguments) {
  return arguments.command == Command::kSummarize ||
         (arguments.command == Command::kCount && !IsBareCount(arguments));
}

Scan MakeScan(const Arguments& arguments) {
  const ScanOptions& options = arguments.scan;
  if (arguments.command == Command::kHistory) {
    ArrowArrayStream commits;
    Table::Open(arguments.sources, arguments.open).History().Export(&commits);
    return Table::FromStream(&commits).Scan(options);
  }
  if (Summarizes(arguments))
    return Scan::Open(arguments.sources, arguments.open, options).Summarize(SummaryOf(arguments));
  if (arguments.command != Command::kTake) {
    const Scan scan = Scan::Open(arguments.sources, arguments.open, options);
    return arguments.sample
               ? scan.Sample(*arguments.sample, arguments.seed.value_or(std::random_device()()))
               : scan;
  }
  return Table::Open(arguments.sources, arguments.open)
      .ScanRows(arguments.positions, {.columns = options.columns,
                                      .threads = options.threads,
                                      .memory_limit = options.memory_limit,
                                      .on_progress = options.on_progress,
                                      .on_corrupt = options.on_corrupt});
}

void Run(const Scan& scan, const Arguments& arguments, Console& console,
         const BinaryWriter& write_binary) {
  if (IsBareCount(arguments)) return console.Print(fmt::format("{}\n", scan.Count()));
  if (arguments.command == Command::kExplain) return console.Print(scan.Explain(arguments.analyze));
  Emit(scan, arguments, console, write_binary);
}

// Through its links, as far as it exists.
std::filesystem::path Resolved(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(whole, error);
  return error ? whole : resolved;
}

void Execute(Arguments arguments, Console& console, const BinaryWriter& write_binary) {
  if (arguments.command == Command::kInspect)
    return console.Print(Inspect(arguments.sources[0], arguments.open));
  if (arguments.command == Command::kSchema)
    return console.Print(SchemaText(Table::Open(arguments.sources, arguments.open)));

  const std::string& rejects_path = arguments.rejects_path;
  if (!rejects_path.empty() && !arguments.output_path.empty() &&
      Resolved(rejects_path) == Resolved(arguments.output_path)) {
    Fail(ErrorKind::kInvalidArgument, "--rejects and -o name the same file");
  }
  Rejects rejects(rejects_path, arguments.output.spreadsheet_safe);
  ScanOptions& options = arguments.scan;
  options.params = ReadParams(arguments.params, arguments.open.storage, console);
  if (Summarizes(arguments)) arguments.summary.params = options.params;
  std::vector<Expr> filters;
  for (const std::string& text : arguments.filters)
    filters.push_back(Expr::Parse(text, options.params));
  if (!filters.empty()) options.where = filters.size() == 1 ? filters[0] : And(filters);
  const bool is_glance = IsGlance(arguments, console);
  if (is_glance) options.limit = kGlanceRows;
  if (!rejects_path.empty()) options.on_corrupt = rejects.Treatment();
  options.on_progress = [&console](const Progress& progress) {
    console.ShowProgress(progress);
    return !DeferredSignals::pending();
  };
  // A count that goes on after corrupt records is that of the rows which a scan would give.
  options.rows_only =
      (IsBareCount(arguments) || Summarizes(arguments)) && !options.on_corrupt.goes_on;
  const Scan scan = MakeScan(arguments);
  if (rejects_path.empty()) {
    Run(scan, arguments, console, write_binary);
  } else {
    const DeferredSignals signals;
    rejects.Collect(scan, [&] { Run(scan, arguments, console, write_binary); });
    if (const uint64_t count = scan.metrics().corrupt_records)
      console.Complain(fmt::format("warning: skipped {}; see {}", Plural(count, "corrupt record"),
                                   rejects_path));
  }
  if (is_glance && scan.metrics().rows == kGlanceRows) {
    console.Complain(
        fmt::format("these are the first {} rows; -n N shows more, and -o FILE or a pipe takes all",
                    kGlanceRows));
  }
  for (const std::string& warning : scan.warnings()) console.Complain("warning: " + warning);
}

bool IsUsage(ErrorKind kind) {
  return kind == ErrorKind::kInvalidArgument || kind == ErrorKind::kTypeMismatch ||
         kind == ErrorKind::kOutOfRange;
}

}  // namespace

int Main(const std::vector<std::string>& words, const BinaryWriter& write_binary) {
  // A closed pipe then shows as a failed write, and not as a signal.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Console console;
  try {
    auto parsed = ParseArguments(words);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    Execute(std::get<Arguments>(std::move(parsed)), console, write_binary);
    return 0;
  } catch (const OutputClosed&) {
    return 0;
  } catch (const Error& error) {
    const std::vector<std::string> flags = FlagsMentionedIn(error.what());
    console.Complain(error.what() +
                     (flags.empty() ? "" : "\nOn the command line: " + Join(flags, ", ")));
    return IsUsage(error.kind()) ? kExitBadUsage : kExitBadData;
  } catch (const std::bad_alloc&) {
    console.Complain("the system is out of memory");
    return kExitBadData;
  }
}

}  // namespace lakesift::cli
