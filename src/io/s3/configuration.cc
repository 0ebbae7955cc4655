#include "io/s3/configuration.h"

#include <cstdio>

#include "base/system.h"
#include "base/text.h"
#include "column/text/json_tree.h"
#include "column/text/parse_value.h"
#include "io/cloud/credentials.h"
#include "io/cloud/object_store.h"
#include "io/s3/profile.h"

namespace lakesift::s3 {
namespace {

void FillIn(std::string& setting, std::initializer_list<std::string> candidates) {
  for (const std::string& candidate : candidates) {
    if (setting.empty()) setting = candidate;
  }
}

bool IsOn(const char* variable, const std::string& in_profile) {
  return ParseBool(FirstVariable({variable}, in_profile)) == true;
}

bool HasKeys(const Credentials& keys) {
  if (keys.access_key_id.empty() != keys.secret_access_key.empty())
    Fail(ErrorKind::kInvalidArgument,
         "an access key id and a secret access key must be given together");
  return !keys.access_key_id.empty();
}

Credentials KeysIn(Section section) {
  FillIn(section["aws_session_token"], {section["aws_security_token"]});
  return {section["aws_access_key_id"], section["aws_secret_access_key"],
          section["aws_session_token"]};
}

// Its standard error is the user's, who may be asked for a code there. Nothing that it prints is
// quoted.
Credentials RunProcess(const std::string& command) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  FILE* const pipe = popen(command.c_str(), "re");  // NOLINT(cert-env33-c): the user's own command.
  if (pipe == nullptr) Fail(ErrorKind::kIo, "it cannot be started");
  std::string printed(kMostBytes, '\0');
  printed.resize(fread(printed.data(), 1, printed.size(), pipe));
  // A process that ignores SIGCHLD learns no status.
  if (const int status = pclose(pipe); status > 0)
    Fail(ErrorKind::kIo, "it failed with the status {}",
         WIFEXITED(status) ? WEXITSTATUS(status) : status);
  try {
    const JsonTree json = JsonTree::Parse(printed);
    const auto text = [&](const char* name) {
      return json[name].is_null() ? "" : json[name].text();
    };
    Credentials keys{text("AccessKeyId"), text("SecretAccessKey"), text("SessionToken")};
    if (const std::optional<int64_t> millis = MillisIn(text("Expiration"));
        millis && *millis < INT64_MAX / 1'000'000)
      keys.expiry = std::chrono::system_clock::time_point(std::chrono::milliseconds(*millis));
    if (json["Version"].integer() == 1 && HasKeys(keys)) return keys;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its message could quote a secret.
  }
  Fail(ErrorKind::kIo, "it did not print JSON with Version 1, AccessKeyId and SecretAccessKey");
}

// In botocore's order. The three parts of a key come from one place.
void FindCredentialsFor(const Profile& profile, StorageOptions& options) {
  const bool is_named = !options.profile.empty();
  Credentials& keys = options.credentials;
  if (!is_named) {
    keys = {EnvironmentVariable("AWS_ACCESS_KEY_ID"), EnvironmentVariable("AWS_SECRET_ACCESS_KEY"),
            FirstVariable({"AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"})};
    if (HasKeys(keys)) return;
  }
  // Given a profile, botocore passes over the environment. It ranks these two the other way.
  bool names_profile =
      is_named || FirstVariable({"AWS_DEFAULT_PROFILE"}, profile.name) != profile.name;
  const auto leave_to_library = [&](const std::string& asked_by) {
    keys = {};
    options.refresh_credentials = FromCloudLibrary(
        "aws", names_profile ? profile.name : "", asked_by,
        "use a profile whose credential_process is `aws configure export-credentials --profile "
        "NAME`");
  };
  const auto in_profile = [&](std::string_view setting) {
    return fmt::format("{} in the AWS profile '{}'", setting, profile.name);
  };
  for (const char* setting :
       {"role_arn", "web_identity_token_file", "sso_account_id", "sso_role_name"}) {
    if (!profile[setting].empty()) return leave_to_library(in_profile(setting));
  }
  if (!is_named && !EnvironmentVariable("AWS_WEB_IDENTITY_TOKEN_FILE").empty()) {
    names_profile = false;
    return leave_to_library("AWS_WEB_IDENTITY_TOKEN_FILE");
  }
  if (keys = KeysIn(profile.in_credentials); HasKeys(keys)) return;
  if (!profile["login_session"].empty()) return leave_to_library(in_profile("login_session"));
  if (const std::string command = profile["credential_process"]; !command.empty()) {
    options.refresh_credentials = [command, place = in_profile("credential_process")] {
      return WithPlace([&] { return place; }, [&] { return RunProcess(command); });
    };
    return;
  }
  if (keys = KeysIn(profile.in_config); HasKeys(keys)) return;
  for (const char* setting :
       {"sso_session", "sso_start_url", "source_profile", "credential_source"}) {
    if (!profile[setting].empty()) return leave_to_library(in_profile(setting));
  }
  for (const char* variable :
       {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}) {
    if (!EnvironmentVariable(variable).empty()) return leave_to_library(variable);
  }
  // All that is left is the machine's own role.
  keys = {};
  if (!IsOn("AWS_EC2_METADATA_DISABLED", "")) leave_to_library("");
}

}  // namespace

Configuration Configuration::Of(StorageOptions options) {
  const Profile profile = Profile::Read(
      options.profile.empty() ? FirstVariable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default")
                              : options.profile);
  FillIn(options.region, {FirstVariable({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"])});
  if (!IsOn("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", profile["ignore_configured_endpoint_urls"])) {
    FillIn(options.endpoint, {FirstVariable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                              Section(profile.services)["s3.endpoint_url"], profile["endpoint_url"],
                              profile["s3.endpoint_url"], profile["s3api.endpoint_url"]});
  }
  FillIn(options.ca_bundle, {FirstVariable({"AWS_CA_BUNDLE"}, profile["ca_bundle"])});
  std::string style = profile["s3.addressing_style"];
  FillIn(style, {profile["addressing_style"]});
  if (!options.path_style && (style == "path" || style == "virtual"))
    options.path_style = style == "path";

  if (options.refresh_credentials) {
    options.refresh_credentials = [given = options.refresh_credentials] {
      Credentials keys = given();
      if (keys.access_key_id.empty() || keys.secret_access_key.empty())
        Fail(ErrorKind::kInvalidArgument,
             "the credentials callback gave no access key id or no secret access key");
      return keys;
    };
  } else if (!options.anonymous && !HasKeys(options.credentials)) {
    FindCredentialsFor(profile, options);
  }
  return {std::move(options), IsOn("AWS_USE_FIPS_ENDPOINT", profile["use_fips_endpoint"]),
          IsOn("AWS_USE_DUALSTACK_ENDPOINT", profile["use_dualstack_endpoint"]) ||
              ParseBool(profile["s3.use_dualstack_endpoint"]) == true};
}

std::string Configuration::HostIn(std::string_view region) const {
  constexpr std::pair<std::string_view, std::string_view> kPartitions[] = {
      {"cn-", "amazonaws.com.cn"},    {"eusc-", "amazonaws.eu"},
      {"us-iso-", "c2s.ic.gov"},      {"us-isob-", "sc2s.sgov.gov"},
      {"eu-isoe-", "cloud.adc-e.uk"}, {"us-isof-", "csp.hci.ic.gov"}};
  std::string_view domain = "amazonaws.com";
  for (const auto& [start, own] : kPartitions) {
    if (region.starts_with(start)) domain = own;
  }
  return fmt::format("s3{}{}.{}.{}", uses_fips ? "-fips" : "", uses_dual_stack ? ".dualstack" : "",
                     region, domain);
}

}  // namespace lakesift::s3
