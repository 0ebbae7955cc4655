#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "column/column.h"
#include "column/selection.h"
#include "expr/names.h"
#include "lakesift/open_options.h"

// The contract of a format without random access. Its text is cut into *blocks* of whole records,
// which are then converted, some columns at some rows at a time. Like the other readers, these do
// no I/O. They see UTF-8, decompressed.

namespace lakesift {

// Offsets in a block have 32 bits, and a text column of it must fit Arrow's.
inline constexpr size_t kMaxRecordBytes = size_t{1} << 30;

// What a field costs outside buffers, in the schemas and the tables of a reader.
inline constexpr uint64_t kBytesPerField = 768;
// That, for all of its fields.
uint64_t FootprintOf(const Schema& schema);

// Where a record starts.
struct Position {
  uint64_t byte = 0;  // In the decompressed file, in its own encoding.
  uint64_t row = 0;
  uint64_t line = 1;
};

// A guess that may be wrong, which whoever reads the file should hear of.
struct Doubt {
  std::string topic;
  std::string note;
  std::string column{};  // The only one that it concerns, if any.
};

// Where a column's type came from.
enum class TypeOrigin : uint8_t { kSample, kOtherFile, kDeclaration };

// All that was worked out about a file. With it, reading can start at any record.
struct TextLayout {
  TypeOrigin OriginOf(size_t column) const {
    return declared[column]     ? TypeOrigin::kDeclaration
           : follows_other_file ? TypeOrigin::kOtherFile
                                : TypeOrigin::kSample;
  }
  std::string format{};
  TextOptions options{};  // Those that the format uses are set.
  Schema schema{};        // The file's own names, with the plain types that values become.
  // By column. An inferred type is strict: it refuses "007" as a number, since that loses zeros.
  std::vector<bool> declared{};
  Position start{};

  std::string header{};             // CSV: a line that is skipped wherever it is repeated.
  uint32_t spare_fields = 0;        // CSV: empty fields that may follow the last column.
  bool takes_common_nulls = false;  // CSV: in columns that are not text.
  bool refuses_new_keys = false;    // JSON.
  std::string why_no_columns{};     // If the sample has records, and none that can be read.
  // A split does without these.
  std::vector<Doubt> doubts{};
  bool follows_other_file = false;
  std::set<std::string> absent_keys{};  // JSON: columns of the table that no record has.
};

// What the table already knows of a file's columns.
struct Expected {
  std::vector<Field> fields{};
  std::vector<bool> declared{};
  // What the table's first file proved, for a file that proves nothing itself.
  TextOptions precedent{};
  bool is_whole_schema = false;   // And not just the types of some columns.
  bool has_all_columns = false;   // The schema was made with a look at this file.
  bool keeps_null_types = false;  // Columns without a value stay null, where they would be text.
};

// The start of a file, without its byte-order mark.
struct Sample {
  Bytes text;
  uint64_t rows = 0;      // How many records to look at.
  bool is_whole = false;  // The file has no more.
  bool may_grow = false;  // A longer sample can be had for the asking.
};

struct RecordSpan {
  uint32_t begin = 0;
  uint32_t end = 0;           // Before its line break.
  uint32_t line = 0;          // The line breaks of the block that precede it.
  bool is_malformed = false;  // Already the cut showed that it is corrupt.
};

struct TextBlock {
  std::string_view TextOf(const RecordSpan& record) const {
    return text.text().substr(record.begin, record.end - record.begin);
  }

  Bytes text{};  // As far as it was cut; the next block starts where this ends.
  std::vector<RecordSpan> records{};
  MemoryCharge records_charge{};
  uint32_t lines = 0;
  Bitmap separators{};       // CSV: a bit for each byte, set at the delimiters between fields.
  bool has_escapes = false;  // CSV: whether a quoted field may differ from the bytes in its quotes.
};

// What follows the text that is to be cut.
enum class Ahead : uint8_t { kMoreText, kEndOfRange, kEndOfFile };

// Why a row of a block is corrupt.
struct Fault {
  uint64_t row = 0;
  std::string reason;
};

struct ConvertRequest {
  std::span<const FieldPath> paths;
  const Selection& rows;
  bool wants_whole_records = false;  // So one that holds more than the schema does is corrupt.
  // Unless it is null: where to note one key that the schema lacks, and that is not refused.
  std::optional<std::string>* new_key = nullptr;
};

struct ForwardFormat {
  std::string_view name;  // As OpenOptions::format spells it.
  std::span<const std::string_view> extensions;
  // Whether the first bytes of a text show that it is of this format.
  bool (*recognises)(std::string_view text);
  // Guesses the options that are not set, and the schema. `start.byte` counts bytes of the sample.
  // Nothing asks for a longer sample. A column whose text is ambiguous is marked unreadable.
  std::optional<TextLayout> (*sniff)(const Sample& sample, const TextOptions& options,
                                     const Expected& expected);
  // The whole records at the start of `text`, which begins with one. At an end it takes all.
  TextBlock (*cut)(const TextLayout& layout, const Bytes& text, Ahead ahead);
  // Where `cut` will probably stop in a text that ends in `tail`, so that what follows can be cut
  // meanwhile. A wrong guess costs only time. Nothing if there is no telling.
  std::optional<size_t> (*guess_cut)(const TextLayout& layout, std::string_view tail);

  // A column for each path. Corrupt rows hold anything, and get one or more faults, in any order.
  // Even with no paths, it finds the rows whose structure is wrong.
  std::vector<Column> (*convert)(const TextLayout& layout, const TextBlock& block,
                                 const ConvertRequest& request, std::vector<Fault>& faults);
};

// Marks the bytes of `text`, which must be padded, that equal `c`; none if that is '\0'.
Bitmap MarkCharacter(const Bytes& text, char c);

// Cuts `text` at its `breaks`, except for those that `quoted` marks, unless that is null. Carriage
// returns before a break are dropped.
TextBlock CutLines(const Bytes& text, const Bitmap& breaks, const Bitmap* quoted, Ahead ahead);

// Where the last line of `text` starts, if it has a line break.
std::optional<size_t> StartOfLastLine(std::string_view text, char newline);

// '\r' if more lines end in that alone than in '\n'.
char GuessNewline(std::string_view text);

// Why `value` makes its record corrupt, and what to do about it.
std::string MisfitReason(std::string_view column, std::string_view value, const DataType& type,
                         TypeOrigin origin);

}  // namespace lakesift
