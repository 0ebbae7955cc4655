#include <unistd.h>

#include "base/system.h"
#include "column/text/json_tree.h"
#include "column/text/parse_value.h"
#include "io/cloud/object_store.h"
#include "io/cloud/token_service.h"
#include "io/http/document.h"
#include "io/http/http_file.h"

// Google Cloud Storage, through its JSON API.
namespace lakesift {
namespace {

// What would make Google's own library sign in, besides a machine's identity.
std::string SettingThatAsks() {
  if (!EnvironmentVariable("GOOGLE_APPLICATION_CREDENTIALS").empty())
    return "GOOGLE_APPLICATION_CREDENTIALS";
  const std::string file = FirstVariable({"CLOUDSDK_CONFIG"}, WithHome("~/.config/gcloud")) +
                           "/application_default_credentials.json";
  return access(file.c_str(), F_OK) == 0 ? file : "";
}

StorageOptions WithGoogleDefaults(StorageOptions options) {
  const bool has_own = KeepOwnToken(options);
  const std::string emulator = EnvironmentVariable("STORAGE_EMULATOR_HOST");
  if (options.endpoint.empty() && !emulator.empty()) {
    options.endpoint = (emulator.find("://") == std::string::npos ? "http://" : "") + emulator;
    if (!has_own) return options;
  }
  if (options.endpoint.empty()) options.endpoint = "storage.googleapis.com";
  if (has_own) return options;
  options.credentials.session_token =
      FirstVariable({"CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_OAUTH_ACCESS_TOKEN"});
  if (options.credentials.session_token.empty()) {
    options.refresh_credentials =
        FromCloudLibrary("gcs", "", SettingThatAsks(),
                         "set CLOUDSDK_AUTH_ACCESS_TOKEN from `gcloud auth print-access-token`");
  }
  return options;
}

class GcsService final : public TokenService {
 public:
  using TokenService::TokenService;

  std::string CodeOf(const http::Response& refusal) const override {
    if (refusal.error_body.find("requester pays") != std::string::npos)
      return "the requester pays, so set the storage option user_project";
    return "";
  }
};

class GcsStore final : public ObjectStore {
 public:
  GcsStore(const StorageOptions& options, std::shared_ptr<CacheTiers> cache)
      : endpoint_(ParseEndpoint(options.endpoint)),
        service_(std::make_shared<GcsService>(
            options, "give the storage option token, or pip install 'lakesift[gcs]' and sign in")),
        cache_(std::move(cache)) {}

  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) override {
    const Location location = Location::Of(path);
    if (location.key.empty()) Fail(ErrorKind::kNotFound, "the bucket has no data files");
    http::Url url = endpoint_;
    url.path += fmt::format("/download/storage/v1/b/{}/o/{}", location.bucket,
                            http::PercentEncoded(location.key));
    url.query = "alt=media";
    return http::OpenFile(std::make_shared<TokenResource>(service_, url, "x-goog-generation"),
                          cache_, counters);
  }

 private:
  Page ListPage(const PageRequest& request) override {
    const Location location = Location::Of(request.prefix);
    http::Url url = endpoint_;
    url.path += fmt::format("/storage/v1/b/{}/o", location.bucket);
    url.query = "fields=items(name,size,updated),prefixes,nextPageToken";
    url.AddParameter("prefix", location.key);
    url.AddParameter("delimiter", request.stops_at_folders ? "/" : "");
    url.AddParameter("pageToken", request.token);
    if (!request.after.empty()) url.AddParameter("startOffset", Location::Of(request.after).key);
    TokenResource resource(service_, url);
    return ReadDocument("the listing", Ask(resource, {}).body, [&](const JsonTree& json) {
      const JsonTree& token = json["nextPageToken"];
      Page page{.next_token = token.is_null() ? "" : token.text()};
      for (const JsonTree& object : json["items"].items()) {
        Entry entry{location.root + object.Required("name").text()};
        if (const auto size =
                object["size"].is_text() ? ParseScaled(object["size"].text(), 0) : std::nullopt)
          entry.size = size->floor.ToInt64();
        if (object["updated"].is_text()) entry.modified_millis = MillisIn(object["updated"].text());
        if (!IsFolderMarker(entry)) page.entries.push_back(std::move(entry));
      }
      for (const JsonTree& folder : json["prefixes"].items())
        page.entries.push_back({location.root + folder.text()});
      return page;
    });
  }

  const http::Url endpoint_;
  const std::shared_ptr<TokenService> service_;
  const std::shared_ptr<CacheTiers> cache_;
};

}  // namespace

std::unique_ptr<RemoteStore> MakeGcsStore(const StorageOptions& options,
                                          const std::shared_ptr<CacheTiers>& cache) {
  return std::make_unique<GcsStore>(WithGoogleDefaults(options), cache);
}

}  // namespace lakesift
