#include "read/open_file.h"

#include "base/fail.h"
#include "base/text.h"
#include "read/drive.h"
#include "read/formats.h"

namespace lakesift {
namespace {

// Holds most footers whole.
constexpr uint64_t kTailSize = uint64_t{64} << 10;

const Format& FormatNamed(std::string_view name) {
  std::vector<std::string> names;
  for (const Format* format : SegmentedFormats()) {
    if (EqualsIgnoringCase(format->name, name)) return *format;
    names.emplace_back(format->name);
  }
  Fail(ErrorKind::kInvalidArgument, "there is no format '{}'; the choices are {}", name,
       Join(names, ", "));
}

const Format& TellFormat(const FileTail& tail, std::string_view path) {
  for (const Format* format : SegmentedFormats()) {
    if (format->recognises(tail)) return *format;
  }
  for (const Format* format : SegmentedFormats()) {
    if (path.ends_with(format->extension)) return *format;
  }
  return *SegmentedFormats()[0];
}

}  // namespace

void CheckFormatName(std::string_view name) {
  if (!name.empty()) FormatNamed(name);
}

std::shared_ptr<const FileReader> OpenReader(const InputFile& file, std::string_view path,
                                             const OpenOptions& options, Counters& counters) {
  FileTail tail{file.version().size, {}};
  if (tail.file_size == 0) FailBadData("the file is empty");
  const uint64_t size = std::min(tail.file_size, kTailSize);
  Drive(FetchInto({tail.file_size - size, size}, tail.bytes), file, counters);
  const Format& format =
      options.format.empty() ? TellFormat(tail, path) : FormatNamed(options.format);
  return Drive(format.open(std::move(tail), options), file, counters);
}

}  // namespace lakesift
