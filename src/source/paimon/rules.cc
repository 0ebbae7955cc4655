#include "source/paimon/rules.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace lakesift::paimon {
namespace {

// In the order of Engine.
constexpr std::string_view kEngines[] = {"deduplicate", "first-row", "partial-update",
                                         "aggregation"};
constexpr std::string_view kFields = "fields.";

[[noreturn]] void Refuse(std::string_view name, std::string_view value,
                         std::string_view more = "") {
  Fail(ErrorKind::kUnsupported, "the Paimon option {}={} is not supported{}", name, value, more);
}

// Refuses any value but those that are `allowed`.
void RefuseUnless(const Options& options, const std::string& name,
                  std::initializer_list<std::string_view> allowed) {
  const auto found = options.find(name);
  if (found != options.end() && std::ranges::count(allowed, AsciiLowered(found->second)) == 0)
    Refuse(name, found->second);
}

void RefuseUnsupported(const Options& options) {
  for (const char* name :
       {"data-evolution.enabled", "chain-table.enabled", "postpone.merge-on-read",
        "pk-clustering-override", "sequence.snapshot-ordering", "primary-key.nullable",
        "query-auth.enabled"})
    RefuseUnless(options, name, {"false"});
  for (const char* name :
       {"scan.fallback-snapshot-branch", "scan.fallback-delta-branch", "scan.bucket",
        "scan.timestamp", "scan.version", "scan.watermark", "scan.creation-time-millis",
        "scan.file-creation-time-millis", "incremental-between", "incremental-between-timestamp",
        "incremental-to-auto-tag", "log.scan", "log.scan.timestamp-millis"})
    RefuseUnless(options, name, {""});
  RefuseUnless(options, "batch-scan-mode", {"none"});
  RefuseUnless(options, "type", {"table", "materialized-table"});
  RefuseUnless(options, "scan.mode",
               {"default", "full", "latest", "latest-full", "from-snapshot", "from-snapshot-full",
                "from-timestamp"});
  RefuseUnless(options, "sequence.field.sort-order", {"ascending", "descending"});
  for (const auto& [name, value] : options) {
    if (!name.starts_with(kFields)) continue;
    if (name.ends_with(".distinct")) RefuseUnless(options, name, {"false"});
    if (name.ends_with(".map.storage-layout")) RefuseUnless(options, name, {"default"});
    if (name.ends_with(".default-value"))
      Refuse(name, value, "; to read nulls as they are stored, override it with an empty value");
  }
}

Engine EngineOf(const Options& options) {
  const std::string name = OptionOr(options, "merge-engine", kEngines[0]);
  const auto* found = std::ranges::find(kEngines, AsciiLowered(name));
  if (found == std::end(kEngines)) Refuse("merge-engine", name);
  return static_cast<Engine>(found - kEngines);
}

bool IgnoresDeletes(const Options& options) {
  for (const char* name : {"ignore-delete", "first-row.ignore-delete", "deduplicate.ignore-delete",
                           "partial-update.ignore-delete"}) {
    if (options.contains(name)) return Flag(options, name);
  }
  return false;
}

std::vector<size_t> OrderColumns(const Definition& definition, std::string_view list,
                                 const std::string& option) {
  std::vector<size_t> columns;
  for (const std::string& name : SplitList(list)) {
    columns.push_back(definition.ColumnNamed(name, option));
    if (definition.columns[columns.back()].type.is_nested())
      Refuse(option, OptionOr(definition.options, option, ""),
             ", since it orders by a nested column");
  }
  return columns;
}

// Nothing for a function that is unknown, or that does not take the type.
std::optional<Function> FunctionNamed(std::string_view name, const Type& type) {
  const bool is_number = type.kind >= Kind::kInteger && type.kind <= Kind::kDecimal;
  const bool is_boolean = type.kind == Kind::kBoolean;
  if (name == "last_non_null_value") return Function::kLastNonNull;
  if (name == "last_value") return Function::kLast;
  if (name == "first_non_null_value" || name == "first_not_null_value")
    return Function::kFirstNonNull;
  if (name == "first_value") return Function::kFirst;
  if ((name == "min" && !type.is_nested()) || (name == "bool_and" && is_boolean))
    return Function::kMin;
  if ((name == "max" && !type.is_nested()) || (name == "bool_or" && is_boolean))
    return Function::kMax;
  if (name == "sum" && is_number) return Function::kSum;
  if (name == "product" && is_number) return Function::kProduct;
  if (name == "listagg" && type.kind == Kind::kString) return Function::kListAgg;
  return std::nullopt;
}

void ReadGroups(const Definition& definition, Rules& rules) {
  constexpr std::string_view kSuffix = ".sequence-group";
  const std::string removing_option = "partial-update.remove-record-on-sequence-group";
  const std::vector<size_t> removing =
      OrderColumns(definition, OptionOr(definition.options, removing_option, ""), removing_option);
  for (const auto& [name, members] : definition.options) {
    if (!name.starts_with(kFields) || !name.ends_with(kSuffix)) continue;
    SequenceGroup group{OrderColumns(
        definition, name.substr(kFields.size(), name.size() - kFields.size() - kSuffix.size()),
        name)};
    const auto join = [&, &option = name](size_t column, Function function) {
      ColumnRule& rule = rules.columns[column];
      if (rule.group.value_or(rules.groups.size()) != rules.groups.size())
        Fail(ErrorKind::kInvalidArgument, "{} puts column {} in a second group", option,
             definition.columns[column].name);
      rule = {.function = function, .group = rules.groups.size()};
    };
    for (const std::string& member : SplitList(members))
      join(definition.ColumnNamed(member, name), Function::kGroupMember);
    for (const size_t column : group.order) {
      join(column, Function::kGroupOrder);
      group.delete_removes_row |= std::ranges::count(removing, column) > 0;
    }
    rules.groups.push_back(std::move(group));
  }
}

void ReadFunction(const Definition& definition, size_t column, Rules& rules) {
  const Options& options = definition.options;
  const Member& member = definition.columns[column];
  const std::string prefix = std::string(kFields) + member.name;
  ColumnRule& rule = rules.columns[column];
  rule.ignores_retractions = Flag(options, prefix + ".ignore-retract");
  rule.delimiter = OptionOr(options, prefix + ".list-agg-delimiter", ",");
  if (rules.engine == Engine::kAggregation &&
      std::ranges::count(rules.sequence_fields, column) > 0) {
    rule.function = Function::kLast;
    return;
  }
  auto option = options.find(prefix + ".aggregate-function");
  if (option == options.end()) option = options.find("fields.default-aggregate-function");
  if (option == options.end() || rule.function == Function::kGroupOrder) return;
  const auto& [name, value] = *option;
  const std::optional<Function> function = FunctionNamed(value, member.type);
  if (!function)
    Refuse(name, value, fmt::format(" for column {}, which is {}", member.name, member.type.name));
  if (rules.engine == Engine::kPartialUpdate && !rule.group && function != Function::kLastNonNull)
    Refuse(name, value, fmt::format(" for column {}, which is in no sequence group", member.name));
  rule.function = *function;
  rule.function_name = value;
}

}  // namespace

Rules Rules::Of(const Definition& definition) {
  const Options& options = definition.options;
  RefuseUnsupported(options);
  if (definition.trimmed_key.empty()) return {};
  Rules rules{.engine = EngineOf(options)};
  rules.skips_level_0 = Flag(options, "deletion-vectors.enabled")
                            ? !Flag(options, "deletion-vectors.merge-on-read")
                            : rules.engine == Engine::kFirstRow;
  rules.merges = !rules.skips_level_0;
  if (!rules.merges) return rules;

  rules.sequence_fields =
      OrderColumns(definition, OptionOr(options, "sequence.field", ""), "sequence.field");
  rules.sequence_descends =
      AsciiLowered(OptionOr(options, "sequence.field.sort-order", "")) == "descending";
  rules.ignores_deletes = rules.engine != Engine::kAggregation && IgnoresDeletes(options);
  if (rules.picks_a_record()) return rules;

  rules.delete_removes_row =
      Flag(options, std::string(NameOf(rules.engine)) + ".remove-record-on-delete");
  rules.columns.resize(definition.columns.size());
  if (rules.engine == Engine::kPartialUpdate) ReadGroups(definition, rules);
  for (size_t column = 0; column < rules.columns.size(); ++column) {
    if (std::ranges::count(definition.trimmed_key, column) +
            std::ranges::count(definition.partition_keys, column) ==
        0)
      ReadFunction(definition, column, rules);
  }
  return rules;
}

std::string_view NameOf(Engine engine) { return kEngines[static_cast<size_t>(engine)]; }

std::string OptionOr(const Options& options, const std::string& name, std::string_view otherwise) {
  const auto found = options.find(name);
  return found != options.end() ? found->second : std::string(otherwise);
}

bool Flag(const Options& options, const std::string& name, bool otherwise) {
  const std::string value = AsciiLowered(OptionOr(options, name, otherwise ? "true" : "false"));
  if (value != "true" && value != "false")
    Fail(ErrorKind::kInvalidArgument, "the Paimon option {} takes true or false, not '{}'", name,
         value);
  return value == "true";
}

}  // namespace lakesift::paimon
