#include "source/delta/json_actions.h"

#include <simdjson.h>

#include <charconv>

namespace lakesift::delta {
namespace {

namespace dom = simdjson::dom;

// delta-rs writes these as numbers, and Spark as text.
constexpr std::string_view kAddedCounts[] = {"num_added_files", "num_target_files_added",
                                             "numFilesAdded", "numRestoredFile"};
constexpr std::string_view kRemovedCounts[] = {"num_removed_files", "num_target_files_removed",
                                               "numFilesRemoved", "numRemovedFile"};
// Spark's counts of added files take in empty ones, which it leaves out of the log.
constexpr std::string_view kRemovedBySpark = "numRemovedFiles";

template <typename T>
T As(simdjson::simdjson_result<dom::element> element, std::string_view name) {
  T value;
  if (std::move(element).get(value) != simdjson::SUCCESS)
    FailBadData("{} is missing, or has the wrong type", name);
  return value;
}

template <typename T>
std::optional<T> Optional(dom::object object, std::string_view name) {
  const simdjson::simdjson_result<dom::element> element = object[name];
  return element.error() != simdjson::SUCCESS || element.is_null()
             ? std::nullopt
             : std::optional(As<T>(element, name));
}

template <typename T>
T Required(dom::object object, std::string_view name) {
  return As<T>(object[name], name);
}

FileName NameIn(dom::object action) {
  FileName name{Required<std::string_view>(action, "path")};
  if (const auto vector = Optional<dom::object>(action, "deletionVector")) {
    name.vector = {Required<std::string_view>(*vector, "storageType"),
                   Required<std::string_view>(*vector, "pathOrInlineDv"),
                   Optional<uint64_t>(*vector, "offset"),
                   Required<uint64_t>(*vector, "sizeInBytes"),
                   Required<uint64_t>(*vector, "cardinality")};
  }
  return name;
}

class LineReader {
 public:
  explicit LineReader(Gatherer& gatherer) : gatherer_(gatherer) {}

  const ActionCounts& counts() const { return counts_; }

  // Requires `line` to be padded.
  void Read(std::string_view line) {
    dom::object actions;
    if (parser_.parse(line.data(), line.size(), false).get(actions) != simdjson::SUCCESS)
      FailBadData("it is not a valid JSON object");
    for (const auto [name, action] : actions) {
      dom::object members;
      if (action.is_null()) continue;
      ++counts_.actions;
      counts_.added += name == "add" || name == "cdc" ? 1 : 0;
      counts_.removed += name == "remove" ? 1 : 0;
      if (action.get(members) != simdjson::SUCCESS) {
        if (name == "add" || name == "remove" || name == "sidecar")
          FailBadData("the action {} is not an object", name);
      } else if (name == "add") {
        Add(members);
      } else if (name == "remove") {
        gatherer_.Remove(NameIn(members));
      } else if (name == "sidecar") {
        gatherer_.AddSidecar(Required<std::string_view>(members, "path"));
      } else if (name == "commitInfo") {
        NoteCounts(members);
      }
    }
  }

 private:
  void Add(dom::object action) {
    const FileName name = NameIn(action);
    const auto values = [&] { return PartitionValuesIn(action); };
    if (!gatherer_.Admit(name, values)) return;
    gatherer_.Add(
        name, values,
        {Optional<uint64_t>(action, "size").value_or(0),
         Optional<int64_t>(action, "modificationTime").value_or(0)},
        gatherer_.statistics().Parse(Optional<std::string_view>(action, "stats").value_or("")));
  }

  std::span<const Gatherer::PartitionValue> PartitionValuesIn(dom::object action) {
    values_.clear();
    if (const auto values = Optional<dom::object>(action, "partitionValues")) {
      for (const auto [column, value] : *values) {
        if (!value.is_null())
          values_.emplace_back(column,
                               As<std::string_view>(dom::element(value), "a partition value"));
      }
    }
    return values_;
  }

  void NoteCounts(dom::object commit) {
    const auto metrics = commit["operationMetrics"];
    uint64_t count = 0;
    for (const std::string_view name : kAddedCounts) {
      if (metrics[name].get(count) == simdjson::SUCCESS) counts_.stated_added = count;
    }
    for (const std::string_view name : kRemovedCounts) {
      if (metrics[name].get(count) == simdjson::SUCCESS) counts_.stated_removed = count;
    }
    std::string_view text;
    std::string_view operation;
    if (commit["operation"].get(operation) == simdjson::SUCCESS &&
        (operation == "DELETE" || operation == "UPDATE" || operation == "OPTIMIZE") &&
        metrics[kRemovedBySpark].get(text) == simdjson::SUCCESS)
      std::from_chars(text.data(), text.data() + text.size(), counts_.stated_removed);
  }

  Gatherer& gatherer_;
  dom::parser parser_;
  std::vector<Gatherer::PartitionValue> values_;
  ActionCounts counts_;
};

}  // namespace

ActionCounts& ActionCounts::operator+=(const ActionCounts& other) {
  return *this = {actions + other.actions, added + other.added, removed + other.removed,
                  stated_added + other.stated_added, stated_removed + other.stated_removed};
}

void ActionCounts::Check() const {
  if (actions == 0) FailBadData("it has no action");
  if (added < stated_added || removed < stated_removed)
    FailBadData("it adds {} and removes {} files, but its commitInfo counts {} and {}", added,
                removed, stated_added, stated_removed);
}

ActionCounts GatherLines(const Lines& lines, Gatherer& gatherer) {
  static_assert(kPadding >= simdjson::SIMDJSON_PADDING);
  LineReader reader(gatherer);
  lines.ForEach([&](std::string_view line) { reader.Read(line); });
  return reader.counts();
}

}  // namespace lakesift::delta
