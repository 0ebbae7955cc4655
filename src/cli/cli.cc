#include "cli/cli.h"

#include <filesystem>
#include <map>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/rejects.h"
#include "column/unreadable.h"
#include "io/output_file.h"
#include "lakesift/table.h"

namespace lakesift::cli {
namespace {

const std::map<std::string, TextFormat>& TextFormats() {
  static const std::map<std::string, TextFormat> kFormats = {
      {"table", TextFormat::kTable}, {"csv", TextFormat::kCsv}, {"jsonl", TextFormat::kJsonLines}};
  return kFormats;
}

std::string OutputFormat(const Arguments& arguments, const Console& console) {
  if (!arguments.output_format.empty()) return arguments.output_format;
  if (arguments.output_path.empty()) return console.is_terminal() ? "table" : "csv";
  if (const auto text = TextFormatOf(arguments.output_path))
    return text == TextFormat::kCsv ? "csv" : "jsonl";
  const std::string extension = std::filesystem::path(arguments.output_path).extension();
  if (extension == ".parquet" || extension == ".orc" || extension == ".arrow")
    return extension.substr(1);
  Fail(
      ErrorKind::kInvalidArgument,
      "{}: the name must end in .csv, .jsonl, .parquet, .orc or .arrow, or -f must give the format",
      arguments.output_path);
}

void Emit(const Scan& scan, const Arguments& arguments, Console& console,
          const BinaryWriter& write_binary) {
  const std::string format = OutputFormat(arguments, console);
  const std::string& path = arguments.output_path;
  const bool is_text = TextFormats().contains(format);
  if (arguments.spreadsheet_safe && format != "csv" && format != "table")
    Fail(ErrorKind::kInvalidArgument, "--spreadsheet-safe is for CSV output, not {}", format);
  const TextFormat text = arguments.spreadsheet_safe && format == "csv"
                              ? TextFormat::kSpreadsheetCsv
                          : is_text ? TextFormats().at(format)
                                    : TextFormat::kCsv;
  if (!is_text && !write_binary) {
    Fail(ErrorKind::kInvalidArgument,
         "writing {} needs the lakesift command of the Python package; this one writes csv and "
         "jsonl",
         format);
  }
  if (!path.empty()) {
    if (!is_text && IsTerminal(path))
      Fail(ErrorKind::kInvalidArgument, "{}: {} output is not for a terminal", path, format);
    const DeferredSignals signals;
    if (is_text) return scan.Write(path, text);
    return scan.WriteWith(
        path, [&](const std::string& file) { write_binary(scan.Run(), format, file, path); });
  }
  // The shell may have pointed it at an input, which this refuses.
  if (std::error_code ignored; std::filesystem::is_regular_file("/dev/stdout", ignored))
    scan.WriteWith("/dev/stdout", [](const std::string&) {});
  if (is_text)
    return scan.Print(
        text, [&](std::string_view piece) { console.Print(piece); }, console.width());
  if (format != "arrow" || console.is_terminal()) {
    Fail(ErrorKind::kInvalidArgument, "{} output needs -o FILE{}", format,
         format == "arrow" ? " or a pipe" : "");
  }
  write_binary(scan.Run(), format, "", "standard output");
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
         arguments.output_path.empty() && arguments.output_format.empty();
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
  if (arguments.command != Command::kTake)
    return Scan::Open(arguments.sources, arguments.open, options);
  return Table::Open(arguments.sources, arguments.open)
      .ScanRows(arguments.positions, {.columns = options.columns,
                                      .threads = options.threads,
                                      .memory_limit = options.memory_limit,
                                      .on_progress = options.on_progress});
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
  Rejects rejects(rejects_path, arguments.spreadsheet_safe);
  ScanOptions& options = arguments.scan;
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
