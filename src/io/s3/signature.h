#pragma once

#include "io/http/url.h"
#include "lakesift/storage.h"

namespace lakesift::s3 {

// `more`, and the headers that sign a request with AWS Signature Version 4. Requires the URL's path
// and query to be in canonical form: escaped strictly, and with the parameters in order.
Metadata Sign(const http::Url& url, const Metadata& more, const Credentials& credentials,
              std::string_view region, std::chrono::system_clock::time_point now,
              std::string_view method, std::string_view body_sha256);

}  // namespace lakesift::s3
