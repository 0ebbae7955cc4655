#include "io/http/http_file.h"

// Files at plain URLs.
namespace lakesift::http {
namespace {

class Plain final : public Resource {
 public:
  Plain(const std::string& url, const StorageOptions& options, Settings settings)
      : url_(Url::Parse(url)), headers_(options.headers), settings_(std::move(settings)) {
    if (url_.query.empty())
      url_.query = options.url_query.substr(options.url_query.starts_with('?') ? 1 : 0);
  }

  const Settings& settings() const override { return settings_; }
  Url url() const override { return url_; }
  Metadata Authorise(const Url& /*url*/, const Metadata& /*headers*/) override { return headers_; }

  std::string Explain(const Response& refusal) const override {
    if (refusal.status == 404 || refusal.status == 410)
      return "not found; check the URL, which must be that of a file";
    if (refusal.status != 401 && refusal.status != 403) return "the server refused the request";
    return "access is denied; check the permissions, that a signed URL has not expired, and the "
           "storage options headers and url_query";
  }

 private:
  Url url_;
  Metadata headers_;
  Settings settings_;
};

class WebStore final : public RemoteStore {
 public:
  WebStore(StorageOptions options, std::shared_ptr<CacheTiers> cache)
      : options_(std::move(options)), cache_(std::move(cache)) {}

  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) override {
    return OpenFile(std::make_shared<Plain>(path, options_, settings_), cache_, counters);
  }

 private:
  const StorageOptions options_;
  const Settings settings_ = SettingsFrom(options_);
  const std::shared_ptr<CacheTiers> cache_;
};

}  // namespace
}  // namespace lakesift::http

std::unique_ptr<lakesift::RemoteStore> lakesift::MakeWebStore(
    const StorageOptions& options, const std::shared_ptr<CacheTiers>& cache) {
  return std::make_unique<http::WebStore>(options, cache);
}
