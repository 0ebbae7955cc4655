#include "table/table_file.h"

#include "io/cache/tiers.h"

namespace lakesift {
namespace {

// A file that cannot yet be told from a later version of itself is cached for one table alone, and
// one that has no version not at all.
FileCache CacheFor(const Storage& storage, const std::string& location, const InputFile& input) {
  const std::shared_ptr<CacheTiers>& tiers = storage.cache();
  if (!tiers || tiers->memory.capacity() == 0 || input.version().tag.empty()) return {};
  DigestWriter name;
  const std::string shared_name = input.shared_name();
  name.Add(shared_name);
  if (shared_name.empty()) {
    const FileVersion& version = input.version();
    name.Add(storage.serial()).Add(location).Add(version.size).Add(version.tag);
    if (version.local) name.Add(version.local->Name());
  }
  return {{tiers, &tiers->memory}, name.Finish()};
}

}  // namespace

TableFile TableFile::Of(const Storage& storage, const std::string& location,
                        const std::shared_ptr<const InputFile>& input, const OpenOptions& options,
                        const Expected& expected, Counters& counters, const FileRange* range) {
  const FileVersion& version = input->version();
  if (range != nullptr && (range->version != version ||
                           (range->fingerprint && range->fingerprint != Fingerprint(*input))))
    Fail(ErrorKind::kIo, "the file changed after the split was cut; cut the splits again");

  // A remote file holds no descriptor, and would take a round trip to open again.
  const bool is_remote = storage.IsRemote(location);
  Connect connect = [input] { return std::shared_ptr(input); };
  if (!is_remote) {
    connect = [location, version] {
      std::shared_ptr<const InputFile> again = OpenLocalFile(location);
      CheckSameVersion(version, again->version());
      return again;
    };
  }
  const std::string path = storage.Shown(location);
  const FileCache cache = CacheFor(storage, location, *input);
  return {ReadMetadata(input, std::move(connect), path, options, expected, counters,
                       range != nullptr ? &range->cut : nullptr, cache),
          path,
          0,
          version,
          input->may_change_unseen(),
          is_remote && !input->is_remote(),
          static_cast<bool>(cache),
          is_remote ? "" : location};
}

Statistics TableFile::statistics() const {
  Statistics size = reader ? Statistics{reader->rows(), {}, true} : forward->statistics();
  size.bytes = version.size;
  return size;
}

void TableFile::CheckUnchanged() const {
  if (version.local && connect && !IsUntouched(local_path, *version.local))
    WithPlace([&] { return path; }, connect);
}

void CheckSameVersion(const FileVersion& pinned, const FileVersion& found) {
  if (pinned != found)
    Fail(ErrorKind::kIo, "the file changed after the table was opened; open the table again");
}

}  // namespace lakesift
