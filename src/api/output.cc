// A scan's rows as text, as files and as folders.

#include <filesystem>
#include <fstream>

#include "api/scan_state.h"
#include "base/text.h"
#include "codec/compress.h"
#include "column/type_traits.h"
#include "io/output_folder.h"
#include "sink/hive/partitions.h"

namespace lakesift {
namespace {

struct FileFormat {
  std::string_view name;
  std::string_view extension;
  std::optional<TextFormat> text{};
};

// The first of a name has the extension that is written.
constexpr FileFormat kFormats[] = {{"csv", ".csv", TextFormat::kCsv},
                                   {"tsv", ".tsv", TextFormat::kTsv},
                                   {"json", ".json", TextFormat::kJson},
                                   {"jsonl", ".jsonl", TextFormat::kJsonLines},
                                   {"jsonl", ".ndjson", TextFormat::kJsonLines},
                                   {"markdown", ".md", TextFormat::kMarkdown},
                                   {"table", "", TextFormat::kTable},
                                   {"record", "", TextFormat::kRecord},
                                   {"parquet", ".parquet"},
                                   {"orc", ".orc"},
                                   {"arrow", ".arrow"},
                                   {"arrow", ".feather"}};

const FileFormat* FormatEnding(std::string_view path) {
  const std::string name = AsciiLowered(WithoutCompressionSuffix(path));
  const auto* const found = std::ranges::find_if(kFormats, [&](const FileFormat& format) {
    return !format.extension.empty() && name.ends_with(format.extension);
  });
  return found == std::end(kFormats) ? nullptr : found;
}

const FileFormat& FormatFor(const std::string& path, const SaveOptions& options) {
  const std::string name = options.format.empty() ? "parquet" : AsciiLowered(options.format);
  const auto* const named = std::ranges::find(kFormats, name, &FileFormat::name);
  if (named == std::end(kFormats)) {
    Fail(ErrorKind::kInvalidArgument,
         "the format must be parquet, orc, arrow, csv, tsv, json, jsonl or markdown, not '{}'",
         name);
  }
  const FileFormat* const by_name = FormatEnding(path);
  if (!options.format.empty() || (by_name == nullptr && !options.partition_by.empty()))
    return *named;
  if (by_name == nullptr || (!by_name->text && WithoutCompressionSuffix(path) != path)) {
    Fail(ErrorKind::kInvalidArgument,
         "{}: the name must end in .parquet, .orc, .arrow, .csv, .tsv, .json, .jsonl or .md, or "
         "-f must give the format (in Python, format)",
         path);
  }
  return *by_name;
}

// ".gz", ".zst" or nothing.
std::string CompressionSuffix(const std::string& path, const std::string& compression) {
  if (compression.empty()) return path.substr(WithoutCompressionSuffix(path).size());
  if (compression != "gzip" && compression != "zstd" && compression != "none") {
    Fail(ErrorKind::kInvalidArgument, "the compression of text is gzip, zstd or none, not '{}'",
         compression);
  }
  return compression == "gzip" ? ".gz" : compression == "zstd" ? ".zst" : "";
}

struct TextStyle {
  TextFormat format;
  size_t width = 0;
  bool header = true;
  bool spreadsheet_safe = false;
};

std::unique_ptr<Sink> MakeSink(TextStyle style, const Schema& schema, const TextOutput& output) {
  switch (style.format) {
    case TextFormat::kTable: return TableSink(schema, style.width, output);
    case TextFormat::kRecord: return RecordSink(schema, output);
    case TextFormat::kMarkdown: return MarkdownSink(schema, output);
    case TextFormat::kJson: return JsonArraySink(schema, output);
    case TextFormat::kJsonLines: return JsonLinesSink(schema, output);
    default:
      return CsvSink(schema, style.spreadsheet_safe || style.format == TextFormat::kSpreadsheetCsv,
                     output, style.format == TextFormat::kTsv ? '\t' : ',', style.header);
  }
}

// Starts a run whose columns have plain types.
using StartPlain = std::function<std::shared_ptr<Execution>()>;

void PrintRun(Execution& execution, const Schema& schema, TextStyle style,
              const TextOutput& output) {
  const std::unique_ptr<Sink> sink = MakeSink(style, schema, output);
  execution.Consume([&](BatchSource& batches, Run& run) { Drain(batches, run, *sink); });
}

std::vector<std::string> InputPathsOf(const ScanPlan& plan) {
  const Listing& listing = plan.table->listing();
  std::vector<std::string> inputs = listing.other_inputs;
  // A Source's name is no path.
  if (plan.table->source().delegate() == nullptr)
    inputs.insert(inputs.end(), listing.files.begin(), listing.files.end());
  return inputs;
}

// Fills a local file or folder. All that can be wrong with the options shows when it is made.
class Writer {
 public:
  Writer(const Scan& scan, std::string path, const SaveOptions& options, StartPlain start)
      : scan_(scan),
        path_(std::move(path)),
        options_(options),
        start_(std::move(start)),
        format_(FormatFor(path_, options)),
        suffix_(format_.text ? CompressionSuffix(path_, options.compression) : ""),
        compress_(CompressorFor(std::string(WithoutCompressionSuffix(path_)) + suffix_)) {
    if (!format_.text && !options.write_binary) {
      Fail(ErrorKind::kInvalidArgument,
           "writing {} needs the lakesift command of the Python package; this one writes csv, tsv, "
           "json, jsonl and markdown",
           format_.name);
    }
    const bool is_delimited = format_.name == "csv" || format_.name == "tsv";
    if (options.spreadsheet_safe && !is_delimited)
      Fail(ErrorKind::kInvalidArgument, "{}: spreadsheet_safe is for .csv and .tsv files", path_);
    if (!options.header && !is_delimited)
      Fail(ErrorKind::kInvalidArgument, "{}: only .csv and .tsv files can do without a header",
           path_);
    if (options.partition_by.empty()) return;
    if (format_.extension.empty())
      Fail(ErrorKind::kInvalidArgument, "partitions cannot have the format {}", format_.name);
    keys_ = Partitions::KeysNamed(scan.schema(), options.partition_by);
  }

  void FillFile(const std::string& file) const {
    if (!format_.text)
      return options_.write_binary(scan_.Run(), std::string(format_.name), file, path_);
    WriteText(file, path_, [&](const TextSink& sink) {
      PrintRun(*start_(), scan_.schema(), style(), TextOutput(sink, compress_));
    });
  }

  void FillFolder(const std::string& folder) const {
    Schema schema = Partitions::WithoutKeys(scan_.schema(), keys_);
    for (Field& field : schema.fields)
      field.type = format_.text ? PlainType(field.type) : field.type;
    const auto files = std::make_shared<const Schema>(std::move(schema));
    const std::string name = fmt::format("{}{}{}", kPartStem, format_.extension.substr(1), suffix_);
    // These outlive the run's tasks.
    std::shared_ptr<Partitions> partitions;
    std::optional<TextOutput> output;
    std::unique_ptr<Sink> sink;
    start_()->Consume([&](BatchSource& batches, Run& run) {
      partitions = std::make_shared<Partitions>(batches, run, scan_.schema(), keys_, *files);
      while (const std::optional<std::string> partition = partitions->NextFolder()) {
        const std::string file = AsFolder(folder) + *partition + name;
        const std::string shown = AsFolder(path_) + *partition + name;
        if (!std::filesystem::create_directories(AsFolder(folder) + *partition))
          Fail(ErrorKind::kInvalidArgument, "{}: two values of the keys give this name", shown);
        std::ofstream{file}.close();
        if (!format_.text) {
          options_.write_binary({files, partitions}, std::string(format_.name), file, shown);
          continue;
        }
        WriteText(file, shown, [&](const TextSink& write) {
          sink = MakeSink(style(), *files, output.emplace(write, compress_));
          Drain(*partitions, run, *sink);
        });
      }
    });
  }

 private:
  TextStyle style() const {
    return {format_.text.value_or(TextFormat::kCsv), 0, options_.header, options_.spreadsheet_safe};
  }

  const Scan& scan_;
  const std::string path_;
  const SaveOptions& options_;
  const StartPlain start_;
  const FileFormat& format_;
  const std::string suffix_;
  const Compressor compress_;
  std::vector<size_t> keys_;
};

}  // namespace

std::optional<TextFormat> TextFormatOf(std::string_view path) {
  const FileFormat* const format = FormatEnding(path);
  return format != nullptr ? format->text : std::nullopt;
}

void Scan::Print(TextFormat format, const std::function<void(std::string_view)>& sink, size_t width,
                 bool header) const {
  PrintRun(*state_->StartPlain(), schema(), {format, width, header}, TextOutput(sink));
}

void Scan::Write(const std::string& path, std::optional<TextFormat> format) const {
  if (!format) format = TextFormatOf(path);
  if (!format) {
    Fail(
        ErrorKind::kInvalidArgument,
        "{}: the name must end in .csv, .tsv, .json, .jsonl or .md; the Python package also writes "
        ".parquet, .orc and .arrow",
        path);
  }
  const bool is_safe = format == TextFormat::kSpreadsheetCsv;
  const auto* const named =
      std::ranges::find(kFormats, is_safe ? TextFormat::kCsv : format, &FileFormat::text);
  Save(path, {.format = std::string(named->name), .spreadsheet_safe = is_safe});
}

void Scan::Save(const std::string& path, const SaveOptions& options) const {
  const ScanPlan& plan = *state_->plan;
  OpenOptions open{.storage = options.storage.value_or(plan.table->options().storage)};
  open.storage.file_system = nullptr;
  Storage storage(open);
  const bool is_remote = storage.IsRemote(path);
  const size_t scheme = path.find("://");
  if (is_remote ? !storage.StoreOf(path).is_writable()
                : scheme != std::string::npos && scheme < path.find('/')) {
    Fail(ErrorKind::kUnsupported, "{}: only local paths and s3:// can be written to",
         storage.Shown(path));
  }
  const Writer writer(*this, storage.Shown(path), options, [&] { return state_->StartPlain(); });
  const auto check = [&] {
    if (plan.options.on_progress && !plan.options.on_progress({1, metrics()}))
      Fail(ErrorKind::kCancelled, "the upload was cancelled");
  };
  if (options.partition_by.empty()) {
    const FillTarget fill = std::bind_front(&Writer::FillFile, &writer);
    return is_remote ? UploadFile(storage, path, InputPathsOf(plan), fill, check)
                     : ReplaceFile(path, InputPathsOf(plan), fill);
  }
  const FillTarget fill = std::bind_front(&Writer::FillFolder, &writer);
  is_remote ? UploadFolder(storage, path, fill, check)
            : ReplaceFolder(path, InputPathsOf(plan), fill);
}

void Scan::WriteWith(const std::string& path,
                     const std::function<void(const std::string&)>& write) const {
  ReplaceFile(path, InputPathsOf(*state_->plan), write);
}

}  // namespace lakesift
