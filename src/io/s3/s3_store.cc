#include <pugixml.hpp>

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/parse_value.h"
#include "io/http/http_file.h"
#include "io/remote_store.h"
#include "io/s3/configuration.h"
#include "io/s3/signature.h"

namespace lakesift {
namespace s3 {
namespace {

// A page has 1,000 keys of at most 1,024 bytes, each perhaps escaped.
constexpr size_t kMostPageBytes = size_t{32} << 20;

// Keys are taken as they are written: nothing in them is an escape.
struct Location {
  static Location Of(const std::string& path) {
    const size_t bucket = path.find("://") + 3;
    const size_t end = std::min(path.find('/', bucket), path.size());
    Location location{path.substr(0, end) + "/", path.substr(bucket, end - bucket),
                      path.substr(std::min(end + 1, path.size()))};
    if (location.bucket.empty() || http::PercentEncoded(location.bucket) != location.bucket)
      Fail(ErrorKind::kInvalidArgument, "the bucket's name is not valid");
    return location;
  }

  std::string root;  // The path without its key.
  std::string bucket;
  std::string key;
};

// Only a plain word from the server reaches a host name or a message.
std::string WordIn(std::string_view text) {
  return text.size() < 64 && http::PercentEncoded(text) == text &&
                 text.find('.') == std::string_view::npos
             ? std::string(text)
             : "";
}

std::string ErrorPart(const http::Response& refusal, const char* name) {
  pugi::xml_document document;
  document.load_buffer(refusal.error_body.data(), refusal.error_body.size());
  return WordIn(document.child("Error").child_value(name));
}

// What all requests to one S3 service share.
class Service {
 public:
  explicit Service(const StorageOptions& options)
      : options_(WithAwsDefaults(options)),
        settings_(http::SettingsFrom(options_)),
        credentials_(options_) {
    if (WordIn(options_.region) != options_.region)
      Fail(ErrorKind::kInvalidArgument, "the region is not valid");
    if (options_.endpoint.empty()) return;
    const bool has_scheme = options_.endpoint.find("://") != std::string::npos;
    endpoint_ = WithPlace(
        [] { return "the endpoint"; },
        [&] { return http::Url::Parse((has_scheme ? "" : "https://") + options_.endpoint); });
    while (endpoint_->path.ends_with('/')) endpoint_->path.pop_back();
  }

  const http::Settings& settings() const { return settings_; }
  const std::string& endpoint() const { return options_.endpoint; }
  CredentialCache& credentials() { return credentials_; }
  bool is_anonymous() const {
    return !options_.refresh_credentials && options_.credentials.access_key_id.empty();
  }

  std::string RegionOf(const std::string& bucket) const {
    const std::lock_guard lock(mutex_);
    const auto found = regions_.find(bucket);
    return found != regions_.end()   ? found->second
           : options_.region.empty() ? "us-east-1"
                                     : options_.region;
  }

  void SetRegion(const std::string& bucket, const std::string& region) {
    const std::lock_guard lock(mutex_);
    regions_[bucket] = region;
  }

  http::Url UrlOf(const std::string& bucket, const std::string& key) const {
    const std::string region = RegionOf(bucket);
    http::Url url = endpoint_ ? http::Url{endpoint_->scheme, endpoint_->host, endpoint_->path}
                              : http::Url{"https",
                                          fmt::format("s3.{}.amazonaws.com{}", region,
                                                      region.starts_with("cn-") ? ".cn" : ""),
                                          ""};
    // Amazon's certificate covers only one more level, and host names have no case.
    const bool fits_host = std::all_of(bucket.begin(), bucket.end(), [](char c) {
      return IsDigit(c) || c == '-' || (c >= 'a' && c <= 'z');
    });
    if (options_.path_style.value_or(endpoint_ || !fits_host)) {
      url.path += "/" + bucket;
    } else {
      url.host = bucket + "." + url.host;
    }
    url.path += "/" + http::PercentEncoded(key, "/");
    return url;
  }

 private:
  const StorageOptions options_;
  const http::Settings settings_;
  CredentialCache credentials_;
  std::optional<http::Url> endpoint_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> regions_;  // As the service has told them.
};

// An object; or, with no key and a query, a page of a listing.
class S3Resource final : public http::Resource {
 public:
  S3Resource(std::shared_ptr<Service> service, std::string bucket, std::string key,
             std::string query = "")
      : service_(std::move(service)),
        bucket_(std::move(bucket)),
        key_(std::move(key)),
        query_(std::move(query)) {}

  const http::Settings& settings() const override { return service_->settings(); }

  http::Url url() const override {
    http::Url url = service_->UrlOf(bucket_, key_);
    url.query = query_;
    return url;
  }

  // Its URL changes once the bucket's region has been learnt.
  std::string name() const override {
    return fmt::format("s3://{}/{} at {}", bucket_, http::PercentEncoded(key_),
                       service_->endpoint());
  }

  Metadata Authorise(const http::Url& url) override {
    if (service_->is_anonymous()) return {};
    return Sign(url, service_->credentials().Get(), service_->RegionOf(bucket_),
                std::chrono::system_clock::now());
  }

  bool Adapt(const http::Response& refusal) override {
    const std::string code = ErrorPart(refusal, "Code");
    std::string region = WordIn(refusal.Header("x-amz-bucket-region"));
    if (region.empty()) region = ErrorPart(refusal, "Region");
    // Another request may have learnt the region since this one was signed.
    const bool is_about_region = refusal.status == 301 || code == "AuthorizationHeaderMalformed" ||
                                 code == "IllegalLocationConstraintException";
    if (!region.empty() &&
        (is_about_region || (refusal.status <= 400 && region != service_->RegionOf(bucket_)))) {
      service_->SetRegion(bucket_, region);
      return true;
    }
    return (refusal.status == 403 || code.find("Token") != std::string::npos) &&
           service_->credentials().Distrust();
  }

  // Only the code is quoted, because the rest of an error may hold keys and signatures.
  std::string Explain(const http::Response& refusal) const override {
    const std::string code = ErrorPart(refusal, "Code");
    const std::string named = code.empty() ? "" : " (" + code + ")";
    if (code == "NoSuchBucket")
      return "there is no such bucket" + named + "; check its name and the endpoint";
    if (refusal.status == 404)
      return "not found" + named + "; check the bucket and the key, and end a folder's name with /";
    if (code == "RequestTimeTooSkewed")
      return "the request was refused" + named + "; check this machine's clock";
    if (refusal.status != 401 && refusal.status != 403)
      return "the request was refused" + named +
             "; check the endpoint, the region and the credentials";
    if (service_->is_anonymous())
      return "access is denied" + named +
             ", and no credentials were used; give them in storage_options, the AWS environment "
             "variables or a profile";
    return fmt::format(
        "access is denied{}; check the credentials, and that they have the permission s3:{}", named,
        query_.empty() ? "GetObject" : "ListBucket");
  }

 private:
  std::shared_ptr<Service> service_;
  std::string bucket_;
  std::string key_;
  std::string query_;
};

class S3Store final : public RemoteStore {
 public:
  S3Store(const StorageOptions& options, std::shared_ptr<CacheTiers> cache)
      : service_(std::make_shared<Service>(options)), cache_(std::move(cache)) {}

  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) override {
    Location location = Location::Of(path);
    if (location.key.empty()) Fail(ErrorKind::kNotFound, "the bucket has no data files");
    return http::OpenFile(
        std::make_shared<S3Resource>(service_, std::move(location.bucket), std::move(location.key)),
        cache_, counters);
  }

  std::vector<Entry> Children(const std::string& folder) override {
    return List(Location::Of(folder), true);
  }
  std::vector<Entry> SomeChildren(const std::string& folder, const std::string& after,
                                  const EnoughEntries& is_enough) override {
    return List(Location::Of(folder), true, after, is_enough);
  }

  std::vector<Entry> Descendants(const std::string& prefix) override {
    return List(Location::Of(prefix), false);
  }

 private:
  std::vector<Entry> List(const Location& prefix, bool stops_at_folders,
                          const std::string& after = "",
                          const EnoughEntries& is_enough = nullptr) const {
    std::vector<Entry> entries;
    for (std::string token;;) {
      pugi::xml_document document;
      const pugi::xml_node page = FetchPage(
          prefix.bucket,
          fmt::format(
              "{}{}encoding-type=url&list-type=2&prefix={}{}",
              token.empty() ? "" : "continuation-token=" + http::PercentEncoded(token) + "&",
              stops_at_folders ? "delimiter=%2F&" : "", http::PercentEncoded(prefix.key),
              after.empty() ? "" : "&start-after=" + http::PercentEncoded(prefix.key + after)),
          document);
      const bool is_encoded = std::string_view(page.child_value("EncodingType")) == "url";
      const auto path_of = [&](std::string key) {
        // Here, unlike in a path, a plus is a space.
        if (is_encoded) std::replace(key.begin(), key.end(), '+', ' ');
        return prefix.root + (is_encoded ? PercentDecoded(key) : key);
      };
      for (const pugi::xml_node object : page.children("Contents")) {
        Entry entry{path_of(object.child_value("Key")), object.child("Size").text().as_ullong()};
        if (const std::optional<Int128> nanos = ParseInstant(object.child_value("LastModified")))
          entry.modified_millis = static_cast<int64_t>(*nanos / 1'000'000);
        // Tools leave empty objects that stand for folders.
        if (!entry.is_folder() && !entry.path.ends_with("_$folder$"))
          entries.push_back(std::move(entry));
      }
      for (const pugi::xml_node folder : page.children("CommonPrefixes"))
        entries.push_back({path_of(folder.child_value("Prefix"))});
      if (!page.child("IsTruncated").text().as_bool() || (is_enough && is_enough(entries)))
        return entries;
      const std::string_view next = page.child_value("NextContinuationToken");
      if (next.empty() || next == token)
        Fail(ErrorKind::kIo, "the listing is incomplete, and the server does not say how to go on");
      token = next;
    }
  }

  pugi::xml_node FetchPage(const std::string& bucket, std::string query,
                           pugi::xml_document& document) const {
    std::string body;
    const auto start = [&] {
      body.clear();
      return Metadata();
    };
    const auto receive = [&](const http::Response&, std::span<const uint8_t> bytes) {
      return (body += AsText(bytes)).size() < kMostPageBytes;
    };
    // Even a success can carry an error, or half of a document.
    const auto finish = [&](const http::Response&) -> std::optional<std::string> {
      const bool is_valid =
          document.load_buffer(body.data(), body.size()) && document.child("ListBucketResult");
      return is_valid ? std::nullopt
                      : std::optional("the listing is not valid XML of the expected kind");
    };
    S3Resource resource(service_, bucket, "", std::move(query));
    http::Call call{start, receive, finish};
    Counters uncounted;
    Perform(resource, {&call, 1}, uncounted);
    return document.child("ListBucketResult");
  }

  std::shared_ptr<Service> service_;
  std::shared_ptr<CacheTiers> cache_;
};

}  // namespace
}  // namespace s3

std::unique_ptr<RemoteStore> MakeS3Store(const StorageOptions& options,
                                         const std::shared_ptr<CacheTiers>& cache) {
  return std::make_unique<s3::S3Store>(options, cache);
}

}  // namespace lakesift
