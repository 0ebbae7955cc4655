#include "io/s3/configuration.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/system.h"
#include "base/text.h"

namespace lakesift::s3 {
namespace {

using Profile = std::map<std::string, std::string>;

// Adds the settings of a section of an INI file. Returns whether it has that section.
bool ReadSection(const char* path_variable, const char* usual_name, const std::string& section,
                 Profile& profile) {
  const std::string named = EnvironmentVariable(path_variable);
  std::ifstream file(named.empty() ? EnvironmentVariable("HOME") + "/.aws/" + usual_name : named);
  bool is_inside = false;
  bool was_found = false;
  for (std::string raw; std::getline(file, raw);) {
    const std::string_view line = Trim(raw);
    if (line.starts_with('[')) {
      is_inside = Trim(line.substr(1, line.find(']') - 1)) == section;
      was_found |= is_inside;
    } else if (const size_t equals = line.find('=');
               is_inside && equals != std::string_view::npos && line[0] != '#' && line[0] != ';') {
      profile[AsciiLowered(Trim(line.substr(0, equals)))] = Trim(line.substr(equals + 1));
    }
  }
  return was_found;
}

Profile ReadProfile(const std::string& chosen) {
  const std::string name = chosen.empty() ? "default" : chosen;
  Profile profile;
  bool was_found = ReadSection("AWS_CONFIG_FILE", "config", "profile " + name, profile);
  if (name == "default") ReadSection("AWS_CONFIG_FILE", "config", name, profile);
  was_found |= ReadSection("AWS_SHARED_CREDENTIALS_FILE", "credentials", name, profile);
  if (!was_found && name != "default")
    Fail(ErrorKind::kInvalidArgument,
         "there is no AWS profile '{}' in the credentials and config files", name);
  return profile;
}

void FillIn(std::string& setting, std::initializer_list<const char*> variables,
            const std::string& in_profile) {
  for (const char* variable : variables) {
    if (setting.empty()) setting = EnvironmentVariable(variable);
  }
  if (setting.empty()) setting = in_profile;
}

}  // namespace

StorageOptions WithAwsDefaults(StorageOptions options) {
  Profile profile =
      ReadProfile(options.profile.empty() ? EnvironmentVariable("AWS_PROFILE") : options.profile);
  FillIn(options.region, {"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]);
  FillIn(options.endpoint, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, profile["endpoint_url"]);
  FillIn(options.ca_bundle, {"AWS_CA_BUNDLE"}, profile["ca_bundle"]);
  if (const std::string& style = profile["addressing_style"];
      !options.path_style && (style == "path" || style == "virtual"))
    options.path_style = style == "path";
  if (options.anonymous) {
    options.credentials = {};
    options.refresh_credentials = nullptr;
  }
  if (options.anonymous || options.refresh_credentials) return options;

  // The three belong together, so they come from one place.
  Credentials& keys = options.credentials;
  const auto has_none = [&] {
    return keys.access_key_id.empty() && keys.secret_access_key.empty();
  };
  if (has_none() && options.profile.empty())
    keys = {EnvironmentVariable("AWS_ACCESS_KEY_ID"), EnvironmentVariable("AWS_SECRET_ACCESS_KEY"),
            EnvironmentVariable("AWS_SESSION_TOKEN")};
  if (has_none())
    keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
            profile["aws_session_token"]};
  if (keys.access_key_id.empty() != keys.secret_access_key.empty())
    Fail(ErrorKind::kInvalidArgument,
         "an access key id and a secret access key must be given together");
  return options;
}

CredentialCache::CredentialCache(const StorageOptions& options)
    : refresh_(options.refresh_credentials), current_(options.credentials) {}

Credentials CredentialCache::Get() {
  if (!refresh_) return current_;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && Clock::now() < good_until_)
    return current_;
  Credentials fresh;
  RunBlocking([&] { fresh = Refreshed(); });
  return fresh;
}

Credentials CredentialCache::Refreshed() {
  constexpr std::chrono::minutes kMargin(5);
  const std::lock_guard lock(mutex_);
  if (const Clock::time_point now = Clock::now(); now >= good_until_) {
    current_ = refresh_();
    if (current_.access_key_id.empty() || current_.secret_access_key.empty())
      Fail(ErrorKind::kInvalidArgument,
           "the credentials callback gave no access key id or no secret access key");
    // Those that last only minutes are still used for half of that.
    good_until_ = current_.expiry
                      ? *current_.expiry -
                            std::clamp<Clock::duration>((*current_.expiry - now) / 2, {}, kMargin)
                      : Clock::time_point::max();
  }
  return current_;
}

bool CredentialCache::Distrust() {
  const std::lock_guard lock(mutex_);
  good_until_ = {};
  return refresh_ != nullptr;
}

}  // namespace lakesift::s3
