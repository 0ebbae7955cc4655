#pragma once

#include "io/cloud/token_service.h"

namespace lakesift {

// One storage account of Azure, and how to sign in to it.
class AzureService final : public TokenService {
 public:
  // `host` is what a URL has after its container's name, and may be empty.
  static std::shared_ptr<AzureService> For(StorageOptions options, const std::string& host);
  // Requires the options' account, endpoint and credentials to be complete.
  explicit AzureService(const StorageOptions& options);

  // With the shared access signature, if there is one.
  const http::Url& endpoint() const { return endpoint_; }

  Metadata Authorise(const http::Url& url, const Metadata& headers) override;
  std::string CodeOf(const http::Response& refusal) const override;

 private:
  std::string account_;
  http::Url endpoint_;
};

}  // namespace lakesift
