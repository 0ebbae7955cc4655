#include <re2/re2.h>

#include <fstream>

#include "base/runtime/fork_lock.h"
#include "base/system.h"
#include "base/text.h"
#include "column/text/json_tree.h"
#include "io/cloud/object_store.h"
#include "io/cloud/token_service.h"
#include "io/http/document.h"
#include "io/http/http_file.h"

// The data sets of the Hugging Face Hub.
namespace lakesift {
namespace {

// hf://datasets/OWNER/NAME@REVISION/PATH
struct HubPath {
  static HubPath Of(const std::string& text) {
    static const LazyRE2 kForm = {R"((?s)((?i:hf)://datasets/([\w.-]+/[\w.-]+))"
                                  R"((?:@(refs/convert/[\w.-]+|refs/pr/\d+|[^/]+))?)(?:/(.*))?)"};
    HubPath parts;
    const auto no_fork = HoldOffFork();
    if (!RE2::FullMatch(text, *kForm, &parts.root, &parts.repository, &parts.revision, &parts.path))
      Fail(ErrorKind::kInvalidArgument,
           "it is not of the form hf://datasets/OWNER/NAME[@REVISION]/PATH");
    parts.root += "/";
    parts.revision =
        http::PercentEncoded(parts.revision.empty()         ? "main"
                             : parts.revision == "~parquet" ? "refs/convert/parquet"
                                                            : PercentDecoded(parts.revision));
    return parts;
  }

  std::string root;
  std::string repository;
  std::string revision;  // Escaped.
  std::string path;
};

StorageOptions WithHubDefaults(StorageOptions options) {
  if (options.endpoint.empty()) options.endpoint = FirstVariable({"HF_ENDPOINT"}, "huggingface.co");
  if (KeepOwnToken(options)) return options;
  std::string& token = options.credentials.session_token;
  token = Trim(FirstVariable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}));
  const std::string caches = FirstVariable({"XDG_CACHE_HOME"}, "~/.cache");
  const std::string home = FirstVariable({"HF_HOME"}, caches + "/huggingface");
  if (token.empty())
    std::ifstream(WithHome(FirstVariable({"HF_TOKEN_PATH"}, home + "/token"))) >> token;
  return options;
}

// The target of `Link: <...>; rel="next"`.
std::string NextLink(const http::Response& response) {
  const std::string_view links = response.Header("link");
  const size_t end = links.rfind('>', links.find("rel=\"next\""));
  const size_t start = links.rfind('<', end);
  if (links.find("rel=\"next\"") == std::string_view::npos || start == std::string_view::npos)
    return "";
  return std::string(links.substr(start + 1, end - start - 1));
}

class HubService final : public TokenService {
 public:
  using TokenService::TokenService;

  std::string CodeOf(const http::Response& refusal) const override {
    return WordIn(refusal.Header("x-error-code"));
  }
};

class HubStore final : public ObjectStore {
 public:
  HubStore(const StorageOptions& options, std::shared_ptr<CacheTiers> cache)
      : endpoint_(ParseEndpoint(options.endpoint)),
        service_(std::make_shared<HubService>(options, "set HF_TOKEN, or run `hf auth login`")),
        cache_(std::move(cache)) {}

  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) override {
    const HubPath file = HubPath::Of(path);
    if (file.path.empty()) Fail(ErrorKind::kNotFound, "the data set has no data files");
    http::Url url = endpoint_;
    url.path += fmt::format("/datasets/{}/resolve/{}/{}", file.repository, file.revision,
                            http::PercentEncoded(file.path, "/"));
    return http::OpenFile(std::make_shared<TokenResource>(service_, url), cache_, counters);
  }

 private:
  bool can_start_after() const override { return false; }

  // It lists whole folders only.
  Page ListPage(const PageRequest& request) override {
    const HubPath prefix = HubPath::Of(request.prefix);
    const size_t slash = prefix.path.rfind('/');
    http::Url url = endpoint_;
    url.path += fmt::format("/api/datasets/{}/tree/{}", prefix.repository, prefix.revision);
    if (slash != std::string::npos)
      url.path += "/" + http::PercentEncoded(prefix.path.substr(0, slash));
    url.query = request.stops_at_folders ? "recursive=false" : "recursive=true";
    // Only its query is taken, so that the token goes nowhere else.
    if (!request.token.empty()) url.query = http::Url::Parse(request.token, &url).query;
    TokenResource resource(service_, url);
    const http::Document answer = Ask(resource, {.expected_refusals = {404}});
    if (answer.response.status == 404) {
      if (answer.response.Header("x-error-code") == "EntryNotFound") return {};
      Fail(ErrorKind::kNotFound, "HTTP 404: {}", service_->Explain(answer.response));
    }
    return ReadDocument("the listing", answer.body, [&](const JsonTree& json) {
      Page page{.next_token = NextLink(answer.response)};
      for (const JsonTree& item : json.items()) {
        const std::string& name = item.Required("path").text();
        if (!name.starts_with(prefix.path)) continue;
        if (item.Required("type").text() == "file") {
          page.entries.push_back({prefix.root + name, CountOrNothing(item["size"])});
        } else if (request.stops_at_folders) {
          page.entries.push_back({prefix.root + name + "/"});
        }
      }
      return page;
    });
  }

  const http::Url endpoint_;
  const std::shared_ptr<TokenService> service_;
  const std::shared_ptr<CacheTiers> cache_;
};

}  // namespace

std::unique_ptr<RemoteStore> MakeHubStore(const StorageOptions& options,
                                          const std::shared_ptr<CacheTiers>& cache) {
  return std::make_unique<HubStore>(WithHubDefaults(options), cache);
}

}  // namespace lakesift
