#include "cli/params.h"

#include <algorithm>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "codec/compress.h"
#include "column/gather.h"
#include "column/type_traits.h"
#include "expr/syntax/literal.h"
#include "query/execution.h"
#include "query/plan/open_for_scan.h"
#include "source/sources.h"

namespace lakesift::cli {
namespace {

bool NamesTable(const std::string& path) {
  constexpr std::string_view kEndings[] = {".parquet", ".orc",    ".avro", ".arrow",
                                           ".feather", ".csv",    ".tsv",  ".json",
                                           ".jsonl",   ".ndjson", "/"};
  const std::string name = AsciiLowered(WithoutCompressionSuffix(path));
  return std::ranges::any_of(kEndings, [&](std::string_view one) { return name.ends_with(one); });
}

OpenOptions AsLines(OpenOptions options) {
  options.format = "csv";
  options.schema = Schema{{{"line", {TypeId::kString}}}};
  options.text = {.delimiter = '\0',
                  .quote = '\0',
                  .escape = '\0',
                  .skip_rows = 0,
                  .header = false,
                  .trim = true,
                  .null_values = std::vector<std::string>(),
                  .comment = ""};
  return options;
}

Value ListIn(const std::string& path, const StorageOptions& storage, Console& console) {
  const OpenOptions options =
      NamesTable(path) ? OpenOptions{.storage = storage} : AsLines({.storage = storage});
  auto table = std::make_shared<const OpenTable>(OpenSource({path}, options), options);
  Schema schema = table->schema();
  if (schema.fields.size() != 1) {
    Fail(ErrorKind::kInvalidArgument,
         "{} has {}, and a list needs one; write that to a file with scan -c COLUMN -o FILE", path,
         Plural(schema.fields.size(), "column"));
  }
  // What text stands for is up to the column that it is compared with.
  if (table->columns().has_text && !options.schema) {
    const std::optional<TableFile>& first = table->columns().first;
    if (first && first->text() != nullptr && first->text()->layout.options.header == true &&
        schema.fields[0].type.id == TypeId::kString) {
      console.Complain(fmt::format(
          "warning: {}: '{}' was taken for the column's name; if it is a key, name the file .txt",
          path, schema.fields[0].name));
    }
    schema.fields[0].type = {TypeId::kString};
    table = table->WithSchema(std::move(schema));
  }
  Execution run(std::make_shared<const ScanPlan>(WithPlainOutput(PlanScan(table, {}))));
  Value::List members;
  while (const std::optional<RowBatch> batch = run.Next()) {
    const Column& column = batch->columns[0];
    if (IsNested(FamilyOf(column.type)))
      Fail(ErrorKind::kTypeMismatch, "{}: a list cannot hold {}", path, column.type.ToString());
    for (size_t row = 0; row < batch->rows; ++row) {
      if (column.IsValid(row)) members.push_back(ValueAt(column, row));
    }
  }
  return Value::ListOf(std::move(members));
}

}  // namespace

Params ReadParams(const std::map<std::string, std::string>& written, const StorageOptions& storage,
                  Console& console) {
  Params params;
  for (const auto& entry : written) {
    const std::string& text = entry.second;
    const std::string rest = text.substr(text.starts_with('@') ? 1 : 0);
    params.named[entry.first] = !text.starts_with('@') || rest.starts_with('@')
                                    ? Value(rest)
                                    : WithPlace([&] { return "--param " + entry.first; },
                                                [&] { return ListIn(rest, storage, console); });
  }
  return params;
}

}  // namespace lakesift::cli
