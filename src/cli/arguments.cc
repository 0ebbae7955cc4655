#include "cli/arguments.h"
#include "cli/completion.h"

#include <CLI/CLI.hpp>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "lakesift/table.h"

namespace lakesift::cli {
namespace {

constexpr const char* kExamples = R"help(Examples:
  lakesift scan logs/ -w "status >= 500 AND url LIKE '%cart%'" -c ts,url
  lakesift scan logs/ -s "ts DESC" -n 10
  lakesift count 'logs/**/*.parquet' -w "country IN ('NZ', 'IE')"
  lakesift count logs/ -w "ts > now() - INTERVAL 1 HOUR" --by status
  lakesift summarize logs/ "avg(latency_ms), max(ts)" --by "hour(ts) AS h"

Exit status: 0 on success, 1 for bad data or I/O, 2 for bad usage.)help";

// By command.
constexpr std::pair<std::string_view, const char*> kOwnExamples[] = {
    {"scan", R"help(
  lakesift scan logs/ -w "status >= 500" -c "ts, url, bytes / 1024 AS kb" -s "ts DESC" -n 10
  lakesift scan logs/ -w 'id IN $ids' --param ids=@ids.txt -f record
  lakesift scan logs/ --sample 1000 --seed 7 -o sample.csv.gz
  lakesift scan logs.csv -o s3://lake/logs --partition-by country --layout lookup --bloom id)help"},
    {"take", "\n  lakesift take logs/ 7 1000-1009 -c ts,url"},
    {"count", "\n  lakesift count logs/ -w \"ts > now() - INTERVAL 1 HOUR\" --by status"},
    {"summarize", "\n  lakesift summarize logs/ \"avg(latency_ms), max(ts)\" --by country"},
    {"schema", "\n  lakesift schema export.csv"},
    {"inspect", "\n  lakesift inspect logs/"},
    {"history", "\n  lakesift history warehouse/events"},
    {"explain", "\n  lakesift explain logs/ -w \"status >= 500\" --analyze"},
    {"completion",
     "\n  eval \"$(lakesift completion bash)\"\n  lakesift completion fish | source"}};

uint64_t ParseCount(const std::string& text, std::string_view name) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    Fail(ErrorKind::kInvalidArgument, "{} takes a whole number that is not negative, not '{}'",
         name, text);
  }
  return count;
}

std::string Hyphenated(std::string_view option) {
  std::string name(option);
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

// Where the brackets or the quotes that open at `start` close. It is `start` if nothing opens
// there, or if that is never closed, as it may not be in a column's name.
size_t EndOfEnclosed(std::string_view list, size_t start) {
  size_t depth = 0;
  for (size_t at = start; at < list.size(); ++at) {
    const char c = list[at];
    if (c == '"' || (c == '\'' && (depth > 0 || at == 0 || !IsNameCharacter(list[at - 1])))) {
      at = list.find(c, at + 1);
      if (at == std::string_view::npos) break;
    }
    if (c == '(' || c == '[') ++depth;
    if ((c == ')' || c == ']') && depth > 0) --depth;
    if (depth == 0) return at;
  }
  return start;
}

// Splits at commas outside quotes and brackets.
void AddItems(std::string_view list, std::vector<std::string>& items) {
  for (size_t begin = 0, end = 0; end <= list.size(); ++end) {
    if (end < list.size() && list[end] != ',') {
      end = EndOfEnclosed(list, end);
      continue;
    }
    items.emplace_back(Trim(list.substr(begin, end - begin)));
    begin = end + 1;
  }
}

void AddRows(std::string_view list, std::vector<uint64_t>& rows) {
  constexpr uint64_t kMostInRange = 10'000'000;
  std::vector<std::string> items;
  AddItems(list, items);
  for (const std::string& item : items) {
    const size_t dash = item.find('-', 1);
    const uint64_t first = ParseCount(item.substr(0, dash), "ROW");
    const uint64_t last =
        dash == std::string::npos ? first : ParseCount(item.substr(dash + 1), "ROW");
    if (last < first || last - first >= kMostInRange)
      Fail(ErrorKind::kInvalidArgument, "the range {} must ascend, over at most {} rows", item,
           FormatCount(kMostInRange));
    for (uint64_t i = 0; i <= last - first; ++i) rows.push_back(first + i);
  }
}

class Parser {
 public:
  Parser() {
    app_.require_subcommand(1);
    app_.footer(kExamples);
    app_.set_version_flag("--version", "lakesift " + std::string(Version()));

    CLI::App& scan = Add(Command::kScan, "scan", "Print or save the rows that match a filter");
    AddScanOptions(scan);
    AddSampleOptions(scan);
    AddOutputOptions(scan);

    CLI::App& take = Add(Command::kTake, "take", "Print or save rows by their number, from 0");
    take.add_option("ROW")
        ->required()
        ->expected(1, -1)
        ->allow_extra_args()
        ->description("Row numbers and ranges in any order, such as 7 1,2 10-12")
        ->each([this](const std::string& list) { AddRows(list, arguments_.positions); });
    AddColumnsOption(take);
    AddCorruptOptions(take);
    AddResourceOptions(take);
    AddOutputOptions(take);

    CLI::App& count = Add(Command::kCount, "count", "Count the rows that match a filter");
    AddFilterOptions(count);
    AddGroupOptions(count, "Count each group of these, the largest first");
    AddResourceOptions(count);
    AddOutputOptions(count);

    CLI::App& summarize =
        Add(Command::kSummarize, "summarize", "Give counts, extremes, sums and averages");
    AddOption(summarize, "AGGREGATES", "", "Such as \"count(DISTINCT user), avg(ms) AS mean\"",
              [this](const std::string& list) { arguments_.summary.aggregates = {list}; })
        ->required();

    AddFilterOptions(summarize);
    AddGroupOptions(summarize, "Columns or expressions to group by");
    AddResourceOptions(summarize);
    AddOutputOptions(summarize);

    Add(Command::kSchema, "schema", "List the columns and their types, and what was guessed");
    Add(Command::kInspect, "inspect", "Show how a file, a folder or a table is laid out");
    AddOutputOptions(Add(Command::kHistory, "history", "List the snapshots of a table"));

    CLI::App& explain = Add(Command::kExplain, "explain", "Show what a scan would do");
    AddScanOptions(explain);
    explain.add_flag("--analyze", arguments_.analyze, "Run it, and show what it read and skipped");

    OneOf({"bash", "zsh", "fish"},
          app_.add_subcommand("completion", "Print what completes these commands in a shell")
              ->add_option("SHELL", shell_))
        ->required();
    for (const auto& [name, examples] : kOwnExamples)
      app_.get_subcommand(std::string(name))->footer(std::string("Examples:") + examples);
  }

  std::variant<Arguments, int> Parse(std::vector<std::string> words) {
    const bool bare = words.empty();
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
      if (!shell_.empty()) {
        std::cout << CompletionScript(shell_, Commands()) << std::flush;
        return 0;
      }
      if (arguments_.output_path == "-") arguments_.output_path.clear();
      if (!cache_.directory.empty()) arguments_.open.cache.emplace(cache_);
      return std::move(arguments_);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      if (bare) std::cerr << app_.help();
      if (bare) return kExitBadUsage;
      const bool has_command = !app_.get_subcommands().empty();
      Fail(ErrorKind::kInvalidArgument, "{}\nRun 'lakesift {}--help' for more.",
           has_command ? error.what()
                       : "the command must be scan, take, count, summarize, schema, inspect, "
                         "history, explain or completion",
           has_command ? app_.get_subcommands()[0]->get_name() + " " : "");
    }
  }

 private:
  using Setter = std::function<void(const std::string&)>;

  static constexpr const char* kTableGroup = "Iceberg, Delta and Paimon";

  std::vector<CompletedCommand> Commands() const {
    std::vector<CompletedCommand> commands;
    for (const CLI::App* app : app_.get_subcommands(nullptr)) {
      std::vector<CompletedFlag>& flags =
          commands.emplace_back(CompletedCommand{app->get_name(), {}}).flags;
      for (const CLI::Option* option : app->get_options()) {
        if (!option->nonpositional()) continue;
        CompletedFlag& flag = flags.emplace_back();
        for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
        // Choices are shown as a|b, and a lone one in lower case.
        const std::string shown = option->get_type_name();
        const bool has_choices =
            shown.find('|') != std::string::npos || shown == AsciiLowered(shown);
        if (!has_choices || shown.find('.') != std::string::npos) continue;
        for (const char c : shown) flag.choices += IsNameCharacter(c) || c == '-' ? c : ' ';
      }
    }
    return commands;
  }

  static std::pair<std::string, std::string> SplitSetting(const std::string& setting,
                                                          const char* flag) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) Fail(ErrorKind::kInvalidArgument, "{} takes NAME=VALUE", flag);
    return {setting.substr(0, equals), setting.substr(equals + 1)};
  }

  static CLI::Option* AddOption(CLI::App& command, const char* names, const char* value,
                                const char* help, const Setter& set) {
    return command.add_option(names)->description(help)->type_name(value)->each(set);
  }

  static CLI::Option* OneOf(const std::vector<std::string>& choices, CLI::Option* option) {
    return option->type_name(Join(choices, "|"))->check(CLI::IsMember(choices).description(""));
  }

  CLI::App& Add(Command command, const char* name, const char* help) {
    CLI::App& app = *app_.add_subcommand(name, help);

    app.callback([this, command] { arguments_.command = command; });
    const bool is_file = command == Command::kInspect || command == Command::kHistory;
    CLI::Option* sources =
        AddOption(app, command == Command::kInspect ? "FILE" : "SOURCE", "",
                  command == Command::kHistory ? "An Iceberg, Delta or Paimon table"
                  : is_file
                      ? "A file, a folder, or an Iceberg, Delta or Paimon table"
                      : "A file, a folder, a quoted glob, a table, a URL, or - for standard input",
                  [this](const std::string& source) { arguments_.sources.push_back(source); })
            ->required();
    if (command != Command::kTake && command != Command::kSummarize && !is_file)
      sources->expected(1, -1)->allow_extra_args();
    AddInputOptions(app);
    return app;
  }

  void AddInputOptions(CLI::App& app) {
    OpenOptions& open = arguments_.open;
    AddOption(app, "--schema", "COLUMNS", "The table's columns, such as \"id BIGINT, name TEXT\"",
              [&open](const std::string& text) { open.schema = ParseSchema(text); })
        ->group("Input");
    AddOption(app, "--types", "COLUMNS", "The same, for only some of its columns",
              [&open](const std::string& text) {
                for (const Field& field : ParseSchema(text).fields)
                  open.types[field.name] = field.type;
              })
        ->group("Input");
    AddOption(app, "--storage-option", "NAME=VALUE",
              "For S3 and HTTP, such as endpoint=http://localhost:9000",
              [&open](const std::string& setting) {
                const auto [name, value] = SplitSetting(setting, "--storage-option");
                SetOption(open.storage, name, value);
              })
        ->take_all()
        ->group("Input");
    CLI::Option* const directory =
        app.add_option("--cache-dir", cache_.directory,
                       "Keep the bytes of remote files here, for later commands")
            ->type_name("FOLDER")
            ->group("Input");
    AddOption(app, "--cache-dir-size", "SIZE", "The most that it holds (default: 10GB)",
              [this](const std::string& text) { cache_.directory_size = ParseByteSize(text); })
        ->needs(directory)
        ->group("Input");
    const char* group = "Input";
    for (const NamedOption& option : NamedOptions()) {
      if (option.name == "table") group = "PostgreSQL and SQLite";
      if (option.name == "snapshot") group = kTableGroup;
      if (option.name == "encoding") group = "CSV and JSON input (default: guessed)";
      // --format is that of the output.
      const std::string name = option.name == "format" ? "input-format" : Hyphenated(option.name);
      const Setter set = [&open, &option](const std::string& value) {
        SetOption(open, option.name, value);
      };
      const std::string help(option.help);
      if (option.values == "true|false") {
        app.add_flag_function(
               fmt::format("--{0},!--no-{0}", name),
               [set](int64_t count) { set(count > 0 ? "true" : "false"); }, help)
            ->group(group);
      } else {
        AddOption(app, ("--" + name).c_str(), std::string(option.values).c_str(), help.c_str(), set)
            ->multi_option_policy(option.name == "options" ? CLI::MultiOptionPolicy::TakeAll
                                                           : CLI::MultiOptionPolicy::Throw)
            ->group(group);
      }
    }
    AddOption(app, "--catalog-option", "NAME=VALUE", "Such as warehouse=lake, or token=...",
              [&open](const std::string& setting) {
                const auto [name, value] = SplitSetting(setting, "--catalog-option");
                open.catalog_options[name] = value;
              })
        ->take_all()
        ->group(kTableGroup);
  }

  void AddColumnsOption(CLI::App& app) {
    AddOption(app, "-c,--columns", "A,B",
              "Columns or expressions, and * for the others (default: all)",
              [this](const std::string& list) { AddItems(list, arguments_.scan.columns); })
        ->take_all();
  }

  void AddFilterOptions(CLI::App& app) {
    AddOption(app, "-w,--where", "FILTER", "A SQL condition; several must all hold",
              [this](const std::string& text) { arguments_.filters.push_back(text); })
        ->take_all();
    AddOption(app, "--param", "NAME=VALUE",
              "For $NAME. @FILE gives a list: its lines, or its one column",
              [this](const std::string& setting) {
                const auto [name, value] = SplitSetting(setting, "--param");
                arguments_.params[name] = value;
              })
        ->take_all();
    AddCorruptOptions(app);
    AddOption(app, "--pruning", "LAYERS",
              "none, or some of statistics,bloom,dictionary,pages (default: all)",
              [this](const std::string& list) {
                std::vector<std::string> layers;
                if (list != "none") AddItems(list, layers);
                arguments_.scan.pruning = Pruning::Only(layers);
              })
        ->group("Resources");
  }

  void AddCorruptOptions(CLI::App& app) {
    CLI::Option* on_corrupt =
        AddOption(app, "--on-corrupt", "raise|skip",
                  "What a corrupt CSV or JSON record does (default: raise)",
                  [this](const std::string& word) {
                    if (word != "raise" && word != "skip")
                      Fail(ErrorKind::kInvalidArgument,
                           "--on-corrupt takes raise or skip, not '{}'", word);
                    arguments_.scan.on_corrupt.goes_on = word == "skip";
                  })
            ->group("Input");
    app.add_option("--rejects", arguments_.rejects_path,
                   "Skip corrupt records, and list them in this .csv or .jsonl file")
        ->type_name("FILE")
        ->group("Input")
        ->each([this, on_corrupt](const std::string&) {
          if (*on_corrupt && !arguments_.scan.on_corrupt.goes_on)
            Fail(ErrorKind::kInvalidArgument,
                 "--rejects skips corrupt records, so it cannot go with --on-corrupt raise");
        });
  }

  void AddGroupOptions(CLI::App& app, const char* help) {
    SummaryOptions& summary = arguments_.summary;
    CLI::Option* const by =
        AddOption(app, "--by", "A,B", help, [&summary](const std::string& list) {
          AddItems(list, summary.by);
        })->take_all();
    app.add_option("-s,--sort", summary.order_by, "The order of the groups")
        ->type_name("KEYS")
        ->needs(by);
    AddOption(app, "-n,--limit", "N", "The most groups", [&summary](const std::string& text) {
      summary.limit = ParseCount(text, "--limit");
    })->needs(by);
  }

  void AddResourceOptions(CLI::App& app) {
    AddOption(app, "-j,--threads", "N", "Default: every core", [this](const std::string& text) {
      arguments_.scan.threads = ParseCount(text, "--threads");
    })->group("Resources");
    AddOption(
        app, "--memory-limit", "SIZE", "Such as 512MB (default: half of the memory)",
        [this](const std::string& text) { arguments_.scan.memory_limit = ParseByteSize(text); })
        ->group("Resources");
  }

  void AddScanOptions(CLI::App& app) {
    AddColumnsOption(app);
    AddFilterOptions(app);
    app.add_option("-s,--sort", arguments_.scan.order_by, "Such as \"ts DESC, id\"")
        ->type_name("KEYS");
    AddOption(app, "-n,--limit", "N", "The most rows", [this](const std::string& text) {
      arguments_.scan.limit = ParseCount(text, "--limit");
    });
    AddOption(app, "--offset", "N", "Leave out the first rows", [this](const std::string& text) {
      arguments_.scan.offset = ParseCount(text, "--offset");
    });
    AddResourceOptions(app);
  }

  void AddSampleOptions(CLI::App& app) {
    CLI::Option* const sample =
        AddOption(
            app, "--sample", "N", "So many of the rows, drawn uniformly",
            [this](const std::string& text) { arguments_.sample = ParseCount(text, "--sample"); })
            ->excludes("--sort");
    AddOption(app, "--seed", "N", "Draw the same sample again", [this](const std::string& text) {
      arguments_.seed = ParseCount(text, "--seed");
    })->needs(sample);
  }

  void AddOutputOptions(CLI::App& app) {
    app.add_option(
           "-o,--output", arguments_.output_path,
           "A file here or in S3, whose extension gives its format, or - for standard output")
        ->type_name("FILE")
        ->group("Output");
    OneOf({"table", "record", "csv", "tsv", "json", "jsonl", "markdown", "arrow", "parquet", "orc"},
          app.add_option("-f,--format", arguments_.output.format,
                         "Default: table on a terminal, else csv"))
        ->group("Output");
    app.add_flag_callback(
           "--no-output-header", [this] { arguments_.output.header = false; },
           "In CSV and TSV, leave out the line of names")
        ->group("Output");
    AddOption(app, "--partition-by", "A,B",
              "Make -o a folder, with a folder for each of their values",
              [this](const std::string& list) { AddItems(list, arguments_.output.partition_by); })
        ->take_all()
        ->needs("--output")
        ->group("Output");
    app.add_option("--compression", arguments_.binary.compression,
                   "Such as gzip or none (default: by the name; zstd in Parquet and ORC)")
        ->type_name("CODEC")
        ->needs("--output")
        ->group("Output");
    OneOf({"lookup"}, app.add_option("--layout", arguments_.binary.layout,
                                     "Parquet in small pages, for look-ups"))
        ->group("Output");
    AddOption(app, "--bloom", "A,B", "Columns that get a bloom filter in Parquet",
              [this](const std::string& list) { AddItems(list, arguments_.binary.bloom); })
        ->take_all()
        ->group("Output");
    app.add_flag("--spreadsheet-safe", arguments_.output.spreadsheet_safe,
                 "In CSV, put ' before text that starts like a formula")
        ->group("Output");
  }

  CLI::App app_{"Returns the few rows you want from large data files.", "lakesift"};
  Arguments arguments_;
  std::string shell_;
  CacheOptions cache_{.size = 0};  // One query has no use for memory.
};

}  // namespace

std::vector<std::string> FlagsMentionedIn(std::string_view message) {
  std::vector<std::string> names = {"on_corrupt", "memory_limit", "spreadsheet_safe",
                                    "partition_by"};
  for (const NamedOption& option : NamedOptions()) names.emplace_back(option.name);
  // Later lines quote the user's own text, and a list of choices names their columns.
  std::string line(message.substr(0, message.find('\n')));
  if (const size_t list = line.find("the choices are"); list != std::string::npos)
    line.erase(list, line.find(';', list) - list);
  std::vector<std::string> flags;
  for (const std::string& name : names) {
    if (name.find('_') != std::string::npos && line.find(" " + name) != std::string::npos)
      flags.push_back("--" + Hyphenated(name));
  }
  return flags;
}

std::variant<Arguments, int> ParseArguments(std::vector<std::string> words) {
  return Parser().Parse(std::move(words));
}

}  // namespace lakesift::cli
