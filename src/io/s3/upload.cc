#include "io/s3/upload.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/bits.h"
#include "base/buffer.h"
#include "base/runtime/tasks.h"

namespace lakesift::s3 {
namespace {

constexpr uint64_t kLeastPartBytes = uint64_t{8} << 20;
constexpr uint64_t kMostParts = 10'000;
constexpr size_t kPartsAtOnce = 8;

struct Reply {
  std::string etag;
  pugi::xml_document document;
};

std::string ReadPart(const std::string& path, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  std::ifstream in(path, std::ios::binary);
  if (!in.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
    Fail(ErrorKind::kIo, "cannot read {}", path);
  return bytes;
}

class Object {
 public:
  Object(std::shared_ptr<Service> service, Location location)
      : service_(std::move(service)), location_(std::move(location)) {}

  // Unless `root` is null, the reply must be a document of that name.
  Reply Request(const char* method, std::string query, std::string body = "",
                const char* root = nullptr) const {
    Reply reply;
    // Even a success can carry an error.
    const auto check = [&](const std::string& text) -> std::optional<std::string> {
      reply.document.load_buffer(text.data(), text.size());
      if (root == nullptr || !reply.document.child(root).empty()) return std::nullopt;
      return "the server answered with an error " +
             WordIn(reply.document.child("Error").child_value("Code"));
    };
    S3Resource resource(service_, location_.bucket, location_.key, std::move(query));
    resource.SetRequest(method, body);
    const Metadata headers = {{"Content-Type", "application/octet-stream"}};
    reply.etag = Ask(resource, {check, headers, std::move(body), method}).response.Header("etag");
    return reply;
  }

  // `upload` is the query that names the upload.
  void SendParts(const std::string& upload, const std::string& path, uint64_t size,
                 const std::function<void()>& check) const {
    const uint64_t part_bytes = std::max(kLeastPartBytes, CeilDiv(size, kMostParts));
    std::vector<std::string> etags(CeilDiv(size, part_bytes));
    const auto send = [&](size_t part) {
      const uint64_t offset = part * part_bytes;
      etags[part] = Request("PUT", fmt::format("partNumber={}&{}", part + 1, upload),
                            ReadPart(path, offset, std::min(part_bytes, size - offset)))
                        .etag;
    };
    for (size_t first = 0; first < etags.size(); first += kPartsAtOnce) {
      RunAsTask(1, kPartsAtOnce, [&] {
        ParallelFor(std::min(kPartsAtOnce, etags.size() - first),
                    [&](size_t i) { send(first + i); });
      });
      check();
    }
    pugi::xml_document list;
    pugi::xml_node parts = list.append_child("CompleteMultipartUpload");
    for (size_t i = 0; i < etags.size(); ++i) {
      pugi::xml_node part = parts.append_child("Part");
      part.append_child("PartNumber").text() = std::to_string(i + 1).c_str();
      part.append_child("ETag").text() = etags[i].c_str();
    }
    std::ostringstream text;
    list.save(text, "", pugi::format_raw);
    Request("POST", upload, text.str(), "CompleteMultipartUploadResult");
  }

  // Returns whether it worked. It has a thread of its own, which no interruption reaches.
  bool TryToDelete(const std::string& query) const {
    bool is_deleted = true;
    std::thread([&] {
      try {
        Request("DELETE", query);
      } catch (const Error& error) {
        is_deleted = error.kind() == ErrorKind::kNotFound;
      }
    }).join();
    return is_deleted;
  }

 private:
  std::shared_ptr<Service> service_;
  Location location_;
};

}  // namespace

void Upload(const std::shared_ptr<Service>& service, const Location& target,
            const std::string& local_path, const std::function<void()>& check) {
  if (target.key.empty()) Fail(ErrorKind::kInvalidArgument, "the target has no key");
  const Object object(service, target);
  const uint64_t size = std::filesystem::file_size(local_path);
  check();
  if (size <= kLeastPartBytes) {
    object.Request("PUT", "", ReadPart(local_path, 0, size));
    return;
  }
  constexpr const char* kStarted = "InitiateMultipartUploadResult";
  const Reply started = object.Request("POST", "uploads=", "", kStarted);
  const std::string upload =
      "uploadId=" + http::PercentEncoded(started.document.child(kStarted).child_value("UploadId"));
  try {
    object.SendParts(upload, local_path, size, check);
  } catch (const Error& error) {
    if (object.TryToDelete(upload)) throw;
    Fail(error.kind(), "{}; its parts could not be discarded either ({})", error.what(), upload);
  } catch (...) {
    object.TryToDelete(upload);
    throw;
  }
}

void Remove(const std::shared_ptr<Service>& service, const Location& target) {
  Object(service, target).TryToDelete("");
}

}  // namespace lakesift::s3
