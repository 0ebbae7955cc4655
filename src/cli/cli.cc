#include "cli/cli.h"

#include <filesystem>
#include <map>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "cli/arguments.h"
#include "cli/console.h"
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
  const auto text = TextFormats().find(format);
  const bool is_text = text != TextFormats().end();
  if (!is_text && !write_binary) {
    Fail(ErrorKind::kInvalidArgument,
         "writing {} needs the lakesift command of the Python package; this one writes csv and "
         "jsonl",
         format);
  }
  if (!path.empty()) {
    const DeferredSignals signals;
    if (is_text) return scan.Write(path, text->second);
    return scan.WriteWith(path,
                          [&](const std::string& file) { write_binary(scan.Run(), format, file); });
  }
  if (is_text)
    return scan.Print(
        text->second, [&](std::string_view piece) { console.Print(piece); }, console.width());
  if (format != "arrow" || console.is_terminal()) {
    Fail(ErrorKind::kInvalidArgument, "{} output needs -o FILE{}", format,
         format == "arrow" ? " or a pipe" : "");
  }
  write_binary(scan.Run(), format, "");
}

std::string SchemaText(const Schema& schema) {
  TextTable table("ll");
  for (const Field& field : schema.fields)
    table.AddRow({field.name, field.type.ToString() + (field.nullable ? "" : " not null")});
  return table.Flush();
}

void Execute(Arguments arguments, Console& console, const BinaryWriter& write_binary) {
  if (arguments.command == Command::kInspect)
    return console.Print(Inspect(arguments.sources[0], arguments.open));
  const Table table = Table::Open(arguments.sources, arguments.open);
  if (arguments.command == Command::kSchema) return console.Print(SchemaText(table.schema()));

  ScanOptions& options = arguments.scan;
  options.on_progress = [&console](const Progress& progress) {
    console.ShowProgress(progress);
    return !DeferredSignals::pending();
  };
  options.rows_only = arguments.command == Command::kCount;
  const Scan scan = arguments.command == Command::kTake
                        ? table.ScanRows(arguments.positions, {.columns = options.columns,
                                                               .threads = options.threads,
                                                               .memory_limit = options.memory_limit,
                                                               .on_progress = options.on_progress})
                        : table.Scan(options);
  if (arguments.command == Command::kCount) {
    console.Print(fmt::format("{}\n", scan.Count()));
  } else if (arguments.command == Command::kExplain) {
    console.Print(scan.Explain(arguments.analyze));
  } else {
    Emit(scan, arguments, console, write_binary);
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
    console.Complain(error.what());
    return IsUsage(error.kind()) ? kExitBadUsage : kExitBadData;
  } catch (const std::bad_alloc&) {
    console.Complain("the system is out of memory");
    return kExitBadData;
  }
}

}  // namespace lakesift::cli
