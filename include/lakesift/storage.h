#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/types.h"

namespace lakesift {

struct FileInfo {
  std::string name{};  // In its folder. Only a listing needs to give it.
  bool is_folder = false;
  uint64_t size = 0;
  std::string version{};  // Changes whenever the content does, as a time or an ETag would.
};

// Storage of your own. Paths are as the sources spell them, with "/" between their parts. It is
// called from many threads at once, which may wait. Report a failure by throwing an Error.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Nothing if there is no such file or folder. It is asked again after reads, to notice a change.
  virtual std::optional<FileInfo> Stat(const std::string& path) = 0;
  // What is directly in a folder, in any order.
  virtual std::vector<FileInfo> List(const std::string& folder) = 0;
  // Fills all of `out`.
  virtual void Read(const std::string& path, uint64_t offset, std::span<uint8_t> out) = 0;
};

// Keys of AWS; a bearer token, as `session_token` alone; or an Azure account's key, as
// `secret_access_key` alone.
struct Credentials {
  std::string access_key_id{};
  std::string secret_access_key{};
  std::string session_token{};
  std::optional<std::chrono::system_clock::time_point> expiry{};
};

// How to reach remote sources. What is not set comes from each cloud's usual environment variables
// and files.
struct StorageOptions {
  // Serves every source, in place of all that follows.
  std::shared_ptr<FileSystem> file_system{};

  Credentials credentials{};
  // Called, from any thread, for the first request, shortly before an expiry, and after a refusal.
  std::function<Credentials()> refresh_credentials{};
  bool anonymous = false;
  std::string profile{};
  std::string region{};
  std::string endpoint{};            // Such as "http://127.0.0.1:9000".
  std::optional<bool> path_style{};  // By default with an endpoint, and for a bucket with dots.

  Metadata headers{};  // They never follow a redirect to another origin.
  // For an HTTP source without one, as that of a split is. For Azure, a shared access signature.
  std::string url_query{};

  std::string ca_bundle{};
  std::chrono::milliseconds connect_timeout{10'000};
  std::chrono::milliseconds stall_timeout{30'000};  // Without a byte.
  int retries = 5;

  bool requester_pays = false;  // Of S3.
  std::string account_name{};   // Of Azure, for az:// paths.
};

// Sets a member from text, by its name or by one that other libraries give it. Throws an Error,
// which never quotes the value, for an unknown name or a bad value.
void SetOption(StorageOptions& options, std::string_view name, std::string_view value);

}  // namespace lakesift
