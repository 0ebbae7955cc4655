#include "io/http/client.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <random>
#include <sstream>

#include "base/fail.h"
#include "base/runtime/fork_lock.h"
#include "base/text.h"
#include "io/remote_store.h"

namespace lakesift::http {
namespace {

using Milliseconds = std::chrono::milliseconds;

constexpr int kMostRedirects = 8;
constexpr int kMostAdaptations = 2;
constexpr Milliseconds kFirstPause(100);
constexpr Milliseconds kLongestPause(10'000);
constexpr std::chrono::seconds kLongestAskedPause(300);

bool IsRedirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool MayPass(int status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

[[noreturn]] void FailRefused(int status, const std::string& reason) {
  const std::string message = fmt::format("HTTP {}: {}", status, reason);
  if (status == 403) throw Forbidden(message);
  throw Error(status == 404 || status == 410 ? ErrorKind::kNotFound : ErrorKind::kIo, message);
}

// Retry-After holds seconds, or a time by the server's own clock.
std::chrono::seconds AskedPause(const Response& response) {
  const std::string_view asked = response.Header("retry-after");
  int64_t seconds = 0;
  if (std::from_chars(asked.data(), asked.data() + asked.size(), seconds).ptr != asked.data())
    return std::chrono::seconds(seconds);
  const int64_t now = ParseDate(response.Header("date")).value_or(time(nullptr));
  return std::chrono::seconds(ParseDate(asked).value_or(now) - now);
}

// Between half of a pause that doubles and all of it, so that clients do not return together.
Milliseconds PauseAfter(int failures, const Response& response) {
  const Milliseconds most =
      std::min<Milliseconds>(kFirstPause * (1 << std::min(failures - 1, 10)), kLongestPause);
  std::random_device random;
  const Milliseconds jittered(
      std::uniform_int_distribution<int64_t>(most.count() / 2, most.count())(random));
  return std::max<Milliseconds>(jittered, std::max(AskedPause(response), {}));
}

std::vector<std::string> ParametersOf(const std::string& query) {
  std::vector<std::string> parameters;
  std::istringstream in(query);
  for (std::string parameter; std::getline(in, parameter, '&');) parameters.push_back(parameter);
  return parameters;
}

bool IsCredential(const std::string& parameter) {
  static const LazyRE2 kName = {
      R"((?i)(?:[^=]*[-_.])?(?:sig|signature|secret|password|passwd|credentials?|auth|jwt)=|)"
      R"((?:(?:access|auth|api|id|private|security|session)[-_]?)?token=|)"
      R"((?:api|access|secret|awsaccess)[-_]?key(?:[-_]?id)?=|authorization=|x-(?:amz|goog)-)"};
  re2::StringPiece text(parameter);
  const auto no_fork = HoldOffFork();
  return RE2::Consume(&text, *kName);
}

// A server that repeats the whole of a query would hand its credentials to another host. The rest
// of it says what is wanted, and must go along. A query with only some of the same parameters is
// the other host's own.
std::string WithoutEchoedCredentials(const std::string& query, const std::string& own_query) {
  std::vector<std::string> parameters = ParametersOf(query);
  const std::vector<std::string> own = ParametersOf(own_query);
  const auto is_repeated = [&](const std::string& parameter) {
    return std::ranges::count(parameters, parameter) > 0;
  };
  if (own.empty() || !std::ranges::all_of(own, is_repeated)) return query;
  for (const std::string& parameter : own) {
    if (IsCredential(parameter)) std::erase(parameters, parameter);
  }
  return Join(parameters, "&");
}

// A call that has not yet succeeded.
class Attempts {
 public:
  Attempts(Resource& resource, Call& call)
      : resource_(&resource), call_(&call), has_borrowed_redirect_(call.redirect.has_value()) {}

  Exchange Start() {
    const Url own = resource_->url();
    url_ = call_->redirect.value_or(own);
    Metadata headers = call_->start();
    if (url_.Origin() == own.Origin()) {
      for (auto& header : resource_->Authorise(url_, headers)) headers.push_back(std::move(header));
    }
    return {url_.ToString(), std::move(headers),        call_->receive,       call_->form,
            call_->method,   call_->salvage != nullptr, call_->expected_bytes};
  }

  // Nothing once it has succeeded; else how long to pause before the next attempt.
  std::optional<Milliseconds> Judge(const Response& response) {
    if (!response.failure.empty() && !response.failure_may_pass)
      Fail(ErrorKind::kIo, "the request to {} failed: {}", url_.host, response.failure);
    const std::vector<int>& expected = call_->expected_refusals;
    if (!response.failure.empty() && response.is_success() && call_->salvage &&
        call_->salvage(response))
      return std::nullopt;
    const bool may_pass =
        MayPass(response.status) || (response.status >= 400 && resource_->MayPass(response));
    const bool is_refusal = response.status >= 300 && !may_pass;
    if (is_refusal && TriesElsewhere(response)) return Milliseconds(0);
    if (is_refusal &&
        std::find(expected.begin(), expected.end(), response.status) == expected.end()) {
      FailRefused(response.status, resource_->Explain(response));
    }
    const std::optional<std::string> problem = !response.failure.empty() ? response.failure
                                               : may_pass ? fmt::format("HTTP {}", response.status)
                                                          : call_->finish(response);
    if (!problem) return std::nullopt;
    if (++failures_ > resource_->settings().retries)
      Fail(ErrorKind::kIo, "gave up on {} after {}: {}", url_.host, Plural(failures_, "attempt"),
           *problem);
    if (const std::chrono::seconds asked = AskedPause(response); asked > kLongestAskedPause)
      Fail(ErrorKind::kIo, "gave up on {}, which asks for a pause of {} s: {}", url_.host,
           asked.count(), *problem);
    return PauseAfter(failures_, response);
  }

 private:
  bool TriesElsewhere(const Response& refusal) {
    const bool is_own = url_.Origin() == resource_->url().Origin() || !call_->redirect;
    // Another call's redirect may have been to a signed URL that has since expired.
    const bool starts_over = (std::exchange(has_borrowed_redirect_, false) &&
                              refusal.status >= 400 && refusal.status <= 410) ||
                             (is_own && adaptations_ < kMostAdaptations &&
                              resource_->Adapt(refusal) && ++adaptations_ > 0);
    if (starts_over) call_->redirect.reset();
    if (starts_over || !IsRedirect(refusal.status) || refusal.Header("location").empty())
      return starts_over;

    if (++redirects_ > kMostRedirects)
      Fail(ErrorKind::kIo, "gave up after {} redirects", kMostRedirects);
    Url target =
        WithPlace([] { return "a redirect cannot be followed"; },
                  [&] { return Url::Parse(std::string(refusal.Header("location")), &url_); });
    if (url_.scheme == "https" && target.scheme != "https")
      Fail(ErrorKind::kIo, "refused a redirect from HTTPS to {}", target.Origin());
    const Url own = resource_->url();
    const bool is_elsewhere = target.Origin() != own.Origin();
    if (is_elsewhere && call_->method != nullptr)
      Fail(ErrorKind::kIo, "refused to write along a redirect to {}", target.Origin());
    if (is_elsewhere && !call_->form.empty())
      Fail(ErrorKind::kIo, "refused to send credentials along a redirect to {}", target.Origin());
    target.user_info = is_elsewhere ? "" : own.user_info;
    if (is_elsewhere) target.query = WithoutEchoedCredentials(target.query, own.query);
    call_->redirect = std::move(target);
    return true;
  }

  Resource* resource_;
  Call* call_;
  bool has_borrowed_redirect_;
  Url url_{};
  int failures_ = 0;
  int redirects_ = 0;
  int adaptations_ = 0;
};

}  // namespace

void Perform(Resource& resource, std::span<Call> calls, Counters& counters) {
  std::vector<Attempts> pending;
  for (Call& call : calls) pending.emplace_back(resource, call);
  for (Milliseconds longest(0); !pending.empty();) {
    std::vector<Exchange> exchanges;
    for (Attempts& attempts : pending) exchanges.push_back(attempts.Start());
    Send(exchanges, resource.settings(), std::exchange(longest, {}));
    counters.Add(&Metrics::requests, exchanges.size());

    std::vector<Attempts> unfinished;
    for (size_t i = 0; i < pending.size(); ++i) {
      counters.Add(&Metrics::bytes_read, exchanges[i].response.body_bytes);
      const std::optional<Milliseconds> pause = pending[i].Judge(exchanges[i].response);
      if (pause) unfinished.push_back(pending[i]);
      longest = std::max(longest, pause.value_or(longest));
    }
    pending = std::move(unfinished);
  }
}

Settings SettingsFrom(const StorageOptions& options) {
  return {options.ca_bundle.empty() ? FindCaBundle() : options.ca_bundle, options.connect_timeout,
          options.stall_timeout, options.retries};
}

}  // namespace lakesift::http
