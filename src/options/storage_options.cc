#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/parse_value.h"
#include "lakesift/storage.h"

namespace lakesift {
namespace {

// Each returns false for a bad value.

bool Assign(std::string_view text, std::string& member) {
  member = text;
  // It may become part of a request.
  return text.find_first_of({"\r\n\0", 3}) == std::string_view::npos;
}

bool Assign(std::string_view text, bool& member) {
  member = ParseBool(text).value_or(false);
  return ParseBool(text).has_value();
}

bool Assign(std::string_view text, std::chrono::milliseconds& member) {
  const double seconds = ParseFloat(text, TypeId::kFloat64).value_or(0);
  if (!(seconds > 0 && seconds < 1e6)) return false;
  member = std::chrono::milliseconds(std::llround(std::ceil(1000 * seconds)));
  return true;
}

bool Assign(std::string_view text, int& member) {
  const auto count = ParseScaled(text, 0);
  if (!count || !count->exact || count->floor < 0 || count->floor > 1000) return false;
  member = static_cast<int>(count->floor.ToInt64());
  return true;
}

template <auto Member>
bool Set(StorageOptions& options, std::string_view text) {
  return Assign(text, options.*Member);
}

template <auto Member>
bool SetCredential(StorageOptions& options, std::string_view text) {
  return Assign(text, options.credentials.*Member);
}

template <bool IsPathStyle>
bool SetStyle(StorageOptions& options, std::string_view text) {
  options.path_style = ParseBool(text) == IsPathStyle;
  return ParseBool(text).has_value();
}

bool SetPayer(StorageOptions& options, std::string_view text) {
  return Assign(text == "requester" ? "true" : text, options.requester_pays);
}

bool SetUserProject(StorageOptions& options, std::string_view text) {
  return Assign(text, options.headers.emplace_back("x-goog-user-project", "").second);
}

struct StorageOption {
  std::string_view names[3];  // Its own, then those of s3fs, pyarrow and object_store.
  bool (*set)(StorageOptions&, std::string_view);
};

constexpr StorageOption kStorageOptions[] = {
    {{"access_key_id", "access_key", "key"}, SetCredential<&Credentials::access_key_id>},
    {{"secret_access_key", "secret_key", "secret"}, SetCredential<&Credentials::secret_access_key>},
    {{"session_token"}, SetCredential<&Credentials::session_token>},
    {{"token", "bearer_token", "access_token"}, SetCredential<&Credentials::session_token>},
    {{"anonymous", "anon", "skip_signature"}, Set<&StorageOptions::anonymous>},
    {{"profile", "profile_name"}, Set<&StorageOptions::profile>},
    {{"region", "region_name", "default_region"}, Set<&StorageOptions::region>},
    {{"endpoint", "endpoint_url", "endpoint_override"}, Set<&StorageOptions::endpoint>},
    {{"path_style", "force_path_style"}, SetStyle<true>},
    {{"virtual_hosted_style_request", "force_virtual_addressing"}, SetStyle<false>},
    // An endpoint's own scheme says whether it is plain HTTP.
    {{"allow_http"}, [](StorageOptions&, std::string_view) { return true; }},
    {{"url_query"}, Set<&StorageOptions::url_query>},
    {{"sas_token", "sas_key"}, SetCredential<&Credentials::session_token>},
    {{"account_key"}, SetCredential<&Credentials::secret_access_key>},
    {{"account_name"}, Set<&StorageOptions::account_name>},
    {{"requester_pays", "request_payer"}, SetPayer},
    {{"user_project"}, SetUserProject},
    {{"ca_bundle"}, Set<&StorageOptions::ca_bundle>},
    {{"connect_timeout"}, Set<&StorageOptions::connect_timeout>},
    {{"stall_timeout", "request_timeout", "timeout"}, Set<&StorageOptions::stall_timeout>},
    {{"retries", "max_retries"}, Set<&StorageOptions::retries>},
};

}  // namespace

void SetOption(StorageOptions& options, std::string_view name, std::string_view value) {
  std::string_view bare = name;
  for (const std::string_view prefix : {"aws_", "azure_storage_"}) {
    if (EqualsIgnoringCase(name.substr(0, prefix.size()), prefix))
      bare = name.substr(prefix.size());
  }
  std::vector<std::string> known;
  for (const StorageOption& option : kStorageOptions) {
    known.emplace_back(option.names[0]);
    if (bare.empty() ||
        std::none_of(std::begin(option.names), std::end(option.names),
                     [&](std::string_view one) { return EqualsIgnoringCase(one, bare); }))
      continue;
    if (!option.set(options, value))
      Fail(ErrorKind::kInvalidArgument, "the storage option {} has a value that it does not take",
           name);
    return;
  }
  Fail(ErrorKind::kInvalidArgument, "there is no storage option '{}'; the choices are {}", name,
       Join(known, ", "));
}

}  // namespace lakesift
