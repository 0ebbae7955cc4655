#include "table/table_file.h"

#include "read/open_file.h"

namespace lakesift {
namespace {

TextFile::Connect ConnectTo(std::string location, FileVersion version) {
  return [location = std::move(location), version = std::move(version)] {
    std::shared_ptr<const InputFile> input = OpenLocalFile(location);
    CheckSameVersion(version, input->version());
    return input;
  };
}

void OpenPipe(const std::shared_ptr<Pipe>& pipe, const OpenOptions& options,
              const Expected& expected, Counters& counters, TableFile& file) {
  FileMetadata metadata = ReadMetadata(*pipe, file.path, options, expected, counters);
  if (auto* text = std::get_if<SniffedText>(&metadata)) {
    file.forward = std::make_shared<const TextFile>(std::move(*text), pipe);
    return;
  }
  file.reader = std::get<0>(std::move(metadata));
  file.connect = [pipe] { return pipe->Spool(); };
  file.version = pipe->Spool()->version();
}

void OpenStored(const FileList& list, const OpenOptions& options, const Expected& expected,
                Counters& counters, TableFile& file) {
  const FilePart* part = list.part ? &*list.part : nullptr;
  const std::string& location = list.LocationOf(file.number);
  std::shared_ptr<const InputFile> input = list.storage->Open(location, counters);
  file.version = input->version();
  if (part != nullptr && part->version != file.version)
    Fail(ErrorKind::kIo, "the file changed after the split was cut; cut the splits again");
  // A remote file holds no descriptor, and would take a round trip to open again.
  file.connect = list.storage->IsRemote(location) ? [input] { return std::shared_ptr(input); }
                                                  : ConnectTo(location, file.version);
  FileMetadata metadata = part != nullptr && part->text
                              ? FileMetadata(*part->text)
                              : ReadMetadata(input, file.path, options, expected, counters);
  if (auto* text = std::get_if<SniffedText>(&metadata)) {
    file.forward = std::make_shared<const TextFile>(
        std::move(*text), file.connect, part != nullptr ? part->end : file.version.size);
  } else {
    file.reader = std::get<0>(std::move(metadata));
  }
}

}  // namespace

TableFile TableFile::Open(const FileList& list, size_t number, const OpenOptions& options,
                          const Expected& expected, Counters& counters) {
  TableFile file{static_cast<uint32_t>(number), list.paths[number]};
  WithPlace([&] { return file.path; },
            [&] {
              if (list.source) {
                file.forward = list.source;
              } else if (list.pipes.contains(number)) {
                OpenPipe(list.pipes.at(number), options, expected, counters, file);
              } else {
                OpenStored(list, options, expected, counters, file);
              }
            });
  return file;
}

Statistics TableFile::statistics() const {
  if (reader) return {reader->rows(), version.size, true};
  if (text() != nullptr)
    return {text()->sniffed().rows, version.size, text()->sniffed().rows_are_exact};
  return {};
}

void CheckSameVersion(const FileVersion& pinned, const FileVersion& found) {
  if (pinned != found)
    Fail(ErrorKind::kIo, "the file changed after the table was opened; open the table again");
}

}  // namespace lakesift
