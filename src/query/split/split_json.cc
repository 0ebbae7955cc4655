#include "query/split/split_json.h"

#include "column/type_traits.h"
#include "io/http/url.h"
#include "query/split/query_json.h"
#include "source/sources.h"

namespace lakesift {
namespace {

// A split has the first version that knows all its members, since an earlier release would pass
// over them. Version 2 adds Avro and Paimon, version 3 a user's Source, version 4 Iceberg and
// Delta, version 5 the time that now() gives, and version 6 databases and text that is not
// numbered.
constexpr uint64_t kNewestVersion = 6;
// In the order of StringLayout.
constexpr std::string_view kStringLayouts[] = {"stored", "string", "large", "view", "dictionary"};

std::vector<bool> DeclaredFromJson(const JsonTree& json, const Schema& schema) {
  std::vector<bool> declared;
  for (const JsonTree& item : json.items()) declared.push_back(item.truth());
  if (declared.size() != schema.fields.size())
    Fail(ErrorKind::kInvalidArgument, "'declared' does not match the schema");
  return declared;
}

// A null may hold a comma, which its text form could not keep.
JsonTree ToJson(const OpenOptions& options) {
  JsonTree::Members members;
  for (const NamedOption& option : NamedOptions()) {
    const auto& nulls = options.text.null_values;
    members.emplace_back(option.name, option.name == "null_values" && nulls
                                          ? ArrayOf(*nulls)
                                          : OrNull(option.get(options)));
  }
  return JsonTree::Object(std::move(members));
}

OpenOptions OpenOptionsFromJson(const JsonTree& json) {
  OpenOptions options;
  for (const auto& [name, value] : json.members()) {
    if (name == "null_values") {
      options.text.null_values = TextsOf(value);
    } else {
      SetOption(options, name, value.text());
    }
  }
  return options;
}

// Only what says where the storage is. Nothing that grants access to it may be stored.
JsonTree ToJson(const StorageOptions& storage) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? JsonTree() : JsonTree(text);
  };
  return JsonTree::Object(
      {{"endpoint", unless_empty(http::Redacted(storage.endpoint))},
       {"region", unless_empty(storage.region)},
       {"path_style",
        storage.path_style ? JsonTree(*storage.path_style ? "true" : "false") : JsonTree()},
       {"anonymous", storage.anonymous ? JsonTree("true") : JsonTree()},
       {"requester_pays", storage.requester_pays ? JsonTree("true") : JsonTree()},
       {"account_name", unless_empty(storage.account_name)}});
}

JsonTree ToJson(const ScanOptions& scan) {
  std::vector<std::string> layers;
  for (const auto& [name, is_on] : {std::pair("statistics", scan.pruning.statistics),
                                    {"bloom", scan.pruning.bloom},
                                    {"dictionary", scan.pruning.dictionary},
                                    {"pages", scan.pruning.pages}}) {
    if (is_on) layers.emplace_back(name);
  }
  const SyntaxPtr where = scan.where.Resolve({});
  return JsonTree::Object(
      {{"columns", ArrayOf(scan.columns)},
       {"rows_only", scan.rows_only},
       {"where", where ? ToJson(*where) : JsonTree()},
       {"order_by", scan.order_by},
       {"limit", OrNull(scan.limit)},
       {"threads", scan.threads},
       {"batch_rows", scan.batch_rows},
       {"memory_limit", scan.memory_limit},
       {"strings", kStringLayouts[static_cast<size_t>(scan.strings)]},
       // A callback cannot travel, and the records that it would get must not vanish.
       {"skip_corrupt", scan.on_corrupt.goes_on && !scan.on_corrupt.callback},
       {"pruning", ArrayOf(layers)},
       {"now", scan.now
                   ? JsonTree::Object({{"seconds", scan.now->seconds}, {"nanos", scan.now->nanos}})
                   : JsonTree()}});
}

ScanOptions ScanOptionsFromJson(const JsonTree& json) {
  return {.columns = TextsOf(json["columns"]),
          .where = json["where"].is_null() ? Where() : Where(Expr(FilterFromJson(json["where"]))),
          .order_by = json["order_by"].text(),
          .limit = CountOrNothing(json["limit"]),
          .threads = json["threads"].count(),
          .batch_rows = json["batch_rows"].count(),
          .memory_limit = json["memory_limit"].count(),
          .strings = EnumNamed<StringLayout>(json["strings"], kStringLayouts),
          .on_corrupt = {json["skip_corrupt"].truth()},
          .pruning = Pruning::Only(TextsOf(json["pruning"])),
          .rows_only = json["rows_only"].truth(),
          .now = json["now"].is_null() ? std::nullopt
                                       : std::optional(Timestamp{json["now"]["seconds"].integer(),
                                                                 json["now"]["nanos"].integer()})};
}

JsonTree ToJson(const SniffedText& text) {
  const TextLayout& layout = text.layout;
  return JsonTree::Object(
      {{"options", ToJson(OpenOptions{.format = layout.format, .text = layout.options})},
       {"compressed", text.is_compressed},
       {"schema", ToJson(layout.schema)},
       {"declared", ArrayOf(layout.declared)},
       {"unnumbered", text.is_numbered ? JsonTree() : JsonTree(true)},
       {"row", layout.start.row},
       {"line", layout.start.line},
       {"header", layout.header},
       {"spare_fields", layout.spare_fields},
       {"takes_common_nulls", layout.takes_common_nulls},
       {"refuses_new_keys", layout.refuses_new_keys}});
}

SniffedText TextFromJson(const JsonTree& json, uint64_t first_byte) {
  constexpr uint64_t kMostSpareFields = 1 << 20;
  const OpenOptions options = OpenOptionsFromJson(json["options"]);
  if (ForwardFormatNamed(options.format) == nullptr)
    Fail(ErrorKind::kInvalidArgument, "the format '{}' is not known", options.format);
  TextLayout layout{options.format, options.text, SchemaFromJson(json["schema"])};
  for (Field& field : layout.schema.fields) field.type = PlainType(field.type);
  layout.declared = DeclaredFromJson(json["declared"], layout.schema);
  layout.start = {first_byte, json["row"].count(kMaxFileRows), json["line"].count(INT64_MAX)};
  layout.header = json["header"].text();
  layout.spare_fields = json["spare_fields"].count(kMostSpareFields);
  layout.takes_common_nulls = json["takes_common_nulls"].truth();
  layout.refuses_new_keys = json["refuses_new_keys"].truth();
  return {.layout = std::move(layout),
          .is_compressed = json["compressed"].truth(),
          .is_numbered = json["unnumbered"].is_null()};
}

SplitPlan SplitFromTree(const JsonTree& json) {
  SplitQuery query{SchemaFromJson(json["schema"]),    {},
                   OpenOptionsFromJson(json["open"]), !json["file_system"].is_null(),
                   ScanOptionsFromJson(json["scan"]), TextsOf(json["warnings"])};
  for (const char* name :
       {"endpoint", "region", "path_style", "anonymous", "requester_pays", "account_name"}) {
    if (const JsonTree& value = json["storage"][name]; !value.is_null())
      SetOption(query.open.storage, name, value.text());
  }
  query.declared = DeclaredFromJson(json["declared"], query.schema);
  const JsonTree& file = json["file"];
  StoredPart part{file["path"].text(), {}, TextsOf(json["keys"])};
  for (const JsonTree& entry : file["partition"].items()) {
    part.partition.push_back({entry["key"].text(), entry["value"].is_null()
                                                       ? std::nullopt
                                                       : std::optional(entry["value"].text())});
  }
  part.range = {.number = static_cast<uint32_t>(file["number"].count(UINT32_MAX)),
                .location = file["location"].text(),
                .version = {file["size"].count(), file["version"].text()},
                .fingerprint = CountOrNothing(file["fingerprint"])};
  FileCut& cut = part.range.cut;
  cut = {json["begin"].count(),
         json["end"].count(),
         {CountOrNothing(json["rows"]), CountOrNothing(json["bytes"]),
          json["rows_are_exact"].truth()}};
  if (!json["text"].is_null()) cut.text = TextFromJson(json["text"], cut.begin);
  if (!json["first_row"].is_null()) cut.first_row = json["first_row"].count(kMaxFileRows);
  if (!json["token"].is_null()) cut.token = json["token"].text();
  for (const std::string& kind : StoredKinds()) {
    if (json[kind].is_null()) continue;
    part.kind = kind;
    part.split_version = json["version"].count();
    part.details = std::make_shared<const JsonTree>(json[kind]);
  }
  // Unsound details are refused now, and not when the split is read.
  if (part.details && !cut.token) RestoreSource(part, query.open);
  return {std::make_shared<const SplitQuery>(std::move(query)), std::move(part)};
}

}  // namespace

std::string ToJson(const SplitPlan& split) {
  const StoredPart& part = split.part;
  const FileRange& range = part.range;
  const FileCut& cut = range.cut;
  const auto entry = [](const KeyValue& one) {
    return JsonTree::Object({{"key", one.key}, {"value", OrNull(one.value)}});
  };
  const JsonTree file = JsonTree::Object({{"path", part.path},
                                          {"location", range.location},
                                          {"number", range.number},
                                          {"size", range.version.size},
                                          {"version", range.version.tag},
                                          {"fingerprint", OrNull(range.fingerprint)},
                                          {"partition", ArrayOf(part.partition, entry)}});
  return JsonTree::Object(
             {{"version",
               std::max<uint64_t>(part.split_version, cut.text && !cut.text->is_numbered ? 6
                                                      : split.query->scan.now            ? 5
                                                      : cut.token                        ? 3
                                                      : part.details || cut.first_row    ? 2
                                                                                         : 1)},
              {"file", file},
              {"begin", cut.begin},
              {"end", cut.end},
              {"rows", OrNull(cut.size.rows)},
              {"bytes", OrNull(cut.size.bytes)},
              {"rows_are_exact", cut.size.exact},
              {"text", cut.text ? ToJson(*cut.text) : JsonTree()},
              {"first_row", OrNull(cut.first_row)},
              {"token", OrNull(cut.token)},
              {part.kind, part.details ? *part.details : JsonTree()},
              {"schema", ToJson(split.query->schema)},
              {"declared", ArrayOf(split.query->declared)},
              {"keys", ArrayOf(part.keys)},
              {"open", ToJson(split.query->open)},
              {"storage", ToJson(split.query->open.storage)},
              {"file_system", split.query->needs_file_system ? JsonTree(true) : JsonTree()},
              {"scan", ToJson(split.query->scan)},
              {"warnings",
               split.query->warnings.empty() ? JsonTree() : ArrayOf(split.query->warnings)}})
      .ToJson();
}

SplitPlan SplitFromJson(std::string_view text) {
  const auto place = [] { return "this is not a lakesift split"; };
  const JsonTree json = WithPlace(place, [&] { return JsonTree::Parse(text); });
  const uint64_t version = WithPlace(place, [&] { return json["version"].count(); });
  if (version < 1 || version > kNewestVersion) {
    Fail(ErrorKind::kUnsupported,
         "the split has version {}, and this release reads 1 to {}; upgrade lakesift", version,
         kNewestVersion);
  }
  return WithPlace(place, [&] { return SplitFromTree(json); });
}

}  // namespace lakesift
