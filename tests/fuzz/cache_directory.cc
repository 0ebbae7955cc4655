#include "fuzz/cache_directory.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "io/cache/cache_directory.h"

namespace lakesift::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLedgerBytes = 16;
constexpr std::string_view kKept = "the bytes of a block";

struct ScratchFolder {
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path = fs::temp_directory_path() / ("lakesift-fuzz-" + std::to_string(getpid()));
};

void Damage(const fs::path& path, std::string_view flips) {
  std::string bytes(flips.size(), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  for (size_t i = 0; i < flips.size(); ++i) bytes[i] = static_cast<char>(bytes[i] ^ flips[i]);
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace

bool DamageCacheDirectory(std::string_view input) {
  const ScratchFolder folder;
  const CacheDirectory directory(folder.path, 1 << 20);
  const CacheDirectory::Item item{{{1, 2}, 3}, AsBytes(kKept)};
  const auto read = [&] {
    const std::optional<Bytes> found = directory.Read(item.name, 2 * kKept.size());
    if (found && found->text() != kKept) std::abort();
    return found.has_value();
  };
  directory.Write({&item, 1});
  const std::string_view ledger = input.substr(0, kLedgerBytes);
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder.path)) {
    if (file.path().filename() == "usage") {
      std::ofstream(file.path(), std::ios::binary) << ledger;
    } else if (file.is_regular_file()) {
      Damage(file.path(), input.substr(ledger.size()));
    }
  }
  const bool is_read = read();
  // No damage may keep the entry from being mended.
  directory.Write({&item, 1});
  if (!read()) std::abort();
  return is_read;
}

}  // namespace lakesift::fuzz
