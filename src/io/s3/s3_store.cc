#include <pugixml.hpp>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/parse_value.h"
#include "io/http/http_file.h"
#include "io/remote_store.h"
#include "io/s3/service.h"
#include "io/s3/upload.h"

namespace lakesift {
namespace s3 {
namespace {

// A page has 1,000 keys of at most 1,024 bytes, each perhaps escaped.
constexpr size_t kMostPageBytes = size_t{32} << 20;

class S3Store final : public RemoteStore {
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

  std::vector<Entry> Children(const std::string& folder) override {
    return List(Location::Of(folder), true);
  }
  std::vector<Entry> SomeChildren(const std::string& folder, const std::string& after,
                                  const EnoughEntries& is_enough) override {
    return List(Location::Of(folder), true, after, is_enough);
  }

  std::vector<Entry> Descendants(const std::string& prefix) override {
    return List(Location::Of(prefix), false);
  }

  void Upload(const std::string& path, const std::string& local_path,
              const std::function<void()>& check) override {
    s3::Upload(service_, Location::Of(path), local_path, check);
  }

  void Remove(const std::string& path) override { s3::Remove(service_, Location::Of(path)); }

 private:
  std::vector<Entry> List(const Location& prefix, bool stops_at_folders,
                          const std::string& after = "",
                          const EnoughEntries& is_enough = nullptr) const {
    std::vector<Entry> entries;
    for (std::string token;;) {
      pugi::xml_document document;
      const pugi::xml_node page = FetchPage(
          prefix.bucket,
          fmt::format(
              "{}{}encoding-type=url&list-type=2&prefix={}{}",
              token.empty() ? "" : "continuation-token=" + http::PercentEncoded(token) + "&",
              stops_at_folders ? "delimiter=%2F&" : "", http::PercentEncoded(prefix.key),
              after.empty() ? "" : "&start-after=" + http::PercentEncoded(prefix.key + after)),
          document);
      const bool is_encoded = std::string_view(page.child_value("EncodingType")) == "url";
      const auto path_of = [&](std::string key) {
        // Here, unlike in a path, a plus is a space.
        if (is_encoded) std::replace(key.begin(), key.end(), '+', ' ');
        return prefix.root + (is_encoded ? PercentDecoded(key) : key);
      };
      for (const pugi::xml_node object : page.children("Contents")) {
        Entry entry{path_of(object.child_value("Key")), object.child("Size").text().as_ullong()};
        if (const std::optional<Int128> nanos = ParseInstant(object.child_value("LastModified")))
          entry.modified_millis = static_cast<int64_t>(*nanos / 1'000'000);
        // Tools leave empty objects that stand for folders.
        if (!entry.is_folder() && !entry.path.ends_with("_$folder$"))
          entries.push_back(std::move(entry));
      }
      for (const pugi::xml_node folder : page.children("CommonPrefixes"))
        entries.push_back({path_of(folder.child_value("Prefix"))});
      if (!page.child("IsTruncated").text().as_bool() || (is_enough && is_enough(entries)))
        return entries;
      const std::string_view next = page.child_value("NextContinuationToken");
      if (next.empty() || next == token)
        Fail(ErrorKind::kIo, "the listing is incomplete, and the server does not say how to go on");
      token = next;
    }
  }

  pugi::xml_node FetchPage(const std::string& bucket, std::string query,
                           pugi::xml_document& document) const {
    std::string body;
    const auto start = [&] {
      body.clear();
      return Metadata();
    };
    const auto receive = [&](const http::Response&, std::span<const uint8_t> bytes) {
      return (body += AsText(bytes)).size() < kMostPageBytes;
    };
    // Even a success can carry an error, or half of a document.
    const auto finish = [&](const http::Response&) -> std::optional<std::string> {
      const bool is_valid =
          document.load_buffer(body.data(), body.size()) && document.child("ListBucketResult");
      return is_valid ? std::nullopt
                      : std::optional("the listing is not valid XML of the expected kind");
    };
    S3Resource resource(service_, bucket, "", std::move(query));
    http::Call call{start, receive, finish};
    Counters uncounted;
    Perform(resource, {&call, 1}, uncounted);
    return document.child("ListBucketResult");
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
