#include "io/http/http_file.h"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/bits.h"
#include "base/fail.h"
#include "io/cache/remote_files.h"
#include "io/output_file.h"
#include "io/remote_store.h"

namespace lakesift::http {
namespace {

// Enough for most footers and the page indexes before them, and it takes far less than a round
// trip.
constexpr uint64_t kTailBytes = uint64_t{256} << 10;
// One connection to an object store is slow, so larger reads use several.
constexpr uint64_t kMostRequestBytes = uint64_t{4} << 20;

// What "Content-Range: bytes 10-19/100" says.
struct ContentRange {
  static std::optional<ContentRange> Of(const Response& response) {
    std::string_view text = response.Header("content-range");
    uint64_t numbers[3] = {};
    for (size_t i = 0; i < 3; ++i) {
      const std::string_view before = i == 0 ? "bytes " : i == 1 ? "-" : "/";
      if (!text.starts_with(before)) return std::nullopt;
      const auto [end, error] =
          std::from_chars(text.data() + before.size(), text.data() + text.size(), numbers[i]);
      if (error != std::errc()) return std::nullopt;
      text.remove_prefix(end - text.data());
    }
    if (numbers[0] > numbers[1] || numbers[1] >= numbers[2]) return std::nullopt;
    return ContentRange{{numbers[0], numbers[1] - numbers[0] + 1}, numbers[2]};
  }

  ByteRange range;
  uint64_t file_size;
};

// Some servers give a part with the status of a whole.
bool IsPart(const Response& response) {
  return response.status != 200 || !response.Header("content-range").empty();
}

std::string TagOf(const Response& response) {
  return std::string(response.Header(response.Header("etag").empty() ? "last-modified" : "etag"));
}

// Whether a later version of the file would surely have another tag. A date may not, and nor may an
// ETag that is weak or, as nginx's are, made from the date.
bool HasSettledTag(const Response& response) {
  const auto time_of = [&](const char* header) {
    return curl_getdate(std::string(response.Header(header)).c_str(), nullptr);
  };
  const time_t modified = time_of("last-modified");
  const std::string_view etag = response.Header("etag");
  if (!etag.empty() && !etag.starts_with("W/") &&
      etag.find(fmt::format("{:x}", modified)) == std::string_view::npos)
    return true;
  return modified >= 0 && time_of("date") - modified > kSettlingTime.count();
}

[[noreturn]] void FailChanged() {
  Fail(ErrorKind::kIo, "the object changed while it was being read");
}

[[noreturn]] void FailRange(const Response& response) {
  Fail(ErrorKind::kIo, "the server answered with the wrong bytes (HTTP {}, Content-Range '{}')",
       response.status, response.Header("content-range"));
}

// Fills one buffer. An attempt goes on from where the last one stopped.
class RangeReader {
 public:
  RangeReader(const FileVersion& version, ReadRequest request)
      : version_(version), left_(request) {}

  bool is_done() const { return left_.out.empty(); }

  Call MakeCall(const std::optional<Url>& redirect) {
    return {[this] { return Start(); },
            [this](const Response& response, std::span<const uint8_t> bytes) {
              return Receive(response, bytes);
            },
            [this](const Response& response) { return Finish(response); },
            {412, 416},
            redirect};
  }

 private:
  Metadata Start() {
    // The last attempt may have failed with all its bytes in hand.
    asked_ = is_done() ? ByteRange{left_.offset - 1, 1} : ByteRange{left_.offset, left_.out.size()};
    Metadata headers = {{"Range", fmt::format("bytes={}-{}", asked_.offset, asked_.end() - 1)}};
    // A weak ETag matches nothing; it and a date are still compared when the response comes.
    if (version_.tag.starts_with('"')) headers.emplace_back("If-Match", version_.tag);
    return headers;
  }

  // Where the response's body starts in the file. Throws unless it is of this version.
  uint64_t BodyOffset(const Response& response) const {
    if (const std::string tag = TagOf(response);
        !tag.empty() && !version_.tag.empty() && tag != version_.tag)
      FailChanged();
    if (!IsPart(response)) {
      if (const std::string_view length = response.Header("content-length");
          !length.empty() && length != std::to_string(version_.size))
        FailChanged();
      return 0;
    }
    const auto content = ContentRange::Of(response);
    if (content && content->file_size != version_.size) FailChanged();
    if (!content || content->range.offset > asked_.offset || content->range.end() <= asked_.offset)
      FailRange(response);
    return content->range.offset;
  }

  bool Receive(const Response& response, std::span<const uint8_t> bytes) {
    if (response.body_bytes == 0) body_offset_ = BodyOffset(response);
    bytes = bytes.subspan(std::min<uint64_t>(
        bytes.size(), left_.offset - std::min(left_.offset, body_offset_ + response.body_bytes)));
    const size_t size = std::min(bytes.size(), left_.out.size());
    std::memcpy(left_.out.data(), bytes.data(), size);
    left_ = {left_.offset + size, left_.out.subspan(size)};
    // A body that ends here is read to its end, so that its connection can be used again.
    return size == bytes.size();
  }

  std::optional<std::string> Finish(const Response& response) const {
    if (!response.is_success()) FailChanged();
    BodyOffset(response);
    // A server may give less than it was asked for, if it says so.
    const auto content = ContentRange::Of(response);
    if (is_done() || (content && left_.offset == content->range.end())) return std::nullopt;
    return "the response was cut short";
  }

  const FileVersion& version_;
  ReadRequest left_;
  ByteRange asked_;
  uint64_t body_offset_ = 0;
};

std::string SharedNameOf(const Resource& resource, const FileVersion& version) {
  return fmt::format("remote {} {}\n{}", version.size, version.tag, resource.name());
}

class HttpFile final : public InputFile {
 public:
  HttpFile(std::shared_ptr<Resource> resource, std::optional<Url> redirect, FileVersion version,
           bool is_settled, Bytes tail)
      : resource_(std::move(resource)),
        redirect_(std::move(redirect)),
        version_(std::move(version)),
        is_settled_(is_settled),
        tail_(std::move(tail)) {}

  const FileVersion& version() const override { return version_; }
  bool is_remote() const override { return true; }
  std::string shared_name() const override {
    return is_settled_ ? SharedNameOf(*resource_, version_) : "";
  }
  bool may_change_unseen() const override {
    return version_.tag.empty() && tail_.size() < version_.size;
  }

  void Read(std::span<const ReadRequest> requests, Counters& counters) const override {
    const uint64_t tail_offset = version_.size - tail_.size();
    std::vector<RangeReader> readers;
    for (const auto [offset, out] : requests) {
      const uint64_t missing =
          std::min<uint64_t>(out.size(), tail_offset - std::min(tail_offset, offset));
      if (missing < out.size())
        std::memcpy(&out[missing], tail_.data() + (offset + missing - tail_offset),
                    out.size() - missing);
      if (missing == 0) continue;
      const uint64_t part = CeilDiv(missing, CeilDiv(missing, kMostRequestBytes));
      for (uint64_t done = 0; done < missing; done += part)
        readers.emplace_back(
            version_,
            ReadRequest{offset + done, out.subspan(done, std::min(part, missing - done))});
    }
    for (;;) {
      std::vector<Call> calls;
      for (RangeReader& reader : readers) {
        if (!reader.is_done()) calls.push_back(reader.MakeCall(redirect_));
      }
      if (calls.empty()) return;
      Perform(*resource_, calls, counters);
    }
  }

 private:
  std::shared_ptr<Resource> resource_;
  std::optional<Url> redirect_;
  FileVersion version_;
  bool is_settled_;
  Bytes tail_;
};

// A whole file that was downloaded, under the version that its server gave.
class DownloadedFile final : public InputFile {
 public:
  DownloadedFile(Descriptor copy, std::string tag)
      : copy_(AdoptLocalFile(std::move(copy))), version_{copy_->version().size, std::move(tag)} {}

  const FileVersion& version() const override { return version_; }

  void Read(std::span<const ReadRequest> requests, Counters& /*counters*/) const override {
    Counters uncounted;
    copy_->Read(requests, uncounted);
  }

 private:
  std::unique_ptr<InputFile> copy_;
  FileVersion version_;
};

// The first request for a file, which shows its size and version.
class Opener {
 public:
  std::shared_ptr<const InputFile> Open(std::shared_ptr<Resource> resource, Counters& counters) {
    Call call{[this] { return Start(); },
              [this](const Response& response, std::span<const uint8_t> bytes) {
                return Receive(response, bytes);
              },
              [this](const Response& response) { return Finish(response); },
              {400, 416, 501}};
    Perform(*resource, {&call, 1}, counters);
    // Some servers take no range that counts from the end. An empty object has no range at all.
    if (!last_.is_success() || gave_up_) {
      range_ = "bytes=0-0";
      call.expected_refusals = {416};
      Perform(*resource, {&call, 1}, counters);
    }
    if (!last_.is_success() && last_.Header("content-range") != "bytes */0") {
      range_.clear();
      call.expected_refusals.clear();
      Perform(*resource, {&call, 1}, counters);
    }
    if (copy_) return std::make_shared<DownloadedFile>(std::move(*copy_), TagOf(last_));
    const auto content = ContentRange::Of(last_);
    const uint64_t size = content ? content->file_size : body_.size();
    const bool is_tail = !content || content->range.end() == size;
    return std::make_shared<HttpFile>(std::move(resource), call.redirect,
                                      FileVersion{size, TagOf(last_)}, HasSettledTag(last_),
                                      is_tail ? Bytes::CopyOf(AsBytes(body_)) : Bytes());
  }

 private:
  Metadata Start() {
    body_.clear();
    copy_.reset();
    gave_up_ = false;
    return range_.empty() ? Metadata() : Metadata{{"Range", range_}};
  }

  bool Receive(const Response& response, std::span<const uint8_t> bytes) {
    body_ += AsText(bytes);
    if (!copy_ && body_.size() <= kTailBytes) return true;
    if (IsPart(response)) FailRange(response);
    // This server may yet take a range that counts from the start.
    gave_up_ = range_.starts_with("bytes=-") && response.Header("accept-ranges") == "bytes";
    if (gave_up_) return false;
    if (!copy_) copy_.emplace(TemporaryFile());
    if (const int error = WriteAll(copy_->get(), std::exchange(body_, {})))
      FailSystem("cannot write a temporary file", error);
    return true;
  }

  std::optional<std::string> Finish(const Response& response) {
    last_ = response;
    if (!response.is_success() || !IsPart(response)) return std::nullopt;
    const auto content = ContentRange::Of(response);
    if (!content || content->range.length < body_.size()) FailRange(response);
    return content->range.length > body_.size()
               ? std::optional<std::string>("the response was cut short")
               : std::nullopt;
  }

  std::string range_ = fmt::format("bytes=-{}", kTailBytes);
  std::string body_;
  std::optional<Descriptor> copy_;
  Response last_;
  bool gave_up_ = false;  // On a whole file that came in place of its tail.
};

// The file, if its server says that it still has `version`, which was settled when it was seen.
std::shared_ptr<const InputFile> Confirmed(const std::shared_ptr<Resource>& resource,
                                           const FileVersion& version, Counters& counters) {
  bool is_same = false;
  const bool is_etag = version.tag.ends_with('"');
  Call call{[&] {
              Metadata headers = {{"Range", "bytes=0-0"}};
              if (is_etag) headers.emplace_back("If-None-Match", version.tag);
              return headers;
            },
            [](const Response& response, std::span<const uint8_t> bytes) {
              return response.body_bytes + bytes.size() <= 1;
            },
            [&](const Response& response) {
              const auto content = ContentRange::Of(response);
              is_same =
                  (response.status == 304 && is_etag) ||
                  (content && content->file_size == version.size && TagOf(response) == version.tag);
              return std::optional<std::string>();
            },
            {304, 400, 416, 501}};
  Perform(*resource, {&call, 1}, counters);
  if (!is_same) return nullptr;
  return std::make_shared<HttpFile>(resource, call.redirect, version, true, Bytes());
}

class Plain final : public Resource {
 public:
  Plain(const std::string& url, const StorageOptions& options)
      : url_(Url::Parse(url)), headers_(options.headers), settings_(SettingsFrom(options)) {
    if (url_.query.empty())
      url_.query = options.url_query.substr(options.url_query.starts_with('?') ? 1 : 0);
  }

  const Settings& settings() const override { return settings_; }
  Url url() const override { return url_; }
  Metadata Authorise(const Url& /*url*/) override { return headers_; }

  std::string Explain(const Response& refusal) const override {
    if (refusal.status == 404 || refusal.status == 410)
      return "not found; check the URL, which must be that of a file";
    if (refusal.status != 401 && refusal.status != 403) return "the server refused the request";
    return "access is denied; check the permissions, that a signed URL has not expired, and the "
           "storage options headers and url_query";
  }

 private:
  Url url_;
  Metadata headers_;
  Settings settings_;
};

class WebStore final : public RemoteStore {
 public:
  WebStore(StorageOptions options, std::shared_ptr<CacheTiers> cache)
      : options_(std::move(options)), cache_(std::move(cache)) {}

  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters) override {
    return OpenFile(std::make_shared<Plain>(path, options_), cache_, counters);
  }

 private:
  const StorageOptions options_;
  const std::shared_ptr<CacheTiers> cache_;
};

}  // namespace

std::shared_ptr<const InputFile> OpenFile(std::shared_ptr<Resource> resource,
                                          const std::shared_ptr<CacheTiers>& cache,
                                          Counters& counters) {
  if (!cache) return Opener().Open(std::move(resource), counters);
  const std::string name = resource->name();
  const std::optional<FileVersion> seen = LastSeenVersion(*cache, name);
  std::shared_ptr<const InputFile> file = seen ? Confirmed(resource, *seen, counters) : nullptr;
  if (!file) {
    file = Opener().Open(std::move(resource), counters);
    if (!file->shared_name().empty()) NoteVersion(*cache, name, file->version());
  }
  return ThroughDirectory(std::move(file), cache);
}

}  // namespace lakesift::http

std::unique_ptr<lakesift::RemoteStore> lakesift::MakeWebStore(
    const StorageOptions& options, const std::shared_ptr<CacheTiers>& cache) {
  return std::make_unique<http::WebStore>(options, cache);
}
