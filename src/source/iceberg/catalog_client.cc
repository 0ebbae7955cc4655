#include "source/iceberg/catalog_client.h"

#include <algorithm>

#include "base/terminal_text.h"
#include "base/text.h"
#include "io/http/document.h"
#include "table/metadata_files.h"

namespace lakesift::iceberg {
namespace {

constexpr std::string_view kHeaderPrefix = "header.";
constexpr std::string_view kAskForKeys = "x-iceberg-access-delegation";

// As other Iceberg clients spell them, though "_" may stand for "-".
Properties CheckedOptions(const Properties& given) {
  const std::vector<std::string> known = {
      "warehouse",         "token",    "credential", "client-id", "client-secret", "scope",
      "oauth2-server-uri", "audience", "resource",   "prefix"};
  Properties options;
  for (const auto& [spelt, value] : given) {
    std::string name = spelt;
    if (!name.starts_with(kHeaderPrefix)) std::ranges::replace(name, '_', '-');
    if (std::ranges::count(known, name) == 0 && !name.starts_with(kHeaderPrefix) &&
        !name.starts_with("s3.") && !name.starts_with("client."))
      Fail(ErrorKind::kInvalidArgument,
           "there is no catalog option '{}'; the choices are {}, header.* and s3.*", spelt,
           Join(known, ", "));
    options[name] = value;
  }
  return options;
}

std::string Get(const Properties& properties, const std::string& name,
                const std::string& otherwise = "") {
  const auto found = properties.find(name);
  return found == properties.end() ? otherwise : found->second;
}

void Override(Properties& properties, const JsonTree& json) {
  for (const auto& [name, value] : json.members())
    properties[name] = value.is_text() ? value.text() : value.ToJson();
}

class Endpoint final : public http::Resource {
 public:
  Endpoint(http::Url url, const http::Settings& settings, Metadata headers, bool is_sign_in)
      : url_(std::move(url)),
        settings_(settings),
        headers_(std::move(headers)),
        is_sign_in_(is_sign_in) {
    for (const auto& [name, value] : headers_) {
      if ((name + value).find_first_of({"\r\n\0", 3}) != std::string::npos)
        Fail(ErrorKind::kInvalidArgument, "a token or a header holds a line break");
    }
  }

  const http::Settings& settings() const override { return settings_; }
  http::Url url() const override { return url_; }
  Metadata Authorise(const http::Url& /*url*/, const Metadata& /*headers*/) override {
    return headers_;
  }

  // Some catalogs refuse a table if they cannot give keys to it, which the environment may have.
  bool Adapt(const http::Response& refusal) override {
    return (refusal.status == 400 || refusal.status == 403) &&
           std::erase_if(headers_, [](const auto& header) { return header.first == kAskForKeys; }) >
               0;
  }

  // What a server says about credentials may repeat them, so that is not quoted.
  std::string Explain(const http::Response& refusal) const override {
    if (is_sign_in_)
      return "signing in was refused; check credential, scope and oauth2-server-uri in "
             "catalog_options";
    if (refusal.status == 401 || refusal.status == 403 || refusal.status == 419)
      return "access is denied; check token or credential in catalog_options";
    std::string text =
        refusal.status == 404
            ? "not found; check the catalog's URL, the warehouse and the table's name"
            : "the request was refused";
    try {
      return text + " (" +
             Shortened(Printable(JsonTree::Parse(refusal.error_body)["error"]["message"].text()),
                       300) +
             ")";
    } catch (const Error&) {
      return text;
    }
  }

  JsonTree Ask(std::string form = "") {
    const std::string body =
        http::Ask(*this, {.form = std::move(form), .most_bytes = kMostDocumentBytes}).body;
    return ReadDocument("its answer", body, [](JsonTree json) { return json; });
  }

 private:
  http::Url url_;
  const http::Settings& settings_;
  Metadata headers_;
  bool is_sign_in_;
};

http::Url CatalogUrl(const std::string& url) {
  return WithPlace([] { return "catalog takes the http:// or https:// URL of a REST catalog"; },
                   [&] { return http::Url::Parse(url); });
}

class Client {
 public:
  Client(const CatalogTable& table, const StorageOptions& storage)
      : settings_(http::SettingsFrom(storage)),
        base_(CatalogUrl(table.url)),
        options_(CheckedOptions(table.options)) {
    while (base_.path.ends_with('/')) base_.path.pop_back();
    if (base_.path.ends_with("/v1")) base_.path.resize(base_.path.size() - 3);
    std::map<std::string, std::string> headers;
    if (!HasOwnKeys(storage) && !options_.contains("s3.access-key-id"))
      headers[std::string(kAskForKeys)] = "vended-credentials";
    const std::string token = options_.contains("token") ? options_.at("token") : SignIn();
    if (!token.empty()) headers["authorization"] = "Bearer " + token;
    for (const auto& [option, value] : options_) {
      if (option.starts_with(kHeaderPrefix))
        headers[AsciiLowered(option.substr(kHeaderPrefix.size()))] = value;
    }
    headers_.assign(headers.begin(), headers.end());
  }

  LoadedTable Load(const std::string& name) const {
    const size_t last_dot = name.rfind('.');
    if (last_dot == std::string::npos || last_dot == 0 || last_dot + 1 == name.size())
      Fail(ErrorKind::kInvalidArgument, "a table is named with its namespace, as in db.events");
    Properties properties = Configure();
    std::string path;
    if (const std::string prefix = Get(properties, "prefix"); !prefix.empty())
      path = http::PercentEncoded(prefix, "/%:") + (prefix.ends_with('/') ? "" : "/");
    path += "namespaces/";
    const std::string separator =
        http::PercentEncoded(Get(properties, "namespace-separator", "%1F"), "%");
    for (const char c : name.substr(0, last_dot))
      path += c == '.' ? separator : http::PercentEncoded({&c, 1});
    JsonTree answer =
        Endpoint(UrlOf(path + "/tables/" + http::PercentEncoded(name.substr(last_dot + 1))),
                 settings_, headers_, false)
            .Ask();
    AsBadData([&] {
      Override(properties, answer["config"]);
      Override(properties, CredentialsFor(answer));
    });
    return {std::move(answer), std::move(properties)};
  }

 private:
  http::Url UrlOf(const std::string& path, std::string query = "") const {
    return {base_.scheme, base_.host, base_.path + "/v1/" + path, std::move(query),
            base_.user_info};
  }

  // OAuth's client credentials. Empty without any.
  std::string SignIn() const {
    std::string id = Get(options_, "client-id");
    std::string secret = Get(options_, "client-secret", Get(options_, "credential"));
    if (secret.empty()) return "";
    if (const size_t colon = secret.find(':');
        !options_.contains("client-secret") && colon != std::string::npos) {
      id = secret.substr(0, colon);
      secret.erase(0, colon + 1);
    }
    std::string form = "grant_type=client_credentials";
    const Metadata fields = {{"client_id", id},
                             {"client_secret", secret},
                             {"scope", Get(options_, "scope", "catalog")},
                             {"audience", Get(options_, "audience")},
                             {"resource", Get(options_, "resource")}};
    for (const auto& [name, value] : fields) {
      if (!value.empty()) form += "&" + name + "=" + http::PercentEncoded(value);
    }
    const std::string server = Get(options_, "oauth2-server-uri");
    const JsonTree answer =
        Endpoint(server.empty() ? UrlOf("oauth/tokens") : http::Url::Parse(server), settings_, {},
                 true)
            .Ask(std::move(form));
    return AsBadData([&] { return answer.Required("access_token").text(); });
  }

  Properties Configure() const {
    const std::string warehouse = Get(options_, "warehouse");
    const JsonTree answer =
        Endpoint(UrlOf("config",
                       warehouse.empty() ? "" : "warehouse=" + http::PercentEncoded(warehouse)),
                 settings_, headers_, false)
            .Ask();
    Properties properties;
    AsBadData([&] {
      Override(properties, answer["defaults"]);
      for (const auto& [name, value] : options_) properties[name] = value;
      Override(properties, answer["overrides"]);
    });
    return properties;
  }

  // Those for the longest prefix of the table's location, or else for a folder beneath it.
  static JsonTree CredentialsFor(const JsonTree& answer) {
    const std::string location =
        NormalPath(answer.Required("metadata").Required("location").text()) + "/";
    const JsonTree* best = nullptr;
    size_t best_fit = 0;
    for (const JsonTree& entry : answer["storage-credentials"].items()) {
      const std::string& prefix = entry.Required("prefix").text();
      const std::string normal = NormalPath(prefix);
      const size_t fit = location.starts_with(normal)   ? normal.size() + 2
                         : normal.starts_with(location) ? 1
                                                        : 0;
      if (fit <= best_fit) continue;
      best = &entry;
      best_fit = fit;
    }
    return best != nullptr ? (*best)["config"] : JsonTree();
  }

  http::Settings settings_;
  http::Url base_;
  Properties options_;
  Metadata headers_;
};

}  // namespace

bool HasOwnKeys(const StorageOptions& storage) {
  return storage.file_system || storage.anonymous || storage.refresh_credentials ||
         !storage.profile.empty() || !storage.credentials.access_key_id.empty();
}

LoadedTable LoadTable(const CatalogTable& table, const StorageOptions& storage) {
  return WithPlace(
      [&] { return fmt::format("{} in the catalog {}", table.name, http::Redacted(table.url)); },
      [&] { return Client(table, storage).Load(table.name); });
}

}  // namespace lakesift::iceberg
