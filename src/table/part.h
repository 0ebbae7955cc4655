#pragma once

#include <optional>
#include <string>
#include <vector>

#include "column/text/json_tree.h"
#include "lakesift/metrics.h"
#include "read/forward/forward_file.h"

// What a table is made of, as plain data.
namespace lakesift {

// A folder named key=value.
struct KeyValue {
  bool operator==(const KeyValue&) const = default;

  std::string key;
  std::optional<std::string> value;  // Nothing for null.
};
using Partition = std::vector<KeyValue>;

// A file, or whatever else is read as one: a pipe, a stream, or files that are merged. Its position
// in the listing is the "file" of a row id.
struct Part {
  // What opens it.
  const std::string& location() const { return secret_location.empty() ? path : secret_location; }

  std::string path;               // As it is shown, without any secret.
  std::string secret_location{};  // Such as a signed URL.
  Partition partition{};
  Statistics size{};  // As far as the listing tells, without deleted rows.
  uint64_t file_count = 1;
  bool is_remote = false;
  bool hides_rows = false;   // Some of its physical rows may have been deleted.
  bool is_unlisted = false;  // In an outline: it stands for parts that have not been looked for.
};

// The piece of a file that a split covers.
struct FileRange {
  uint32_t number = 0;            // In the table that it was cut from.
  std::string location{};         // Its path, whatever the working folder.
  std::string secret_location{};  // This is never stored.
  FileVersion version{};
  std::optional<uint64_t> fingerprint{};
  FileCut cut{};
};

struct Listing {
  std::vector<Part> parts{};                // In source order.
  std::vector<std::string> files{};         // Those of all parts.
  std::vector<std::string> other_inputs{};  // That output must spare too. Folders end in "/".
  std::vector<std::string> warnings{};

  // A table format's own columns. Without them, the files and the keys give the schema.
  std::optional<Schema> schema{};
  std::vector<Field> keys{};

  std::optional<FileRange> range{};  // Of a split's only part.
  bool is_outline = false;           // It may lack parts, until it is expanded.
  // Of an outline that has pinned a version, and so gives the same whenever it is expanded.
  bool can_wait = false;
  Metrics skipped{};  // The folders and files that expanding has left out.
  // If a row may come from several files, and so has no identity: what to call the table.
  std::optional<std::string> merged_as{};
  bool has_positions = true;  // Else its rows come in no fixed order, as a database's do.
  bool is_remote = false;     // Whether any part is.
  bool is_repeatable = true;
  bool needs_consumer = false;  // Its blocks must be fetched on the consumer's thread.
};

// An entry of a table's history.
struct Commit {
  int64_t snapshot = 0;
  int64_t millis = 0;
  std::optional<std::string> operation{};
};

// A part as a split holds it.
struct StoredPart {
  std::string path;
  Partition partition{};
  std::vector<std::string> keys{};  // Of the whole table.
  FileRange range{};

  // What else its kind of table needs, under that name. Plain files have neither.
  std::string kind{};
  std::shared_ptr<const JsonTree> details{};
  uint64_t split_version = 1;        // The first that knows its kind.
  std::shared_ptr<Source> source{};  // A user's. This is never stored.
};

}  // namespace lakesift
