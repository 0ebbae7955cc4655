#include <pugixml.hpp>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "io/http/http_file.h"
#include "io/remote_store.h"
#include "io/s3/service.h"
#include "io/s3/upload.h"

namespace lakesift {
namespace s3 {
namespace {

class S3Store final : public ObjectStore {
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

  bool is_writable() const override { return true; }

  void Upload(const std::string& path, const std::string& local_path,
              const std::function<void()>& check) override {
    s3::Upload(service_, Location::Of(path), local_path, check);
  }

  void Remove(const std::string& path) override { s3::Remove(service_, Location::Of(path)); }

 private:
  Page ListPage(const PageRequest& request) override {
    const Location prefix = Location::Of(request.prefix);
    // The signature needs them in this order.
    http::Url url;
    url.AddParameter("continuation-token", request.token);
    url.AddParameter("delimiter", request.stops_at_folders ? "/" : "");
    url.AddParameter("encoding-type", "url");
    url.query += "&list-type=2&prefix=" + http::PercentEncoded(prefix.key);
    if (!request.after.empty()) url.AddParameter("start-after", Location::Of(request.after).key);
    S3Resource resource(service_, prefix.bucket, "", url.query);
    pugi::xml_document document;
    const pugi::xml_node result = AskForXml(resource, "ListBucketResult", document);

    const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
    const auto path_of = [&](std::string key) {
      // Here, unlike in a path, a plus is a space.
      if (is_encoded) std::replace(key.begin(), key.end(), '+', ' ');
      return prefix.root + (is_encoded ? PercentDecoded(key) : key);
    };
    Page page;
    for (const pugi::xml_node object : result.children("Contents")) {
      Entry entry{path_of(object.child_value("Key")), object.child("Size").text().as_ullong(),
                  MillisIn(object.child_value("LastModified"))};
      if (!IsFolderMarker(entry)) page.entries.push_back(std::move(entry));
    }
    for (const pugi::xml_node folder : result.children("CommonPrefixes"))
      page.entries.push_back({path_of(folder.child_value("Prefix"))});
    if (!result.child("IsTruncated").text().as_bool()) return page;
    page.next_token = result.child_value("NextContinuationToken");
    if (page.next_token.empty())
      Fail(ErrorKind::kIo, "the listing is incomplete, and the server does not say how to go on");
    return page;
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
