#include <pugixml.hpp>

#include <map>

#include "base/fail.h"
#include "base/runtime/lasting_mutex.h"
#include "base/text.h"
#include "io/azure/service.h"
#include "io/cloud/object_store.h"
#include "io/http/document.h"
#include "io/http/http_file.h"

// Azure's Blob service, which also serves accounts with a hierarchical namespace.
namespace lakesift {
namespace {

// Names with characters that XML lacks are escaped.
std::string NameOf(pugi::xml_node blob) {
  const pugi::xml_node name = blob.child("Name");
  return name.attribute("Encoded").as_bool() ? PercentDecoded(name.child_value())
                                             : name.child_value();
}

bool IsDirectory(pugi::xml_node blob) {
  return std::string_view(blob.child("Properties").child_value("ResourceType")) == "directory" ||
         blob.child("Metadata").child("hdi_isfolder").text().as_bool();
}

class AzureStore final : public ObjectStore {
 public:
  AzureStore(StorageOptions options, std::shared_ptr<CacheTiers> cache)
      : options_(std::move(options)), cache_(std::move(cache)) {}

  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) override {
    auto [location, service, url] = ContainerOf(path);
    if (location.key.empty()) Fail(ErrorKind::kNotFound, "the container has no data files");
    url.path += "/" + http::PercentEncoded(location.key, "/");
    std::shared_ptr<const InputFile> file = http::OpenFile(
        std::make_shared<TokenResource>(service, url), cache_, counters, {false, ListedSize(path)});
    // A directory reads as an empty blob.
    if (file->version().size == 0 && !ListPage({path + "/", "", true}).entries.empty())
      Fail(ErrorKind::kNotFound, "it is a folder");
    return file;
  }

 private:
  struct Container {
    Location location;
    std::shared_ptr<AzureService> service;
    http::Url url;
  };

  Container ContainerOf(const std::string& path) {
    Location location = Location::Of(path, "@$");
    const size_t at = location.bucket.find('@');
    const std::string host = at == std::string::npos ? "" : location.bucket.substr(at + 1);
    const std::lock_guard lock(mutex_);
    std::shared_ptr<AzureService>& service = services_[host];
    if (!service) service = AzureService::For(options_, host);
    http::Url url = service->endpoint();
    url.path += "/" + location.bucket.substr(0, at);
    return {std::move(location), service, std::move(url)};
  }

  std::optional<uint64_t> ListedSize(const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto found = sizes_.find(path);
    return found == sizes_.end() ? std::nullopt : std::optional(found->second);
  }

  bool can_start_after() const override { return false; }

  Page ListPage(const PageRequest& request) override {
    auto [location, service, url] = ContainerOf(request.prefix);
    url.AddParameter("restype", "container");
    url.AddParameter("comp", "list");
    url.AddParameter("include", "metadata");
    url.AddParameter("prefix", location.key);
    url.AddParameter("delimiter", request.stops_at_folders ? "/" : "");
    url.AddParameter("marker", request.token);
    TokenResource resource(service, url);
    pugi::xml_document document;
    const pugi::xml_node results = AskForXml(resource, "EnumerationResults", document);
    Page page{.next_token = results.child_value("NextMarker")};
    const std::lock_guard lock(mutex_);
    for (const pugi::xml_node blob : results.child("Blobs").children("Blob")) {
      const pugi::xml_node properties = blob.child("Properties");
      const uint64_t size = properties.child("Content-Length").text().as_ullong();
      Entry entry{location.root + NameOf(blob), size};
      if (const auto seconds = http::ParseDate(properties.child_value("Last-Modified")))
        entry.modified_millis = *seconds * 1000;
      if (IsDirectory(blob) || IsFolderMarker(entry)) continue;
      sizes_[entry.path] = size;
      page.entries.push_back(std::move(entry));
    }
    for (const pugi::xml_node folder : results.child("Blobs").children("BlobPrefix"))
      page.entries.push_back({location.root + NameOf(folder)});
    return page;
  }

  const StorageOptions options_;
  const std::shared_ptr<CacheTiers> cache_;
  BriefMutex mutex_;
  std::map<std::string, std::shared_ptr<AzureService>> services_;  // By host.
  // The service takes no range that counts from the end, so these spare a round trip.
  std::map<std::string, uint64_t> sizes_;
};

}  // namespace

std::unique_ptr<RemoteStore> MakeAzureStore(const StorageOptions& options,
                                            const std::shared_ptr<CacheTiers>& cache) {
  return std::make_unique<AzureStore>(options, cache);
}

}  // namespace lakesift
