#include "io/azure/service.h"

#include <fmt/chrono.h>
#include <openssl/evp.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"
#include "io/cloud/object_store.h"

namespace lakesift {
namespace {

// A table's metadata can name any host, and a token must reach none but Azure's.
constexpr std::string_view kSuffixes[] = {"core.windows.net", "core.chinacloudapi.cn",
                                          "core.usgovcloudapi.net", "fabric.microsoft.com"};

// Of NAME=VALUE pairs. Names are in lower case.
std::map<std::string, std::string> SettingsIn(const std::string& text, char separator) {
  std::map<std::string, std::string> settings;
  std::istringstream in(text);
  for (std::string pair; std::getline(in, pair, separator);) {
    if (const size_t equals = pair.find('='); equals != std::string::npos)
      settings[AsciiLowered(Trim(pair.substr(0, equals)))] = pair.substr(equals + 1);
  }
  return settings;
}

std::string SuffixOf(const std::string& host, const std::string& account) {
  for (const std::string_view suffix : kSuffixes) {
    for (const char* service : {"dfs", "blob"}) {
      if (host == fmt::format("{}.{}.{}", account, service, suffix)) return std::string(suffix);
    }
  }
  Fail(ErrorKind::kInvalidArgument, "{} is no host of Azure; set the storage option endpoint",
       host);
}

std::string Base64(std::string_view bytes) {
  std::string text(bytes.size() * 2 + 4, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), AsBytes(bytes).data(),
                              static_cast<int>(bytes.size())));
  return text;
}

std::string DecodedKey(std::string_view text) {
  std::string key(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<uint8_t*>(key.data()), AsBytes(text).data(),
                                   static_cast<int>(text.size()));
  if (size <= 0) Fail(ErrorKind::kInvalidArgument, "the account key is not base64");
  return key.substr(0, size - std::ranges::count(text, '='));
}

// The text that a shared key signs for a GET.
std::string Canonical(const http::Url& url, const Metadata& all, const std::string& account) {
  std::map<std::string, std::string> headers;
  for (const auto& [name, value] : all) headers[AsciiLowered(name)] = Trim(value);
  std::string text = "GET\n";
  for (const char* name :
       {"content-encoding", "content-language", "content-length", "content-md5", "content-type",
        "date", "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"})
    text += headers[name] + "\n";
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ms-")) text += fmt::format("{}:{}\n", name, value);
  }
  text += "/" + account + url.path;
  for (const auto& [name, value] : SettingsIn(url.query, '&'))
    text += fmt::format("\n{}:{}", name, PercentDecoded(value));
  return text;
}

void FindCredentialsIn(std::map<std::string, std::string>& connection, bool is_default_account,
                       StorageOptions& options) {
  std::string& key = options.credentials.secret_access_key;
  options.url_query = connection["sharedaccesssignature"];
  key = connection["accountkey"];
  if (options.url_query.empty() && key.empty() && is_default_account) {
    options.url_query = FirstVariable({"AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_SAS_KEY"});
    key = FirstVariable({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"});
  }
  if (!options.url_query.empty()) key.clear();
  if (!options.url_query.empty() || !key.empty()) return;
  options.refresh_credentials = FromCloudLibrary(
      "azure", "", EnvironmentVariable("AZURE_CLIENT_ID").empty() ? "" : "AZURE_CLIENT_ID",
      "give the storage option token or sas_token");
}

}  // namespace

std::shared_ptr<AzureService> AzureService::For(StorageOptions options, const std::string& host) {
  std::map<std::string, std::string> connection =
      SettingsIn(EnvironmentVariable("AZURE_STORAGE_CONNECTION_STRING"), ';');
  const std::string default_account =
      FirstVariable({"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"});
  // A shared access signature is a query, which no bearer token is.
  if (std::string& token = options.credentials.session_token;
      token.find("sig=") != std::string::npos)
    options.url_query = std::exchange(token, {});
  std::string& account = options.account_name;
  if (!host.empty()) account = host.substr(0, host.find('.'));
  if (account.empty()) account = connection["accountname"];
  if (account.empty() && connection["blobendpoint"].empty()) account = default_account;
  // The environment's keys are for the account that it names.
  const bool is_at_endpoint = connection["accountname"].empty() &&
                              connection["blobendpoint"].starts_with("https://" + account + ".");
  if (connection["accountname"] != account && !is_at_endpoint) connection.clear();

  if (options.endpoint.empty()) options.endpoint = connection["blobendpoint"];
  if (options.endpoint.empty()) {
    if (WordIn(account).empty())
      Fail(ErrorKind::kInvalidArgument,
           "the account is not known; set the storage option account_name or "
           "AZURE_STORAGE_ACCOUNT, or write abfss://container@account.dfs.core.windows.net/path");
    const std::string suffix =
        host.size() > account.size() ? SuffixOf(host, account) : connection["endpointsuffix"];
    options.endpoint = fmt::format("{}.blob.{}", account, suffix.empty() ? kSuffixes[0] : suffix);
  }
  if (!KeepOwnToken(options) && options.credentials.secret_access_key.empty() &&
      options.url_query.empty())
    FindCredentialsIn(connection, default_account.empty() || default_account == account, options);
  return std::make_shared<AzureService>(options);
}

AzureService::AzureService(const StorageOptions& options)
    : TokenService(options,
                   "give the storage option token, sas_token or account_key, or pip install "
                   "'lakesift[azure]' and sign in"),
      account_(options.account_name),
      endpoint_(ParseEndpoint(options.endpoint)) {
  endpoint_.query = options.url_query.substr(options.url_query.starts_with('?') ? 1 : 0);
}

Metadata AzureService::Authorise(const http::Url& url, const Metadata& headers) {
  Metadata added = TokenService::Authorise(url, headers);
  added.emplace_back("x-ms-version", "2021-08-06");
  added.emplace_back("x-ms-date", fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT",
                                              fmt::gmtime(std::chrono::system_clock::now())));
  const Credentials keys = credentials().Get();
  if (keys.secret_access_key.empty() || !keys.session_token.empty()) return added;
  Metadata all = headers;
  all.insert(all.end(), added.begin(), added.end());
  const std::string signature =
      HmacSha256(DecodedKey(keys.secret_access_key), Canonical(url, all, account_));
  added.emplace_back("Authorization", fmt::format("SharedKey {}:{}", account_, Base64(signature)));
  return added;
}

std::string AzureService::CodeOf(const http::Response& refusal) const {
  return WordIn(refusal.Header("x-ms-error-code"));
}

}  // namespace lakesift
