#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>

#include <unordered_map>

#include "table/table_file.h"

// What an open table remembers of its files, so that a second query need not read it again. It
// keeps what comes first and drops nothing: a table is read in cycles, where an eviction would take
// what is needed next. All of it is thread-safe.
namespace lakesift {

// For one table; and no more than an eighth of the memory limit of the run that adds to it.
inline constexpr uint64_t kMostKeptBytes = uint64_t{256} << 20;

// The page indexes and bloom filters of a remote file.
class KeptIndexes {
 public:
  explicit KeptIndexes(std::shared_ptr<std::atomic<uint64_t>> kept_bytes)
      : kept_bytes_(std::move(kept_bytes)) {}

  // As ReadCoalesced.
  std::vector<Bytes> Read(const InputFile& file, std::span<const ByteRange> ranges,
                          Counters& counters);

 private:
  std::shared_ptr<std::atomic<uint64_t>> kept_bytes_;
  std::map<std::pair<uint64_t, uint64_t>, Bytes> ranges_;
};

// What several files share, such as a set of deletes. Loading one again for each would be
// quadratic, so the latest ones are kept: as many as fit a quarter of the memory limit of the run
// that adds one, and at least one.
class KeptValues {
 public:
  struct Loaded {
    std::shared_ptr<const void> value;
    uint64_t bytes = 0;
  };

  // What `load` gives, or gave for the same `key`. Threads that ask together load once.
  std::shared_ptr<const void> Get(const void* key, const std::function<Loaded()>& load);

 private:
  // One that is no longer kept is still shared for as long as somebody holds it.
  std::unordered_map<const void*, std::weak_ptr<const void>> values_;
  std::deque<Loaded> kept_;
  uint64_t kept_bytes_ = 0;
};

class KeptFiles {
 public:
  // The kept file, or else what `open` gives. How a text reads depends on the table's schema, so
  // one is kept only if that `is_settled`. Errors name the file.
  TableFile Get(size_t number, bool is_remote, const std::function<TableFile()>& open,
                bool is_settled);

 private:
  std::shared_ptr<std::atomic<uint64_t>> kept_bytes_ = std::make_shared<std::atomic<uint64_t>>();
  std::unordered_map<size_t, TableFile> files_;
};

}  // namespace lakesift
