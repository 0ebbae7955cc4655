#include "source/delta/json_file.h"

#include <cstring>

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "read/drive.h"
#include "table/metadata_files.h"

namespace lakesift::delta {
namespace {

constexpr uint64_t kPieceBytes = uint64_t{1} << 20;
// Most lines end within this.
constexpr uint64_t kFirstOverhang = uint64_t{16} << 10;

std::string PlaceOf(uint64_t offset) { return fmt::format("the line at byte {}", offset); }

}  // namespace

void Lines::ForEach(const std::function<void(std::string_view)>& visit) const {
  const std::string_view all = text.text();
  for (size_t begin = 0, end = 0; begin < all.size(); begin = end + 1) {
    end = std::min(all.find('\n', begin), all.size());
    const std::string_view line = Trim(all.substr(begin, end - begin));
    if (!line.empty()) WithPlace([&] { return PlaceOf(offset + begin); }, [&] { visit(line); });
  }
}

JsonTree Lines::Find(std::string_view name) const {
  const std::string key = Quote(name, '"');
  const std::string_view all = text.text();
  JsonTree action;
  for (size_t end = 0; end < all.size();) {
    const void* const found = memmem(all.data() + end, all.size() - end, key.data(), key.size());
    if (found == nullptr) break;
    const size_t at = static_cast<const char*>(found) - all.data();
    const size_t begin = all.rfind('\n', at) + 1;
    end = std::min(all.find('\n', at), all.size());
    ReadDocument(PlaceOf(offset + begin), all.substr(begin, end - begin),
                 [&](const JsonTree& line) {
                   if (!line[name].is_null()) action = line[name];
                 });
  }
  return action;
}

JsonFile::JsonFile(Storage& storage, const std::string& path) {
  Counters uncounted;
  file_ = storage.Open(path, uncounted);
  if (version().size == 0) FailBadData("the file is empty");
}

size_t JsonFile::pieces() const { return (version().size + kPieceBytes - 1) / kPieceBytes; }

Lines JsonFile::Piece(size_t index) const {
  CheckCancelled();
  Counters uncounted;
  const uint64_t size = version().size;
  // The byte before it tells whether a line starts with it.
  const uint64_t first = index == 0 ? 0 : index * kPieceBytes - 1;
  const uint64_t last = std::min(size, (index + 1) * kPieceBytes) - 1;
  for (uint64_t overhang = kFirstOverhang; overhang <= kMostDocumentBytes; overhang *= 4) {
    const ByteRange range{first, std::min(size, last + overhang) - first};
    const Bytes bytes = ReadCoalesced(*file_, {&range, 1}, uncounted)[0];
    const std::string_view text = bytes.text();
    const size_t break_before = index == 0 ? 0 : text.find('\n');
    if (index > 0 && break_before >= last - first) return {};
    const size_t begin = index == 0 ? 0 : break_before + 1;
    const size_t end = text.find('\n', last - first);
    if (end != std::string_view::npos || range.end() == size)
      return {bytes.Slice(begin, std::min(end, text.size()) - begin), first + begin};
  }
  Fail(ErrorKind::kUnsupported, "a line is longer than {}", FormatBytes(kMostDocumentBytes));
}

}  // namespace lakesift::delta
