#pragma once

#include <pugixml.hpp>

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/runtime/lasting_mutex.h"
#include "base/sha256.h"
#include "base/text.h"
#include "io/cloud/credentials.h"
#include "io/cloud/object_store.h"
#include "io/s3/configuration.h"
#include "io/s3/signature.h"

// How requests reach an S3 service, and what its refusals mean.

namespace lakesift::s3 {

inline std::string ErrorPart(const http::Response& refusal, const char* name) {
  pugi::xml_document document;
  document.load_buffer(refusal.error_body.data(), refusal.error_body.size());
  return WordIn(document.child("Error").child_value(name));
}

// What all requests to one S3 service share.
class Service {
 public:
  explicit Service(const StorageOptions& options)
      : configuration_(Configuration::Of(options)),
        settings_(http::SettingsFrom(options_)),
        credentials_(options_),
        headers_(options.headers) {
    if (WordIn(options_.region) != options_.region)
      Fail(ErrorKind::kInvalidArgument, "the region is not valid");
    if (options.requester_pays) headers_.emplace_back("x-amz-request-payer", "requester");
    if (!options_.endpoint.empty()) endpoint_ = ParseEndpoint(options_.endpoint);
  }

  const http::Settings& settings() const { return settings_; }
  const std::string& endpoint() const { return options_.endpoint; }
  CredentialCache& credentials() { return credentials_; }
  const Metadata& headers() const { return headers_; }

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
    http::Url url =
        endpoint_.value_or(http::Url{"https", configuration_.HostIn(RegionOf(bucket)), ""});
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
  const Configuration configuration_;
  const StorageOptions& options_ = configuration_.options;
  const http::Settings settings_;
  CredentialCache credentials_;
  Metadata headers_;
  std::optional<http::Url> endpoint_;
  mutable BriefMutex mutex_;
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

  // For a request that is no GET. `body` is what it will send.
  void SetRequest(const char* method, std::string_view body) {
    method_ = method;
    body_hash_ = Sha256(body);
  }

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

  Metadata Authorise(const http::Url& url, const Metadata& /*headers*/) override {
    const Credentials keys = service_->credentials().Get();
    if (keys.access_key_id.empty()) return service_->headers();
    return Sign(url, service_->headers(), keys, service_->RegionOf(bucket_),
                std::chrono::system_clock::now(), method_, body_hash_);
  }

  bool MayPass(const http::Response& refusal) const override {
    const std::string code = ErrorPart(refusal, "Code");
    return code.starts_with("RequestTimeout") || code.find("Throttl") != std::string::npos ||
           code == "PriorRequestNotComplete" || code == "SlowDown" ||
           code == "RequestLimitExceeded" || code == "BandwidthLimitExceeded" ||
           code == "TooManyRequestsException";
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
    if (service_->credentials().is_anonymous())
      return "access is denied" + named +
             ", and no credentials were used; give them in storage_options, the AWS environment "
             "variables or a profile, or for a machine's role pip install 'lakesift[aws]'";
    return fmt::format(
        "access is denied{}; check the credentials, and that they have the permission s3:{}", named,
        method_ != "GET" ? "PutObject"
        : query_.empty() ? "GetObject"
                         : "ListBucket");
  }

 private:
  std::shared_ptr<Service> service_;
  std::string bucket_;
  std::string key_;
  std::string query_;
  std::string_view method_ = "GET";
  std::string body_hash_ = Sha256("");
};

}  // namespace lakesift::s3
