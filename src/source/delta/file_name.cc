#include "source/delta/file_name.h"

#include <xxhash.h>

#include <filesystem>

#include "base/text.h"
#include "table/metadata_files.h"

namespace lakesift::delta {
namespace {

constexpr size_t kEncodedUuidSize = 20;

bool IsAbsolute(std::string_view uri) {
  const size_t slash = uri.find('/');
  return slash == 0 ||
         (slash != std::string_view::npos && uri[slash - 1] == ':' && uri.find('=') > slash);
}

std::string DecodeZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos)
    FailBadData("a deletion vector is not valid Z85");
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    uint32_t word = 0;
    for (const char digit : text.substr(0, 5)) word = word * 85 + kDigits.find(digit);
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

std::string UuidText(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i)
    text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                        static_cast<uint8_t>(bytes[i]));
  return text;
}

}  // namespace

FileNames::FileNames(const Storage& storage, std::string root)
    : root_(std::move(root)),
      normal_root_(
          storage.IsRemote(root_)
              ? NormalPath(root_)
              : std::filesystem::path(storage.Absolute(root_)).lexically_normal().string()),
      has_own_file_system_(storage.options().file_system != nullptr) {}

FileKey FileNames::KeyOf(const FileName& name) const {
  std::string_view text = name.uri;
  std::string spelt;
  if (name.vector || IsAbsolute(text) || text.find('%') != std::string_view::npos) {
    spelt = PercentDecoded(IsAbsolute(text) ? NormalPath(text) : text);
    if (IsAbsolute(text) && spelt.starts_with(normal_root_)) spelt.erase(0, normal_root_.size());
    if (const auto& vector = name.vector)
      spelt += fmt::format("{}{}{}@{}", '\0', vector->storage_type, vector->path_or_inline,
                           vector->offset.value_or(0));
    text = spelt;
  }
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return {hash.low64, hash.high64};
}

std::string FileNames::PathOf(std::string_view uri, std::string_view folder) const {
  if (!IsAbsolute(uri)) return std::string(root_).append(folder).append(PercentDecoded(uri));
  std::string path = PercentDecoded(NormalPath(uri));
  CheckReachable(path, root_, has_own_file_system_);
  return path;
}

DeletionVector FileNames::VectorOf(const VectorDescriptor& descriptor) const {
  const std::string_view text = descriptor.path_or_inline;
  // A file's first vector follows one byte of version.
  DeletionVector vector{.bytes = {descriptor.offset.value_or(1), descriptor.size},
                        .count = descriptor.count};
  if (descriptor.storage_type == "i") {
    vector.payload = DecodeZ85(text).substr(0, descriptor.size);
  } else if (descriptor.storage_type == "p") {
    vector.path = PathOf(text);
  } else if (descriptor.storage_type == "u") {
    if (text.size() < kEncodedUuidSize) FailBadData("the name of a deletion vector is cut short");
    const std::string_view folder = text.substr(0, text.size() - kEncodedUuidSize);
    vector.path =
        fmt::format("{}{}{}deletion_vector_{}.bin", root_, folder, folder.empty() ? "" : "/",
                    UuidText(DecodeZ85(text.substr(folder.size()))));
  } else {
    Fail(ErrorKind::kUnsupported, "deletion vectors of the storage type '{}' are not supported",
         descriptor.storage_type);
  }
  return vector;
}

}  // namespace lakesift::delta
