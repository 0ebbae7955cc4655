#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/input_file.h"
#include "lakesift/error.h"
#include "lakesift/storage.h"

namespace lakesift {

// A file; or, with a "/" at the end of its path, a folder.
struct Entry {
  bool is_folder() const { return path.ends_with('/'); }
  bool operator<(const Entry& other) const { return path < other.path; }

  std::string path;
  // These two where the listing tells.
  std::optional<uint64_t> size{};
  std::optional<int64_t> modified_millis{};
};

using EnoughEntries = std::function<bool(const std::vector<Entry>&)>;

// The server knows who asks, and refuses. It may still allow another kind of request.
class Forbidden : public Error {
 public:
  explicit Forbidden(const std::string& message) : Error(ErrorKind::kIo, message) {}
};

// Storage with folders where every question takes a round trip. Folders are named with a "/" at the
// end, and one that does not exist is empty. Errors leave the path to the caller. Thread-safe.
class RemoteStore {
 public:
  virtual ~RemoteStore() = default;

  virtual std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) = 0;
  // What is directly in a folder, in any order.
  virtual std::vector<Entry> Children(const std::string& /*folder*/) { return {}; }
  // The same, but it may leave out the names up to `after`, and may stop once `is_enough` holds
  // for what it has.
  virtual std::vector<Entry> SomeChildren(const std::string& folder, const std::string& /*after*/,
                                          const EnoughEntries& /*is_enough*/) {
    return Children(folder);
  }
  // The files at any depth whose paths start with `prefix`, and perhaps others of its folder.
  virtual std::vector<Entry> Descendants(const std::string& /*prefix*/) { return {}; }

  virtual bool is_writable() const { return false; }
  // Puts a local file at `path`, whole or not at all. It calls `check`, which may throw, as it
  // goes.
  virtual void Upload(const std::string& /*path*/, const std::string& /*local_path*/,
                      const std::function<void()>& /*check*/) {
    throw Error(ErrorKind::kUnsupported, "only local paths and s3:// can be written to");
  }
  // Of what Upload has put there.
  virtual void Remove(const std::string& /*path*/) {}
};

struct CacheTiers;

// s3/s3_store.cc. Here and below, `cache` may be null.
std::unique_ptr<RemoteStore> MakeS3Store(const StorageOptions& options,
                                         const std::shared_ptr<CacheTiers>& cache);
// These three are in cloud/.
std::unique_ptr<RemoteStore> MakeGcsStore(const StorageOptions& options,
                                          const std::shared_ptr<CacheTiers>& cache);
std::unique_ptr<RemoteStore> MakeAzureStore(const StorageOptions& options,
                                            const std::shared_ptr<CacheTiers>& cache);
std::unique_ptr<RemoteStore> MakeHubStore(const StorageOptions& options,
                                          const std::shared_ptr<CacheTiers>& cache);
// http/web_store.cc
std::unique_ptr<RemoteStore> MakeWebStore(const StorageOptions& options,
                                          const std::shared_ptr<CacheTiers>& cache);
// user_store.cc: over `options.file_system`.
std::unique_ptr<RemoteStore> MakeUserStore(const StorageOptions& options);

}  // namespace lakesift
