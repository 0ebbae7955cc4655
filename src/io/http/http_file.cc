#include "io/http/http_file.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "base/fail.h"
#include "io/cache/remote_files.h"
#include "io/http/reply.h"

namespace lakesift::http {
namespace {

[[noreturn]] void FailChanged() {
  Fail(ErrorKind::kIo, "the object changed while it was being read");
}

// Fills one buffer. An attempt goes on from where the last one stopped.
class RangeReader {
 public:
  RangeReader(const Resource& resource, const FileVersion& version, ReadRequest request)
      : resource_(resource), version_(version), left_(request) {}

  bool is_done() const { return left_.out.empty(); }

  Call MakeCall(const std::optional<Url>& redirect) {
    return {[this] { return Start(); },
            [this](const Response& response, std::span<const uint8_t> bytes) {
              return Receive(response, bytes);
            },
            [this](const Response& response) { return Finish(response); },
            {412, 416},
            redirect,
            "",
            nullptr,
            [this](const Response&) { return left_.offset >= asked_.offset + kLeastProgress; },
            left_.out.size()};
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
    if (const std::string tag = TagOf(resource_, response);
        !tag.empty() && !version_.tag.empty() && !IsSameTag(tag, version_.tag))
      FailChanged();
    if (!IsPart(response)) {
      if (ContentLength(response).value_or(version_.size) != version_.size) FailChanged();
      return 0;
    }
    const auto content = ContentRange::Of(response);
    if (content && content->file_size.value_or(version_.size) != version_.size) FailChanged();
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

  const Resource& resource_;
  const FileVersion& version_;
  ReadRequest left_;
  ByteRange asked_;
  uint64_t body_offset_ = 0;
};

std::string SharedNameOf(const Resource& resource, const FileVersion& version) {
  return fmt::format("remote {} {}\n{}", version.size, version.tag, resource.name());
}

// A read that has the network nearly to itself ends sooner on more connections.
uint64_t PartBytes(uint64_t all_bytes, uint64_t trip_bytes) {
  constexpr size_t kFewRequests = 12;
  const uint64_t most = MostRequestBytes(trip_bytes);
  const size_t spare = kFewRequests - std::min(RequestsUnderWay(), kFewRequests - 1);
  return spare == 1 ? most : std::clamp(all_bytes / spare, most / 6, most);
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
  uint64_t trip_bytes() const override { return resource_->settings().link->trip_bytes(); }
  std::string shared_name() const override {
    return is_settled_ ? SharedNameOf(*resource_, version_) : "";
  }
  bool may_change_unseen() const override {
    return version_.tag.empty() && tail_.size() < version_.size;
  }

  void Read(std::span<const ReadRequest> requests, Counters& counters) const override {
    const uint64_t tail_offset = version_.size - tail_.size();
    uint64_t all_bytes = 0;
    for (const ReadRequest& request : requests) all_bytes += request.out.size();
    const uint64_t most_bytes = PartBytes(all_bytes, trip_bytes());
    std::vector<RangeReader> readers;
    for (const auto [offset, out] : requests) {
      const uint64_t missing =
          std::min<uint64_t>(out.size(), tail_offset - std::min(tail_offset, offset));
      if (missing < out.size())
        std::memcpy(&out[missing], tail_.data() + (offset + missing - tail_offset),
                    out.size() - missing);
      if (missing == 0) continue;
      const uint64_t part = CeilDiv(missing, CeilDiv(missing, most_bytes));
      for (uint64_t done = 0; done < missing; done += part)
        readers.emplace_back(
            *resource_, version_,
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

std::shared_ptr<const InputFile> OpenAnew(std::shared_ptr<Resource> resource,
                                          const Foresight& foresight, Counters& counters) {
  FirstLook look = FirstLook::At(*resource, foresight, counters);
  if (look.copy) return std::make_shared<DownloadedFile>(std::move(*look.copy), look.version.tag);
  return std::make_shared<HttpFile>(std::move(resource), std::move(look.redirect), look.version,
                                    look.is_settled, std::move(look.tail));
}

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
              is_same = (response.status == 304 && is_etag) ||
                        (content && content->file_size == version.size &&
                         IsSameTag(TagOf(*resource, response), version.tag));
              return std::optional<std::string>();
            },
            {304, 400, 416, 501}};
  Perform(*resource, {&call, 1}, counters);
  if (!is_same) return nullptr;
  return std::make_shared<HttpFile>(resource, call.redirect, version, true, Bytes());
}

}  // namespace

std::shared_ptr<const InputFile> OpenFile(std::shared_ptr<Resource> resource,
                                          const std::shared_ptr<CacheTiers>& cache,
                                          Counters& counters, const Foresight& foresight) {
  if (!cache) return OpenAnew(std::move(resource), foresight, counters);
  const std::string name = resource->name();
  const std::optional<FileVersion> seen = LastSeenVersion(*cache, name);
  std::shared_ptr<const InputFile> file = seen ? Confirmed(resource, *seen, counters) : nullptr;
  if (!file) {
    file = OpenAnew(std::move(resource), foresight, counters);
    if (!file->shared_name().empty()) NoteVersion(*cache, name, file->version());
  }
  return ThroughDirectory(std::move(file), cache);
}

}  // namespace lakesift::http
