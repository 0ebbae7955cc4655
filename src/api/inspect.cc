#include <algorithm>
#include <set>

#include "base/terminal_text.h"
#include "base/text.h"
#include "lakesift/table.h"
#include "read/drive.h"
#include "source/sources.h"
#include "table/open_table.h"

namespace lakesift {
namespace {

// Of a file that is read forward.
std::string DescribeForward(const TableFile& file) {
  const bool is_compressed = file.text() != nullptr && file.text()->is_compressed;
  const Statistics size = file.statistics();
  TextTable summary("ll");
  for (const auto& [name, value] : file.forward->Describe()) summary.AddRow({name, value});
  if (file.version.size > 0)
    summary.AddRow(
        {"size", FormatBytes(file.version.size) + (is_compressed ? ", compressed" : "")});
  if (size.rows) summary.AddRow({"rows", (size.exact ? "" : "about ") + FormatCount(*size.rows)});
  TextTable columns("ll");
  columns.AddRow({"column", "type"});
  columns.AddRule();
  for (const Field& field : file.schema().fields)
    columns.AddRow({field.name, field.type.ToString()});
  return summary.Flush() + "\n" + columns.Flush();
}

// Of a folder that is larger, this many files are opened, evenly spread.
constexpr size_t kMostFilesOpened = 64;

struct FolderSummary {
  std::string text;
  bool has_one_schema = true;
};

FolderSummary DescribeFolder(const OpenTable& table) {
  constexpr uint64_t kSmallBytes = uint64_t{1} << 20;
  const size_t count = table.parts().size();
  std::vector<Statistics> sizes(std::min(count, kMostFilesOpened));
  std::vector<std::string> schemas(sizes.size());
  // Tasks must not wait for each other to work the schema out.
  table.columns();
  RunAsTask(0, table.listing().is_remote ? kRemoteJobs : 0, [&] {
    ParallelFor(sizes.size(), [&](size_t i) {
      Counters uncounted;
      const TableFile file = table.Open(i * count / sizes.size(), uncounted);
      sizes[i] = file.statistics();
      schemas[i] = file.schema().ToString();
    });
  });
  const Statistics all = table.statistics();
  const auto [least, most] = std::ranges::minmax(sizes, {}, &Statistics::bytes);
  const std::string seen = sizes.size() < count ? fmt::format(", of {} opened", sizes.size()) : "";
  TextTable summary("ll");
  summary.AddRow({"files", FormatCount(count)});
  if (all.rows) summary.AddRow({"rows", (all.exact ? "" : "about ") + FormatCount(*all.rows)});
  if (all.bytes)
    summary.AddRow({"size", (sizes.size() < count ? "about " : "") + FormatBytes(*all.bytes)});
  summary.AddRow({"file sizes", FormatBytes(least.bytes.value_or(0)) + " to " +
                                    FormatBytes(most.bytes.value_or(0)) + seen});
  for (const Field& key : table.listing().keys)
    summary.AddRow({"partition key", key.name + ": " + key.type.ToString()});
  const size_t kinds = std::set(schemas.begin(), schemas.end()).size();
  if (kinds > 1) summary.AddRow({"schemas", FormatCount(kinds) + " different ones" + seen});
  if (count >= kMostFilesOpened && most.bytes < kSmallBytes)
    summary.AddRow({"note", "each small file costs an open and a footer; fewer would be faster"});
  return {summary.Flush() + "\nThe first file, " + Printable(table.parts()[0].path) + "\n\n",
          kinds == 1};
}

std::string AsShellWord(const std::string& text) {
  const auto is_plain = [](char c) {
    return IsNameCharacter(c) || std::string_view("/.,-=:").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string RewriteCommand(const OpenTable& table, const std::string& source,
                           std::vector<std::string> blooms) {
  std::vector<std::string> keys;
  for (const Field& key : table.listing().keys) keys.push_back(key.name);
  std::erase_if(blooms,
                [&](const std::string& name) { return std::ranges::count(keys, name) > 0; });
  const auto flag = [](const char* name, std::vector<std::string>& columns) {
    for (std::string& column : columns) {
      if (column.find_first_of(",()[]'\"") != std::string::npos) column = Quote(column, '"');
    }
    return columns.empty() ? "" : fmt::format(" {} {}", name, AsShellWord(Join(columns, ",")));
  };
  const std::string command =
      fmt::format("lakesift scan {} -o {} --layout lookup{}{}",
                  AsShellWord(source.starts_with('-') && source != "-" ? "./" + source : source),
                  keys.empty() ? "faster.parquet" : "faster -f parquet",
                  flag("--partition-by", keys), flag("--bloom", blooms));
  return "To write it so\n    " + Printable(command) + "\n";
}

}  // namespace

std::string Inspect(const std::string& path, const OpenOptions& options) {
  const auto whole =
      std::make_shared<const OpenTable>(OpenSource({path}, options), options)->Whole();
  const OpenTable& table = *whole;
  if (std::optional<std::string> text = table.source().Describe()) return std::move(*text);
  const FolderSummary folder = table.parts().size() > 1 ? DescribeFolder(table) : FolderSummary();
  std::string text = folder.text;
  Counters uncounted;
  const TableFile file = table.Open(0, uncounted);
  if (file.forward) return text + DescribeForward(file);
  WithPlace([&] { return file.path; },
            [&] {
              text += Drive(file.reader->Describe(), *file.connect(), uncounted);
              // Files of several schemas may be no one table.
              if (auto blooms = file.reader->RewriteAdvice(); blooms && folder.has_one_schema)
                text += RewriteCommand(table, Storage(options).Shown(path), std::move(*blooms));
            });
  return text;
}

}  // namespace lakesift
