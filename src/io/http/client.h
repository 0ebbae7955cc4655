#pragma once

#include <optional>

#include "base/counters.h"
#include "io/http/transport.h"
#include "io/http/url.h"
#include "lakesift/storage.h"

namespace lakesift::http {

// Something that can be asked for over HTTP, and how its server wants that done. Thread-safe.
class Resource {
 public:
  virtual ~Resource() = default;

  virtual const Settings& settings() const = 0;
  virtual Url url() const = 0;
  // The same in every process. It may hold secrets.
  virtual std::string name() const { return url().ToString(); }
  // The header that tells its versions apart, where a response has it. In lower case.
  virtual const char* version_header() const { return "etag"; }
  // More headers for a request to `url`, which has the origin of url().
  virtual Metadata Authorise(const Url& url, const Metadata& headers) = 0;
  // Whether a refusal may pass by itself, although its status does not say so.
  virtual bool MayPass(const Response& /*refusal*/) const { return false; }
  // Learns from a refusal, such as of a region, and returns whether a new request may fare better.
  virtual bool Adapt(const Response& /*refusal*/) { return false; }
  // What a refusal means, and what to check.
  virtual std::string Explain(const Response& refusal) const = 0;
};

// One request, for as many attempts as it takes.
struct Call {
  // Readies the receiver for an attempt, and gives the headers that it needs.
  std::function<Metadata()> start;
  Receiver receive;
  // Judges a response that has ended, and may throw. Returns why it must be tried again, if it
  // must.
  std::function<std::optional<std::string>(const Response&)> finish;
  // Refusals that go to `finish` too, in place of an Error.
  std::vector<int> expected_refusals{};
  // Where redirects have led. It may start with where they led another call.
  std::optional<Url> redirect{};
  // What to post. It never follows a redirect to another origin.
  std::string form{};
  const char* method = nullptr;  // As in Exchange.
  // For a read of a file: whether a response that broke off has been of use. The call then ends,
  // and does not count as a failure.
  std::function<bool(const Response&)> salvage{};
  uint64_t expected_bytes = 0;  // As in Exchange.
};

// Makes the calls side by side. Follows redirects, and tries again after failures that may pass,
// with pauses that grow. Errors leave the resource's name to the caller, and hold no secret.
void Perform(Resource& resource, std::span<Call> calls, Counters& counters);

Settings SettingsFrom(const StorageOptions& options);

}  // namespace lakesift::http
