#include "table/file_table.h"

#include "base/fail.h"
#include "io/listing.h"
#include "read/open_file.h"

namespace lakesift {
namespace {

void CheckSameVersion(const FileVersion& pinned, const FileVersion& found) {
  if (pinned != found)
    Fail(ErrorKind::kIo, "the file changed after the table was opened; open the table again");
}

}  // namespace

std::unique_ptr<InputFile> TableFile::Connect() const {
  std::unique_ptr<InputFile> input = OpenLocalFile(path);
  CheckSameVersion(version, input->version());
  return input;
}

FileTable::FileTable(const std::vector<std::string>& sources, OpenOptions options)
    : options_(std::move(options)) {
  CheckFormatName(options_.format);
  if (sources.empty()) Fail(ErrorKind::kInvalidArgument, "the list of sources is empty");
  for (const std::string& source : sources) {
    for (std::string& path : ListFiles(source)) paths_.push_back(std::move(path));
  }
  seen_.resize(paths_.size());
}

const FileTable::FirstFile& FileTable::First() const {
  const std::lock_guard lock(first_mutex_);
  if (!first_) {
    Counters uncounted;
    FirstFile first{ReadMetadata(0, uncounted), {}};
    const std::vector<Field>& stored = first.file.reader->schema().fields;
    first.fields.reserve(stored.size() + 3);
    first.fields.assign(stored.begin(), stored.end());
    first.fields.push_back({"_file", {TypeId::kString}, false});
    first.fields.push_back({"_row", {TypeId::kInt64}, false});
    first.fields.push_back({"_row_id", {TypeId::kUInt64}, false});
    first_ = std::move(first);
  }
  return *first_;
}

std::optional<VirtualColumn> FileTable::VirtualColumnAt(const FieldPath& path) const {
  const size_t stored = schema().fields.size();
  return path[0] < stored ? std::nullopt
                          : std::optional(static_cast<VirtualColumn>(path[0] - stored));
}

TableFile FileTable::Open(size_t number, Counters& counters) const {
  return number == 0 ? First().file : ReadMetadata(number, counters);
}

TableFile FileTable::ReadMetadata(size_t number, Counters& counters) const {
  const std::string& path = paths_[number];
  return WithPlace([&] { return path; },
                   [&] {
                     const std::unique_ptr<InputFile> input = OpenLocalFile(path);
                     TableFile file{static_cast<uint32_t>(number), path, input->version(),
                                    OpenReader(*input, path, options_, counters)};
                     const std::lock_guard lock(seen_mutex_);
                     if (!seen_[number]) seen_[number] = {file.version, file.reader->rows()};
                     CheckSameVersion(seen_[number]->version, file.version);
                     return file;
                   });
}

std::optional<uint64_t> FileTable::RowsOf(size_t number) const {
  const std::lock_guard lock(seen_mutex_);
  return seen_[number] ? std::optional(seen_[number]->rows) : std::nullopt;
}

}  // namespace lakesift
