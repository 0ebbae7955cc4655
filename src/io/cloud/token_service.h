#pragma once

#include "io/cloud/credentials.h"
#include "io/http/client.h"

namespace lakesift {

// What all requests to a service share that takes a bearer token. Thread-safe.
class TokenService {
 public:
  // `where_to_sign_in` ends the message for a refusal of an anonymous request.
  TokenService(const StorageOptions& options, std::string where_to_sign_in);
  virtual ~TokenService() = default;

  const http::Settings& settings() const { return settings_; }
  CredentialCache& credentials() { return credentials_; }

  virtual Metadata Authorise(const http::Url& url, const Metadata& headers);
  // The service's own name for what went wrong, if it has one.
  virtual std::string CodeOf(const http::Response& /*refusal*/) const { return ""; }
  std::string Explain(const http::Response& refusal) const;

 private:
  const http::Settings settings_;
  const Metadata headers_;
  const bool has_signed_urls_;
  const std::string where_to_sign_in_;
  CredentialCache credentials_;
};

// An object of such a service, or a page of a listing.
class TokenResource final : public http::Resource {
 public:
  TokenResource(std::shared_ptr<TokenService> service, http::Url url,
                const char* version_header = "etag")
      : service_(std::move(service)), url_(std::move(url)), version_header_(version_header) {}

  const http::Settings& settings() const override { return service_->settings(); }
  http::Url url() const override { return url_; }
  const char* version_header() const override { return version_header_; }
  Metadata Authorise(const http::Url& url, const Metadata& headers) override {
    return service_->Authorise(url, headers);
  }
  bool Adapt(const http::Response& refusal) override {
    return (refusal.status == 401 || refusal.status == 403) && service_->credentials().Distrust();
  }
  std::string Explain(const http::Response& refusal) const override {
    return service_->Explain(refusal);
  }

 private:
  std::shared_ptr<TokenService> service_;
  http::Url url_;
  const char* version_header_;
};

// Whether the options say who asks, so that nothing is taken from the environment. AWS's keys are
// not for other services, and are dropped.
bool KeepOwnToken(StorageOptions& options);

}  // namespace lakesift
