#include "fuzz/targets.h"

#include <sys/mman.h>
#include <zstd.h>

#include <cstdio>
#include <cstdlib>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "codec/lzo.h"
#include "codec/snappy.h"
#include "codec/zstd/frame.h"
#include "column/bitmap.h"
#include "column/variant_encoding.h"
#include "fuzz/cache_directory.h"
#include "fuzz/memory_files.h"
#include "io/output_file.h"
#include "lakesift/lakesift.h"
#include "table/deletes/deletion_vector.h"
#include "table/deletes/roaring.h"

namespace lakesift::fuzz {
namespace {

constexpr uint64_t kMemoryLimit = uint64_t{64} << 20;
constexpr uint64_t kMostRows = 1000;

bool Succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    // Our own stop refuses nothing, and on a busy machine it can come during any run.
    return error.kind() == ErrorKind::kCancelled;
  }
}

// A few bytes can rightly stand for billions of rows, so a run is stopped at its first report.
bool Stop(const Progress& /*progress*/) { return false; }

// Printing follows every offset and code, so a sanitizer sees one that is out of bounds.
void Consume(const Scan& scan) {
  scan.Print(TextFormat::kJsonLines, [](std::string_view) {});
}

ScanOptions Bounded(ScanOptions options) {
  options.limit = options.limit.value_or(kMostRows);
  options.threads = 1;
  options.memory_limit = kMemoryLimit;
  options.on_progress = Stop;
  return options;
}

// A full read, and one of the queries that use indexes and skip within pages.
bool Query(const Table& table, size_t choice) {
  const std::vector<Field>& fields = table.schema().fields;
  const Field field = fields.empty() ? Field() : fields[choice / 4 % fields.size()];
  const std::string name = "\"" + field.name + "\"";
  const char* const value = field.type.id == TypeId::kString ? "'a'" : "1";
  const ScanOptions queries[] = {
      {.where = name + " = " + value},
      {.where = name + " > " + value + " OR " + name + " IS NULL", .on_corrupt = OnCorrupt::Skip()},
      {.where = "_row IN (1, 9, 17)", .strings = StringLayout::kView},
      {.order_by = name + " DESC", .limit = 3}};
  Succeeds([&] { Consume(table.Scan(Bounded(queries[choice % 4]))); });
  return Succeeds([&] { Consume(table.Scan(Bounded({}))); });
}

// A local file that needs no disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : descriptor_(memfd_create("input", MFD_CLOEXEC)) {
    if (WriteAll(descriptor_.get(), content) != 0) std::abort();
  }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_.get()); }

 private:
  Descriptor descriptor_;
};

bool ReadFile(const char* format, std::string_view input) {
  const MemoryFile file(input);
  const size_t choice = std::hash<std::string_view>()(input);
  if (choice % 7 == 0) Succeeds([&] { Inspect(file.path(), {.format = format}); });
  bool is_read = false;
  Succeeds([&] { is_read = Query(Table::Open(file.path(), {.format = format}), choice); });
  return is_read;
}

bool ReadTable(std::string_view input) {
  const OpenOptions options{.storage = {std::make_shared<MemoryFiles>(input)}};
  const size_t choice = std::hash<std::string_view>()(input);
  if (choice % 7 == 0) Succeeds([&] { Inspect("/data", options); });
  bool is_read = false;
  Succeeds([&] { is_read = Query(Table::Open("/data", options), choice); });
  return is_read;
}

bool ReadSplit(std::string_view input) {
  const auto files = std::make_shared<MemoryFiles>(input);
  return Succeeds([&] {
    const Split split = Split::FromJson(Split::FromJson(files->preface()).ToJson());
    Consume(split.Read({.on_progress = Stop, .storage = StorageOptions{files}}));
  });
}

const Table& TableOfEveryKind() {
  static const MemoryFile file(
      R"({"i": 1, "f": 0.5, "d": 1.25, "s": "aé", "b": true, "day": "2024-02-29", "l": [1, null], )"
      R"("t": "2024-02-29 12:00:00", "time": "12:00:00", "geo": {"x": -7, "name": "b"}})"
      "\n{}\n");
  static const Table table = [] {
    OpenOptions options{.format = "json"};
    for (const Field& field :
         ParseSchema("d DECIMAL(9, 2), day DATE, t TIMESTAMP, time TIME").fields)
      options.types[field.name] = field.type;
    return Table::Open(file.path(), options);
  }();
  return table;
}

// What precedes the first semicolon, and what follows it.
std::pair<std::string, std::string> Halves(std::string_view input) {
  const size_t end = std::min(input.find(';'), input.size());
  return {std::string(input.substr(0, end)),
          std::string(input.substr(std::min(end + 1, input.size())))};
}

// A filter and an order.
bool RunFilter(std::string_view input) {
  return Succeeds([&] {
    const auto [where, order] = Halves(input);
    const Scan scan = TableOfEveryKind().Scan(Bounded({.where = where, .order_by = order}));
    scan.Explain();
    Consume(scan);
  });
}

// A computed column, and an aggregate for its groups.
bool RunExpression(std::string_view input) {
  return Succeeds([&] {
    const auto [column, aggregate] = Halves(input);
    Consume(TableOfEveryKind().Scan(Bounded({.columns = {column}})));
    Consume(TableOfEveryKind().Scan(Bounded({})).Summarize({{aggregate}, {column}}));
  });
}

// Both sides are exactly sized, so that a sanitizer sees any access beyond them.
template <auto Decompress>
bool RunCodec(std::string_view input) {
  const std::vector<uint8_t> bytes(input.begin(), input.end());
  bool is_read = false;
  for (const size_t room : {input.size(), size_t{70'000}}) {
    std::vector<uint8_t> output(room);
    const std::optional<size_t> size = Decompress(bytes, output);
    if (size > room) std::abort();
    is_read = size.has_value();
  }
  return is_read;
}

std::optional<size_t> Snappy(std::span<const uint8_t> input, std::span<uint8_t> output) {
  SnappyDecompress(input, output, input.size());
  return SnappyDecompress(input, output, SIZE_MAX);
}

// What our decoder takes, libzstd must read alike, unless it is stricter.
std::optional<size_t> Zstd(std::span<const uint8_t> input, std::span<uint8_t> output) {
  std::vector<uint8_t> start(output.size());
  const std::optional<size_t> start_size = zstd::DecompressFrame(input, start, input.size() / 2);
  const std::optional<size_t> size = zstd::DecompressFrame(input, output, SIZE_MAX);
  if (!size) return size;
  if (!start_size || AsText(start).substr(0, *start_size) != AsText(output).substr(0, *start_size))
    std::abort();
  std::vector<uint8_t> theirs(output.size());
  const size_t their_size =
      ZSTD_decompress(theirs.data(), theirs.size(), input.data(), input.size());
  if (ZSTD_isError(their_size) == 0 &&
      AsText(theirs).substr(0, their_size) != AsText(output).substr(0, *size))
    std::abort();
  return size;
}

bool ReadRoaring(std::string_view input) {
  const std::vector<uint8_t> bytes(input.begin(), input.end());
  return Succeeds([&] {
    ByteReader in(bytes, "the bitmap");
    Bitmap bits;
    AppendRoaring(in, 0, 1 << 22, bits);
  });
}

// A Puffin file or one of Delta's, with one vector. Its payload is also
// parsed by itself, since few mutations keep the checksum right.
bool ReadDeletions(std::string_view input) {
  constexpr uint64_t kRows = 1 << 22;
  const uint64_t offset = input.starts_with('P') ? 4 : 1;
  const std::string_view payload = input.substr(std::min<size_t>(offset + 4, input.size()));
  const std::vector<uint8_t> bytes(payload.begin(), payload.end());
  const MemoryFile file(input);
  Counters counters;
  Succeeds([&] {
    ReadDeletionVector(*OpenLocalFile(file.path()), {offset, input.size()}, kRows, counters);
  });
  return Succeeds([&] { ParseDeletionVector(bytes, kRows); });
}

// The size of the metadata in a byte, the metadata, and the value.
bool ReadVariant(std::string_view input) {
  if (input.empty()) return false;
  const std::string_view head = input.substr(1, static_cast<uint8_t>(input[0]));
  const std::vector<uint8_t> metadata(head.begin(), head.end());
  const std::vector<uint8_t> value(head.end(), input.end());
  return Succeeds([&] {
    const VariantKeys keys(AsText(metadata));
    const EncodedVariant variant(AsText(value), keys);
    std::string text;
    for (const VariantStep& step : VariantPath{"a", "missing", 1, -1}) {
      if (const std::optional<EncodedVariant> part = variant.Find(step)) part->AppendText(text);
    }
    variant.AppendJson(text);
  });
}

}  // namespace

Target TargetNamed(std::string_view name) {
  static constexpr std::pair<const char*, Target> kTargets[] = {
      {"arrow", [](std::string_view input) { return ReadFile("arrow", input); }},
      {"avro", [](std::string_view input) { return ReadFile("avro", input); }},
      {"cache", DamageCacheDirectory},
      {"csv", [](std::string_view input) { return ReadFile("csv", input); }},
      {"deletions", ReadDeletions},
      {"delta", ReadTable},
      {"expression", RunExpression},
      {"filter", RunFilter},
      {"iceberg", ReadTable},
      {"json", [](std::string_view input) { return ReadFile("json", input); }},
      {"lzo", RunCodec<LzoDecompress>},
      {"orc", [](std::string_view input) { return ReadFile("orc", input); }},
      {"paimon", ReadTable},
      {"parquet", [](std::string_view input) { return ReadFile("parquet", input); }},
      {"roaring", ReadRoaring},
      {"snappy", RunCodec<Snappy>},
      {"split", ReadSplit},
      {"variant", ReadVariant},
      {"zstd", RunCodec<Zstd>}};
  for (const auto& [own_name, target] : kTargets) {
    if (name == own_name) return target;
  }
  std::fputs("the target must be one of:\n", stderr);
  for (const auto& [own_name, target] : kTargets) std::fprintf(stderr, "  %s\n", own_name);
  std::_Exit(2);
}

}  // namespace lakesift::fuzz
