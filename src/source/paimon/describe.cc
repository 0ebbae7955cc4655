#include "source/paimon/describe.h"

#include <algorithm>
#include <set>

#include "base/terminal_text.h"
#include "base/text.h"
#include "source/paimon/file_mapping.h"
#include "source/paimon/merge/merge_plan.h"
#include "source/paimon/store.h"

#include "table/versions.h"

namespace lakesift::paimon {
namespace {

constexpr size_t kMostListed = 50;

std::string Names(const Definition& definition, std::span<const size_t> columns) {
  std::vector<std::string> names;
  for (const size_t column : columns) names.push_back(definition.columns[column].name);
  return Listed(std::move(names));
}

std::string TypeText(const Type& type) {
  std::vector<std::string> members;
  for (const Member& member : type.members)
    members.push_back((type.kind == Kind::kRow ? member.name + " " : "") + TypeText(member.type));
  return type.name + (members.empty() ? "" : "<" + Listed(std::move(members)) + ">");
}

std::string Summary(const Store& store, const Contents& listing) {
  const Branch& branch = *listing.branches[0];
  uint64_t files = 0;
  uint64_t merged = 0;
  uint64_t bytes = 0;
  for (const Section& part : listing.sections) {
    files += part.file_count();
    merged += part.is_merged() ? part.file_count() : 0;
    bytes += part.statistics().bytes.value_or(0);
  }
  TextTable lines("ll");
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) lines.AddRow({name, value});
  };
  add("format", fmt::format("paimon, at {} under schema {}", branch.Place(), branch.definition.id));
  add("files",
      fmt::format("{}, {}", FormatCount(files), FormatBytes(bytes)) +
          (merged > 0 ? fmt::format("; {} overlap and are merged, which a compaction would spare",
                                    FormatCount(merged))
                      : ""));
  add("partitions", Names(branch.definition, branch.definition.partition_keys));
  add("key", Names(branch.definition, branch.definition.trimmed_key));
  add("tags", Listed(store.Tags()));
  add("branches", Listed(store.Branches()));
  for (const auto& [name, value] : branch.definition.options) add("option", name + "=" + value);
  return lines.Flush();
}

// A line for each of the last ids, under `names`.
std::string History(TextTable lines, std::vector<std::string> names, std::span<const int64_t> ids,
                    const std::function<std::vector<std::string>(int64_t)>& line_of) {
  const size_t hidden = ids.size() - std::min(ids.size(), kMostListed);
  const std::string note = hidden > 0 ? fmt::format("and {}, from {} on\n",
                                                    Plural(hidden, "earlier " + names[0]), ids[0])
                                      : "";
  lines.AddRow(std::move(names));
  lines.AddRule();
  for (const int64_t id : ids.subspan(hidden)) lines.AddRow(line_of(id));
  return lines.Flush() + note;
}

// Nothing for a column that the files have as it stands.
std::optional<std::string> ChangeOf(const Definition& written, const Definition& current,
                                    const FieldPath& path) {
  const std::vector<const Member*> now = Trace(current, current, path);
  const std::vector<const Member*> then = Trace(written, current, path);
  const auto name_of = [](const std::vector<const Member*>& trace) {
    std::vector<std::string> names;
    for (const Member* member : trace) names.push_back(member->name);
    return Join(names, ".");
  };
  if (then.empty()) return name_of(now) + " = null";
  const std::string type = TypeText(now.back()->type);
  if (TypeText(then.back()->type) != type)
    return fmt::format("{} = CAST({} AS {})", name_of(now), name_of(then), type);
  return name_of(now) == name_of(then) ? std::nullopt
                                       : std::optional(name_of(now) + " = " + name_of(then));
}

std::string KeyMapping(const Section& part, std::span<const FieldPath> paths) {
  const MergePlan plan = MergePlan::Of(part, paths, {});
  std::vector<std::string> fields;
  std::vector<std::string> slots;
  for (const size_t slot : plan.mapping) {
    fields.push_back((fields.size() < plan.key_count ? "_KEY_" : "") +
                     plan.columns[slot].field.name);
    slots.push_back(std::to_string(slot));
  }
  std::vector<std::string> read;
  for (const ColumnRef& column : plan.columns) read.push_back(column.field.name);
  return fmt::format("{} read as {} with the mapping {}", Listed(fields), Listed(read),
                     Listed(slots));
}

}  // namespace

std::string Describe(Storage& storage, const Contents& listing) {
  const Store store(storage, listing.root, listing.branches[0]->name, TimeUnit::kNano);
  const auto snapshot_line = [&](int64_t id) {
    const Snapshot snapshot = store.ReadSnapshot(id);
    return std::vector{std::to_string(id), TimeText(snapshot.millis), snapshot.commit_kind,
                       std::to_string(snapshot.schema),
                       snapshot.records ? FormatCount(*snapshot.records) : ""};
  };
  const auto schema_line = [&](int64_t id) {
    const Definition definition = store.ReadSchema(id);
    std::vector<std::string> columns;
    for (const Member& column : definition.columns)
      columns.push_back(column.name + " " + TypeText(column.type));
    return std::vector{std::to_string(id), Listed(std::move(columns))};
  };
  return Summary(store, listing) + "\n" +
         History(TextTable("rllrr"), {"snapshot", "committed", "kind", "schema", "records"},
                 store.SnapshotIds(), snapshot_line) +
         "\n" + History(TextTable("rl"), {"schema", "columns"}, store.SchemaIds(), schema_line);
}

Metadata DescribeReading(const Contents& listing, std::span<const uint32_t> parts,
                         std::span<const FieldPath> paths) {
  Metadata lines;
  for (const std::shared_ptr<const Branch>& branch : listing.branches) {
    const Definition& current = branch->definition;
    std::vector<size_t> constants;
    std::vector<FieldPath> stored;
    for (const FieldPath& path : paths)
      std::ranges::count(current.partition_keys, path[0]) > 0 ? constants.push_back(path[0])
                                                              : stored.push_back(path);
    std::set<int64_t> schemas;
    const Section* merged = nullptr;
    uint64_t merged_files = 0;
    for (const uint32_t index : parts) {
      const Section& part = listing.sections[index];
      if (part.branch != branch) continue;
      if (part.is_merged()) merged_files += (merged = &part)->file_count();
      for (const SortedRun& run : part.runs) {
        for (const DataFile& file : run) schemas.insert(file.schema);
      }
    }

    lines.emplace_back("paimon",
                       fmt::format("{}, schema {}{}", branch->Place(), current.id,
                                   branch->rules.skips_level_0 ? ", without level 0" : ""));
    for (const int64_t id : schemas) {
      std::vector<std::string> changes;
      for (const FieldPath& path : stored) {
        if (auto change = ChangeOf(branch->of_files.at(id), current, path))
          changes.push_back(std::move(*change));
      }
      if (!changes.empty())
        lines.emplace_back("evolve",
                           fmt::format("from schema {}: {}", id, Listed(std::move(changes))));
    }
    if (merged != nullptr) {
      lines.emplace_back("merge", fmt::format("{}, over {}", NameOf(branch->rules.engine),
                                              Plural(merged_files, "overlapping file")));
      lines.emplace_back("trim keys", KeyMapping(*merged, stored));
    }
    if (!constants.empty())
      lines.emplace_back("constants", Names(current, constants) + " from the partition");
  }
  if (listing.manifests_skipped > 0)
    lines.emplace_back("manifests", fmt::format("{} read, {} skipped by partition",
                                                FormatCount(listing.manifests_read),
                                                FormatCount(listing.manifests_skipped)));
  return lines;
}

}  // namespace lakesift::paimon
