#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/cache.h"
#include "lakesift/storage.h"
#include "lakesift/types.h"
#include "lakesift/value.h"

namespace lakesift {

enum class TextEncoding : uint8_t { kUtf8, kUtf16Le, kUtf16Be, kWindows1252 };

// Of dates such as 01/02/03. One that starts with a year of four digits needs none.
enum class DateOrder : uint8_t { kDayMonthYear, kMonthDayYear, kYearMonthDay };

enum class JsonRecords : uint8_t {
  kLines,   // One object a line.
  kArray,   // The objects of one array.
  kValues,  // One object after another, each on any number of lines.
};

// How a CSV or JSON file is written. What is not set is guessed from the start of each file.
struct TextOptions {
  std::optional<TextEncoding> encoding{};
  std::optional<char> newline{};          // '\n', which takes CRLF too, or '\r'.
  std::optional<uint64_t> sample_rows{};  // The records that guesses rest on.
  std::optional<JsonRecords> records{};

  // The rest is for CSV. A character of '\0' stands for none.
  std::optional<char> delimiter{};
  std::optional<char> quote{};
  // Before a quote inside quotes, which may also be doubled. Without quotes, before a delimiter, a
  // line break or itself, as MySQL and PostgreSQL write them.
  std::optional<char> escape{};
  std::optional<uint64_t> skip_rows{};  // Lines above the table.
  std::optional<bool> header{};
  std::optional<bool> trim{};  // Whether spaces around text are dropped.
  std::optional<bool> skip_empty_rows{};
  std::optional<char> decimal{};
  std::optional<std::string> thousands{};
  std::optional<DateOrder> date_order{};
  // Besides the empty field. Text in quotes is none of these, except for "" if that is listed.
  std::optional<std::vector<std::string>> null_values{};
  std::optional<bool> pad_rows{};        // Whether a short row ends in nulls, and is not corrupt.
  std::optional<std::string> comment{};  // Lines that start with this are skipped.

  // For CSV and JSON, in place of `encoding`: any name that iconv knows, such as "GBK".
  std::optional<std::string> iconv_encoding{};
};

// What makes a column of one file the same as a column of another.
enum class MatchBy : uint8_t { kName, kFieldId };

// What to read of an Iceberg, Delta or Paimon table. By default it is the latest snapshot of the
// main branch.
struct PaimonOptions {
  // At most one of these three.
  std::optional<uint64_t> snapshot{};  // Delta's version. A negative id of Iceberg's is cast.
  std::optional<std::string> tag{};
  std::optional<Timestamp> as_of{};  // The last snapshot at or before this.
  std::optional<std::string> branch{};
  // In place of a Paimon table's own options of the same names. An empty value removes one.
  std::map<std::string, std::string> options{};
  // What Paimon and Spark take from their process's zone: Paimon's casts of timestamps and old ORC
  // files, and Delta's partitions by timestamp. Default: UTC.
  std::optional<std::string> time_zone{};
};

using VersionOptions = PaimonOptions;

struct OpenOptions {
  // The member `paimon`, which serves every table format.
  VersionOptions& version() { return paimon; }
  const VersionOptions& version() const { return paimon; }

  // Such as "parquet" or "csv". By default it is told from each file's content, then its name.
  std::string format{};
  // The table's columns, in place of those that its files have. Values are cast to fit.
  std::optional<Schema> schema{};
  // The same for the types of some columns, by name.
  std::map<std::string, DataType> types{};
  // Whether the schema is that of all files together, and not the first one's.
  bool union_by_name = false;
  // Whether folders named key=value give columns. By default those beneath the source do; with
  // true, those of the whole path.
  std::optional<bool> hive_partitioning{};
  // The unit of Parquet's INT96 timestamps, and of ORC's. Nanoseconds reach from 1677 to 2262.
  TimeUnit int96_unit = TimeUnit::kNano;
  // Whether to check the CRC of each page that is decoded and has one.
  bool verify_checksums = false;
  TextOptions text{};
  StorageOptions storage{};
  PaimonOptions paimon{};
  // Whether days before 1582 in ORC and Parquet files are taken from the Julian calendar where the
  // file says so.
  bool julian_dates = true;
  // By default, names and field ids that disagree are an error.
  std::optional<MatchBy> match_by{};
  // Without one, no data is kept from one scan to the next.
  std::optional<Cache> cache{};
  // The URL of an Iceberg REST catalog. The source is then a table's name, such as "db.events".
  std::optional<std::string> catalog{};
  // Such as "warehouse", "token" and "credential".
  std::map<std::string, std::string> catalog_options{};
  // Of a PostgreSQL URL or a SQLite file, one of the two: a table or a view, as "name" or
  // "schema.name"; or a SELECT in the database's own dialect.
  std::optional<std::string> table{};
  std::optional<std::string> query{};
};

// A member of OpenOptions or of its TextOptions as text, for command lines and configuration.
struct NamedOption {
  std::string_view name;
  std::string_view values;  // Such as "true|false".
  std::string_view help;
  // Throws an Error for a value that the option does not take.
  void (*set)(OpenOptions& options, std::string_view value);
  // Nothing when it is not set.
  std::optional<std::string> (*get)(const OpenOptions& options);
};

// All but `schema`, `types`, `storage`, `julian_dates`, `cache` and `catalog_options`. Setting
// "options" adds one, as NAME=VALUE.
std::span<const NamedOption> NamedOptions();

// Throws an Error for an unknown name or a bad value.
void SetOption(OpenOptions& options, std::string_view name, std::string_view value);

// Columns as SQL declares them: "id BIGINT, name VARCHAR". Throws an Error with a caret.
Schema ParseSchema(std::string_view text);

}  // namespace lakesift
