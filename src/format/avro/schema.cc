#include "format/avro/schema.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "column/builder.h"
#include "column/text/json_tree.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "format/java_time.h"
#include "format/json_tokens.h"
#include "format/reader.h"

namespace lakesift::avro {
namespace {

// A named type is written out at each use, so a short schema can stand for a huge one.
constexpr uint64_t kMostSchemaWeight = 1 << 20;
constexpr size_t kMostUnionMembers = 127;

Node Leaf(Kind kind, DataType type, uint32_t size = 0) {
  return {.kind = kind,
          .field = {"", std::move(type), kind == Kind::kNull},
          .size = size,
          .takes_no_bytes = kind == Kind::kNull || (kind == Kind::kFixed && size == 0)};
}

Node Named(std::string name, Node node) {
  node.field.name = std::move(name);
  return node;
}

Node Unsupported(Node node, const std::string& reason) {
  node.field.type = {};
  MarkUnreadable(node.field, Error(ErrorKind::kUnsupported, reason));
  return node;
}

Node Parent(Kind kind, TypeId id, std::vector<Node> children) {
  Node node = Leaf(kind, {id});
  node.takes_no_bytes =
      kind == Kind::kRecord && std::ranges::all_of(children, &Node::takes_no_bytes);
  for (const Node& child : children) node.field.type.children.push_back(child.field);
  node.children = std::move(children);
  return node;
}

std::optional<Node> Primitive(std::string_view name) {
  if (name == "null") return Leaf(Kind::kNull, {TypeId::kNull});
  if (name == "boolean") return Leaf(Kind::kBool, {TypeId::kBool});
  if (name == "int") return Leaf(Kind::kInt, {TypeId::kInt32});
  if (name == "long") return Leaf(Kind::kLong, {TypeId::kInt64});
  if (name == "float") return Leaf(Kind::kFixed, {TypeId::kFloat32}, 4);
  if (name == "double") return Leaf(Kind::kFixed, {TypeId::kFloat64}, 8);
  if (name == "bytes") return Leaf(Kind::kBytes, {TypeId::kBinary});
  if (name == "string") return Leaf(Kind::kBytes, {TypeId::kString});
  return std::nullopt;
}

std::optional<DataType> TimestampType(std::string_view logical) {
  const bool is_local = logical.starts_with("local-");
  logical.remove_prefix(is_local ? 6 : 0);
  for (const auto& [name, unit] : {std::pair("timestamp-millis", TimeUnit::kMilli),
                                   {"timestamp-micros", TimeUnit::kMicro},
                                   {"timestamp-nanos", TimeUnit::kNano}}) {
    if (logical == name)
      return DataType{.id = TypeId::kTimestamp, .unit = unit, .timezone = is_local ? "" : "UTC"};
  }
  return std::nullopt;
}

Node AsDecimal(Node stored, const JsonTree& json) {
  const int64_t precision = json["precision"].is_integer() ? json["precision"].integer() : 0;
  const int64_t scale = json["scale"].is_integer() ? json["scale"].integer() : 0;
  if (precision < 1 || scale < 0 || scale > precision) return stored;
  if (precision > 76)
    return Unsupported(
        std::move(stored),
        fmt::format("decimals of {} digits are not supported; the most is 76", precision));
  return Leaf(Kind::kDecimal, DecimalType(static_cast<int>(precision), static_cast<int>(scale)),
              stored.size);
}

// As the specification asks, a logical type that is unknown or does not fit is ignored.
Node WithLogicalType(Node node, const JsonTree& json) {
  if (!json["logicalType"].is_text()) return node;
  const std::string& logical = json["logicalType"].text();
  DataType& type = node.field.type;
  if (logical == "decimal" && (type.id == TypeId::kBinary || type.size > 0))
    return AsDecimal(std::move(node), json);
  if (logical == "duration" && type.size == 12) {
    const Node part = Leaf(Kind::kFixed, {TypeId::kUInt32}, 4);
    return Parent(Kind::kRecord, TypeId::kStruct,
                  {Named("months", part), Named("days", part), Named("milliseconds", part)});
  }
  if (logical == "uuid" && type.size == 16)
    node.field.metadata = {{"ARROW:extension:name", "arrow.uuid"},
                           {"ARROW:extension:metadata", ""}};
  if (node.kind == Kind::kInt && logical == "date") type = {TypeId::kDate32};
  if (node.kind == Kind::kInt && logical == "time-millis")
    type = {TypeId::kTime32, TimeUnit::kMilli};
  if (node.kind == Kind::kLong && logical == "time-micros")
    type = {TypeId::kTime64, TimeUnit::kMicro};
  if (node.kind == Kind::kLong) type = TimestampType(logical).value_or(type);
  return node;
}

std::string NamespaceOf(const std::string& full_name) {
  const size_t dot = full_name.rfind('.');
  return full_name.substr(0, dot == std::string::npos ? 0 : dot);
}

std::string FullName(const std::string& name, const std::string& space) {
  return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
}

class Parser {
 public:
  Node Parse(const JsonTree& json, const std::string& space, size_t depth) {
    if (depth > kMaxSchemaDepth)
      Fail(ErrorKind::kUnsupported, "types are nested more than {} deep", kMaxSchemaDepth);
    Weigh(depth + 1);
    if (json.is_array()) return ParseUnion(json.items(), space, depth);
    if (json.is_text()) return ParseName(json.text(), space, depth);
    const JsonTree& type = json.Required("type");
    if (!type.is_text()) return Parse(type, space, depth + 1);
    const std::string& name = type.text();
    if (name == "array")
      return Parent(Kind::kArray, TypeId::kList,
                    {Named("item", Parse(json.Required("items"), space, depth + 1))});
    if (name == "map") {
      const Node key = Named("key", Leaf(Kind::kBytes, {TypeId::kString}));
      const Node value = Named("value", Parse(json.Required("values"), space, depth + 2));
      return Parent(Kind::kArray, TypeId::kMap,
                    {Named("entries", Parent(Kind::kRecord, TypeId::kStruct, {key, value}))});
    }
    if (name != "record" && name != "error" && name != "enum" && name != "fixed")
      return WithLogicalType(ParseName(name, space, depth), json);
    const std::string full_name =
        FullName(json.Required("name").text(),
                 json["namespace"].is_text() ? json["namespace"].text() : space);
    definitions_[full_name].json = &json;
    return ParseDefinition(full_name, depth);
  }

 private:
  struct Definition {
    const JsonTree* json = nullptr;
    bool is_being_parsed = false;
    std::shared_ptr<Node> as_enclosing{};  // Once a part of it has named it.
  };

  void Weigh(uint64_t weight) {
    if ((weight_ += weight) > kMostSchemaWeight)
      Fail(ErrorKind::kUnsupported, "it is too large once its named types are written out");
  }

  Node ParseName(const std::string& name, const std::string& space, size_t depth) {
    if (auto primitive = Primitive(name)) return Named(name, std::move(*primitive));
    const std::string full_name = FullName(name, space);
    return ParseDefinition(definitions_.contains(full_name) ? full_name : name, depth);
  }

  Node ParseDefinition(const std::string& name, size_t depth) {
    const auto found = definitions_.find(name);
    if (found == definitions_.end()) FailBadData("the type '{}' is not defined", name);
    if (std::exchange(found->second.is_being_parsed, true)) {
      std::shared_ptr<Node>& enclosing = found->second.as_enclosing;
      if (!enclosing) enclosing = std::make_shared<Node>();
      Node again = Named(name, Leaf(Kind::kEnclosing, {}));
      again.enclosing = enclosing.get();
      return Unsupported(
          std::move(again),
          fmt::format("the type '{}' contains itself, which Arrow cannot represent", name));
    }
    const JsonTree& json = *found->second.json;
    const std::string& type = json["type"].text();
    Weigh(name.size() / 64);
    Node node = type == "enum"    ? ParseEnum(json)
                : type == "fixed" ? ParseFixed(json)
                                  : ParseRecord(json, NamespaceOf(name), depth);
    found->second.is_being_parsed = false;
    if (const std::shared_ptr<Node> enclosing =
            std::exchange(found->second.as_enclosing, nullptr)) {
      *enclosing = node;
      node.as_enclosing = enclosing;
    }
    return Named(name, std::move(node));
  }

  static Node ParseFixed(const JsonTree& json) {
    const auto size = static_cast<int32_t>(json.Required("size").count(INT32_MAX));
    return WithLogicalType(Leaf(Kind::kFixed, {.id = TypeId::kFixedBinary, .size = size}, size),
                           json);
  }

  Node ParseEnum(const JsonTree& json) {
    ColumnBuilder symbols({TypeId::kString});
    for (const JsonTree& symbol : json.Required("symbols").items()) {
      Weigh(1 + symbol.text().size() / 64);
      symbols.AppendBytes(symbol.text());
    }
    Node node = Leaf(Kind::kEnum, {TypeId::kString});
    node.symbols = std::make_shared<const Column>(std::move(symbols).Finish());
    return node;
  }

  Node ParseRecord(const JsonTree& json, const std::string& space, size_t depth) {
    std::vector<Node> fields;
    for (const JsonTree& field : json.Required("fields").items()) {
      const std::string& name = field.Required("name").text();
      Weigh((depth + 1) * (name.size() / 64));
      fields.push_back(Named(name, Parse(field.Required("type"), space, depth + 1)));
      // Under the name that it has in ORC.
      if (const JsonTree& id = field["field-id"]; id.is_integer())
        fields.back().field.metadata.emplace_back("iceberg.id", std::to_string(id.integer()));
    }
    return Parent(Kind::kRecord, TypeId::kStruct, std::move(fields));
  }

  Node ParseUnion(const JsonTree::Items& branches, const std::string& space, size_t depth) {
    std::vector<Node> members;
    uint32_t null_branch = UINT32_MAX;
    for (uint32_t i = 0; i < branches.size(); ++i) {
      Node member = Parse(branches[i], space, depth + 1);
      if (member.branches > 0) FailBadData("a union holds another");
      if (member.kind == Kind::kNull && null_branch == UINT32_MAX) {
        null_branch = i;
        continue;
      }
      if (member.field.name.empty()) member.field.name = branches[i]["type"].text();
      member.field.nullable = true;
      members.push_back(std::move(member));
    }
    if (branches.empty()) FailBadData("a union has no types");
    Node node = members.empty() ? Leaf(Kind::kNull, {})
                : members.size() == 1
                    ? std::move(members[0])
                    : Parent(Kind::kUnion, TypeId::kSparseUnion, std::move(members));
    node.branches = branches.size();
    node.null_branch = null_branch;
    node.field.nullable = null_branch != UINT32_MAX;
    node.takes_no_bytes = false;
    if (node.kind == Kind::kUnion && node.children.size() > kMostUnionMembers)
      return Unsupported(std::move(node),
                         fmt::format("a union has more than {} types", kMostUnionMembers));
    return node;
  }

  std::map<std::string, Definition> definitions_;
  uint64_t weight_ = 0;
};

// Defaults and comments are not used, so nothing in them may stop the schema from being parsed.
std::optional<std::string> Parsable(std::string_view token, bool /*is_key*/) {
  constexpr size_t kSafeDigits = 18;
  const bool is_number = token[0] == '-' || IsDigit(token[0]);
  if (IsNonFiniteWord(token) ||
      (is_number &&
       (token.size() > kSafeDigits || token.find_first_of("eE") != std::string_view::npos)))
    return "null";
  return WithoutLoneSurrogates(token);
}

}  // namespace

void ApplyCalendar(const std::shared_ptr<const LegacyCalendar>& calendar, Node& node) {
  if (calendar->Covers(node.field.type, false)) node.calendar = calendar;
  for (Node& child : node.children) ApplyCalendar(calendar, child);
}

Node ParseSchema(std::string_view json) {
  Node root = ReadDocument("the Avro schema", RewriteTokens(json, Parsable),
                           [](const JsonTree& tree) { return Parser().Parse(tree, "", 0); });
  if (root.kind != Kind::kRecord)
    return Parent(Kind::kRecord, TypeId::kStruct, {Named("value", std::move(root))});
  for (Field& field : root.field.type.children) field.nullable |= root.field.nullable;
  return root;
}

}  // namespace lakesift::avro
