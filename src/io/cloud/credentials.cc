#include "io/cloud/credentials.h"

#include <algorithm>

#include "base/fail.h"
#include "base/runtime/fork_lock.h"
#include "base/runtime/host.h"
#include "base/runtime/tasks.h"

namespace lakesift {
namespace {

bool IsEmpty(const Credentials& credentials) {
  return credentials.secret_access_key.empty() && credentials.session_token.empty();
}

}  // namespace

FindCredentials FromCloudLibrary(const char* cloud, const std::string& profile,
                                 const std::string& asked_by, const std::string& other_remedy) {
  return [=] {
    std::optional<Credentials> found = Host::Get().find_credentials(cloud, profile);
    if (!found && !asked_by.empty()) {
      Fail(ErrorKind::kUnsupported,
           "{} asks for credentials that only the cloud's own library can get; run lakesift from "
           "Python or as its package's command after pip install 'lakesift[{}]', {}, or set the "
           "storage option anonymous",
           asked_by, cloud, other_remedy);
    }
    if (found && IsEmpty(*found) && !asked_by.empty())
      Fail(ErrorKind::kIo, "{} asks for credentials, and the cloud's library found none", asked_by);
    return found.value_or(Credentials());
  };
}

CredentialCache::CredentialCache(const StorageOptions& options)
    : refresh_(options.anonymous ? nullptr : options.refresh_credentials),
      current_(options.anonymous ? Credentials() : options.credentials),
      is_anonymous_(IsEmpty(current_)) {}

Credentials CredentialCache::Get() {
  if (!refresh_) return current_;
  if (const std::unique_lock lock(mutex_.get(), std::try_to_lock);
      lock && Clock::now() < good_until_)
    return current_;
  Credentials fresh;
  RunBlocking([&] { fresh = Refreshed(); });
  return fresh;
}

Credentials CredentialCache::Refreshed() {
  constexpr std::chrono::minutes kMargin(5);
  const std::lock_guard lock(mutex_.get());
  if (const Clock::time_point now = Clock::now(); now >= good_until_) {
    Credentials fresh = refresh_();
    const auto no_fork = HoldOffFork();
    current_ = std::move(fresh);
    is_anonymous_ = IsEmpty(current_);
    // Those that last only minutes are still used for half of that.
    good_until_ = current_.expiry
                      ? *current_.expiry -
                            std::clamp<Clock::duration>((*current_.expiry - now) / 2, {}, kMargin)
                      : Clock::time_point::max();
  }
  return current_;
}

bool CredentialCache::Distrust() {
  if (!refresh_ || is_anonymous_) return false;
  // A refresh that is under way will do.
  if (const std::unique_lock lock(mutex_.get(), std::try_to_lock); lock) good_until_ = {};
  return true;
}

}  // namespace lakesift
