#include "table/snapshot/describe.h"

#include <set>

#include "base/terminal_text.h"
#include "base/text.h"
#include "column/unreadable.h"
#include "table/versions.h"

namespace lakesift {
namespace {

constexpr size_t kMostListed = 50;

// Empty if there are none.
std::string DeletesText(std::span<const DataFile* const> files) {
  uint64_t vectors = 0;
  std::set<const PositionDeletes*> by_position;
  std::set<const EqualityDeletes*> by_equality;
  uint64_t position_files = 0;
  uint64_t equality_files = 0;
  for (const DataFile* file : files) {
    if (!file->deletes) continue;
    vectors += file->deletes->vector ? 1 : 0;
    for (const auto& group : file->deletes->by_position)
      position_files += by_position.insert(group.get()).second ? group->files.size() : 0;
    for (const auto& group : file->deletes->by_equality)
      equality_files += by_equality.insert(group.get()).second ? group->files.size() : 0;
  }
  std::vector<std::string> kinds;
  if (vectors > 0) kinds.push_back(Plural(vectors, "deletion vector"));
  if (position_files > 0) kinds.push_back(Plural(position_files, "position delete file"));
  if (equality_files > 0) kinds.push_back(Plural(equality_files, "equality delete file"));
  return Join(kinds, ", ");
}

std::string Summary(const Snapshot& snapshot, std::span<const DataFile> files) {
  std::vector<const DataFile*> all;
  uint64_t bytes = 0;
  uint64_t rows = 0;
  bool is_exact = true;
  bool is_known = true;
  for (const DataFile& file : files) {
    all.push_back(&file);
    bytes += file.file.size;
    rows += file.LiveRows().value_or(file.file.rows.value_or(0));
    is_exact &= file.LiveRows().has_value();
    is_known &= file.file.rows.has_value();
  }
  TextTable lines("ll");
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) lines.AddRow({name, value});
  };
  add("format", fmt::format("{}, at {}", snapshot.info().kind, snapshot.info().version));
  add("files", fmt::format("{}, {}", FormatCount(files.size()), FormatBytes(bytes)));
  if (is_known) add("rows", (is_exact ? "" : "at most ") + FormatCount(rows));
  add("deletes", DeletesText(all));
  for (const auto& [name, value] : snapshot.Describe()) add(name, value);
  return lines.Flush();
}

std::string ColumnsText(const Layout& layout) {
  TextTable lines("ll");
  lines.AddRow({"column", "type"});
  lines.AddRule();
  for (const TableField& column : layout.columns) {
    const std::optional<Error> why = WhyUnreadable(column.field);
    lines.AddRow({column.field.name, why ? fmt::format("cannot be read: {}", why->what())
                                         : column.field.type.ToString()});
  }
  return lines.Flush();
}

std::string HistoryText(std::span<const Commit> history) {
  const size_t hidden = history.size() - std::min(history.size(), kMostListed);
  TextTable lines("rll");
  lines.AddRow({"snapshot", "committed", "operation"});
  lines.AddRule();
  for (const Commit& commit : history.subspan(hidden))
    lines.AddRow(
        {std::to_string(commit.snapshot), TimeText(commit.millis), commit.operation.value_or("")});
  return lines.Flush() + (hidden > 0 ? fmt::format("and {}, which history lists\n",
                                                   Plural(hidden, "earlier snapshot"))
                                     : "");
}

}  // namespace

std::string DescribeTable(const Snapshot& snapshot, std::span<const DataFile> files,
                          std::span<const Commit> history) {
  return Summary(snapshot, files) + "\n" + ColumnsText(snapshot.info().layout) + "\n" +
         HistoryText(history);
}

void AddFileLines(std::span<const DataFile* const> files, size_t listed, const Metrics& skipped,
                  const Layout& layout, std::span<const FieldPath> paths, Metadata& lines) {
  const uint64_t total =
      listed + skipped.files_skipped_by_partition + skipped.files_skipped_by_statistics;
  if (files.size() < total)
    lines.emplace_back("files", fmt::format("{} of {} left by partitions and bounds",
                                            FormatCount(files.size()), FormatCount(total)));
  if (std::string deletes = DeletesText(files); !deletes.empty())
    lines.emplace_back("deletes", std::move(deletes));
  std::vector<std::string> constants;
  for (const FieldPath& path : paths) {
    const TableField& field = layout.At(path);
    const auto is_constant = [&](const DataFile* file) {
      return file->partition->ConstantOf(field.id) != nullptr;
    };
    if (std::ranges::any_of(files, is_constant)) constants.push_back(field.field.name);
  }
  if (!constants.empty())
    lines.emplace_back("constants", Listed(std::move(constants)) + " from the partition");
}

}  // namespace lakesift
