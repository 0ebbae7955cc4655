#pragma once

#include <atomic>

#include "base/runtime/lasting_mutex.h"
#include "lakesift/storage.h"

namespace lakesift {

using FindCredentials = std::function<Credentials()>;

// Asks the library of "aws", "gcs" or "azure", if the host has it. Without that it gives none, or,
// if `asked_by` names a setting that calls for the library, throws.
FindCredentials FromCloudLibrary(const char* cloud, const std::string& profile,
                                 const std::string& asked_by, const std::string& other_remedy);

// Gives the credentials of each request. Thread-safe.
class CredentialCache {
 public:
  // Those of `options`, or else what their callback finds.
  explicit CredentialCache(const StorageOptions& options);

  // Empty for anonymous access.
  Credentials Get();
  // Whether Get has last given none.
  bool is_anonymous() const { return is_anonymous_; }
  // After a refusal. Returns whether Get may now give others.
  bool Distrust();

 private:
  using Clock = std::chrono::system_clock;

  Credentials Refreshed();

  const FindCredentials refresh_;
  PerProcessMutex mutex_;
  Credentials current_;
  std::atomic<bool> is_anonymous_;
  Clock::time_point good_until_{};
};

}  // namespace lakesift
