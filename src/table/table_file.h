#pragma once

#include "io/storage.h"
#include "read/open_file.h"
#include "table/file_view.h"
#include "table/part.h"

namespace lakesift {

class KeptIndexes;

// An opened part of a table. Cheap to copy.
struct TableFile : FileMetadata {
  // Reads the metadata of `input`, which `storage` has just opened at `location`. With `range`, the
  // file is only that. Errors leave the path to the caller.
  static TableFile Of(const Storage& storage, const std::string& location,
                      const std::shared_ptr<const InputFile>& input, const OpenOptions& options,
                      const Expected& expected, Counters& counters, const FileRange* range);

  const Schema& stored_schema() const { return reader ? reader->schema() : forward->schema(); }
  const Schema& schema() const { return view ? view->schema() : stored_schema(); }
  // Null unless it is CSV or JSON.
  const SniffedText* text() const { return forward ? forward->text() : nullptr; }
  // Its size as far as the metadata tells, deleted rows included.
  Statistics statistics() const;

  // Even a query that kept metadata answers must notice a change, where looking costs nothing.
  // Errors name the file.
  void CheckUnchanged() const;

  std::string path{};
  uint32_t number = 0;
  FileVersion version{};
  bool may_change_unseen = false;  // As InputFile's.
  bool is_download = false;        // It holds a copy of the whole file, and a descriptor for that.
  bool is_cached = false;          // So a query may never need its bytes.
  std::string local_path{};        // Empty unless it has one.
  std::shared_ptr<const FileView> view{};  // Null if it means what it stores.
  std::shared_ptr<KeptIndexes> indexes{};  // Null unless its table keeps them.
  bool was_kept = false;                   // It has been opened before.
};

// Throws unless the two are the same.
void CheckSameVersion(const FileVersion& pinned, const FileVersion& found);

}  // namespace lakesift
