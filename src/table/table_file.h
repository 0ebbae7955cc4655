#pragma once

#include "format/reader.h"
#include "table/file_list.h"

namespace lakesift {

// A file whose metadata has been read. It holds no descriptor.
struct TableFile {
  // Opens file `number` of `list`. Errors name it.
  static TableFile Open(const FileList& list, size_t number, const OpenOptions& options,
                        const Expected& expected, Counters& counters);

  const Schema& schema() const { return reader ? reader->schema() : forward->schema(); }
  // Null unless it is CSV or JSON.
  const TextFile* text() const { return dynamic_cast<const TextFile*>(forward.get()); }
  // Its size as far as the metadata tells.
  Statistics statistics() const;

  uint32_t number = 0;
  std::string path;
  FileVersion version{};
  // Throws if the file is no longer this version.
  TextFile::Connect connect{};
  // One of these is set.
  std::shared_ptr<const FileReader> reader{};
  std::shared_ptr<const ForwardFile> forward{};
};

// Throws unless the two are the same.
void CheckSameVersion(const FileVersion& pinned, const FileVersion& found);

}  // namespace lakesift
