#include "io/cache/remote_files.h"

#include <algorithm>
#include <map>

#include "base/bits.h"
#include "base/fail.h"
#include "base/runtime/tasks.h"

namespace lakesift {
namespace {

// Small enough that rounding a request to it costs far less than the request.
constexpr uint64_t kBlockBytes = uint64_t{128} << 10;
constexpr size_t kMostVersionBytes = 1024;

Digest DigestOfName(const std::string& name) {
  return DigestWriter().Add("version").Add(name).Finish();
}

class DirectoryFile final : public InputFile {
 public:
  DirectoryFile(std::shared_ptr<const InputFile> file, std::shared_ptr<CacheTiers> cache,
                const CacheDirectory& directory)
      : file_(std::move(file)),
        cache_(std::move(cache)),
        directory_(directory),
        digest_(DigestWriter().Add(file_->shared_name()).Add(kBlockBytes).Finish()),
        lead_(RoundUp(version().size, kBlockBytes) - version().size) {}

  const FileVersion& version() const override { return file_->version(); }
  bool is_remote() const override { return true; }
  uint64_t trip_bytes() const override { return file_->trip_bytes(); }
  std::string shared_name() const override { return file_->shared_name(); }

  void Read(std::span<const ReadRequest> requests, Counters& counters) const override {
    try {
      ReadBlocks(requests, counters);
    } catch (const BatchTooLarge&) {
      file_->Read(requests, counters);  // The memory limit has no room for whole blocks.
    }
  }

 private:
  // By block: the requests that want some of it.
  using Wanted = std::map<uint64_t, std::vector<const ReadRequest*>>;

  // Blocks are counted so that the last is whole, like the tail that opening a file fetches.
  uint64_t BlockAt(uint64_t offset) const { return (offset + lead_) / kBlockBytes; }
  uint64_t StartOf(uint64_t block) const { return std::max(block * kBlockBytes, lead_) - lead_; }
  uint64_t SizeOf(uint64_t block) const { return StartOf(block + 1) - StartOf(block); }

  void HandOut(const Wanted::value_type& block, const uint8_t* bytes) const {
    const uint64_t start = StartOf(block.first);
    for (const ReadRequest* request : block.second) {
      const uint64_t begin = std::max(start, request->offset);
      const uint64_t end =
          std::min(StartOf(block.first + 1), request->offset + request->out.size());
      std::memcpy(&request->out[begin - request->offset], bytes + (begin - start), end - begin);
    }
  }

  void ReadBlocks(std::span<const ReadRequest> requests, Counters& counters) const {
    Wanted wanted;
    for (const ReadRequest& request : requests) {
      if (request.out.empty()) continue;
      const uint64_t last = BlockAt(request.offset + request.out.size() - 1);
      for (uint64_t block = BlockAt(request.offset); block <= last; ++block)
        wanted[block].push_back(&request);
    }
    const size_t hits = std::erase_if(wanted, [&](const Wanted::value_type& block) {
      CheckCancelled();
      const std::optional<Bytes> kept = directory_.Read({digest_, block.first}, kBlockBytes);
      const bool is_hit = kept && kept->size() == SizeOf(block.first);
      if (is_hit) HandOut(block, kept->data());
      return is_hit;
    });
    cache_->memory.Count(hits, wanted.size(), counters);
    if (!wanted.empty()) Fetch(wanted, counters);
  }

  void Fetch(const Wanted& missing, Counters& counters) const {
    Buffer fetched(missing.size() * kBlockBytes);
    std::vector<ReadRequest> requests;
    std::vector<CacheDirectory::Item> items;
    uint8_t* next = fetched.data();
    for (const auto& [block, wanted_by] : missing) {
      const std::span<uint8_t> room(next, SizeOf(block));
      next += room.size();
      items.push_back({{digest_, block}, room});
      if (requests.empty() || !missing.contains(block - 1)) {
        requests.push_back({StartOf(block), room});
      } else {
        requests.back().out = {requests.back().out.data(), next};
      }
    }
    file_->Read(requests, counters);
    auto item = items.begin();
    for (const Wanted::value_type& block : missing) HandOut(block, (item++)->bytes.data());
    RunBlocking([&] { directory_.Write(items); });
  }

  std::shared_ptr<const InputFile> file_;
  std::shared_ptr<CacheTiers> cache_;
  const CacheDirectory& directory_;
  Digest digest_;
  uint64_t lead_;  // What the first block lacks.
};

}  // namespace

std::optional<FileVersion> LastSeenVersion(CacheTiers& cache, const std::string& name) {
  const Digest digest = DigestOfName(name);
  if (const auto known = cache.memory.Find<FileVersion>({digest, CacheItem::kVersion}, {}))
    return *known;
  const std::optional<Bytes> kept =
      cache.directory ? cache.directory->Read({digest}, kMostVersionBytes) : std::nullopt;
  if (!kept || kept->size() < sizeof(uint64_t)) return std::nullopt;
  return FileVersion{Load<uint64_t>(kept->data()), std::string(kept->text().substr(8))};
}

void NoteVersion(CacheTiers& cache, const std::string& name, const FileVersion& version) {
  const Digest digest = DigestOfName(name);
  if (cache.memory.capacity() > 0) {
    cache.memory.Offer({digest, CacheItem::kVersion}, std::make_shared<const FileVersion>(version),
                       sizeof(version) + version.tag.size(), {});
  }
  if (!cache.directory) return;
  std::string bytes = std::string(sizeof(uint64_t), '\0') + version.tag;
  Store(bytes.data(), version.size);
  const CacheDirectory::Item item{{digest}, AsBytes(bytes)};
  RunBlocking([&, &directory = *cache.directory] { directory.Write({&item, 1}); });
}

std::shared_ptr<const InputFile> ThroughDirectory(std::shared_ptr<const InputFile> file,
                                                  std::shared_ptr<CacheTiers> cache) {
  if (!cache->directory || file->shared_name().empty()) return file;
  const CacheDirectory& directory = *cache->directory;
  return std::make_shared<const DirectoryFile>(std::move(file), std::move(cache), directory);
}

}  // namespace lakesift
