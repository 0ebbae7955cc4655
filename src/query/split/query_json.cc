#include "query/split/query_json.h"

#include "column/text/parse_value.h"

namespace lakesift {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

JsonTree ToJson(const Value& value) {
  const auto tagged = [](const char* tag, JsonTree content) {
    return JsonTree::Object({{tag, std::move(content)}});
  };
  return std::visit(
      Overloaded{
          [](std::monostate) { return JsonTree::Object({}); },
          [&](bool truth) { return tagged("boolean", truth); },
          [&](int64_t number) { return tagged("integer", number); },
          [&](double number) { return tagged("float", fmt::format("{}", number)); },
          [&](const Decimal& number) { return tagged("decimal", number.text); },
          [&](const std::string& text) { return tagged("text", text); },
          [&](const Binary& binary) { return tagged("binary", binary.bytes); },
          [&](Date date) { return tagged("date", date.days); },
          [&](Time time) { return tagged("time", time.nanos); },
          [&](Timestamp at) {
            return tagged("timestamp",
                          JsonTree::Object({{"seconds", at.seconds}, {"nanos", at.nanos}}));
          },
          [&](Duration span) {
            return tagged("duration",
                          JsonTree::Object({{"seconds", span.seconds}, {"nanos", span.nanos}}));
          },
          [&](const Value::List& list) {
            return tagged("list", ArrayOf(list, [](const Value& item) { return ToJson(item); }));
          }},
      value.data);
}

Value ValueFromJson(const JsonTree& json) {
  if (json.members().empty()) return {};
  const auto& [tag, content] = json.members()[0];
  if (tag == "boolean") return content.truth();
  if (tag == "integer") return content.integer();
  if (tag == "decimal") return Decimal{content.text()};
  if (tag == "text") return content.text();
  if (tag == "binary") return Binary{content.text()};
  if (tag == "date") return Date{content.integer()};
  if (tag == "time") return Time{content.integer()};
  if (tag == "timestamp")
    return Timestamp{content["seconds"].integer(), content["nanos"].integer()};
  if (tag == "duration") return Duration{content["seconds"].integer(), content["nanos"].integer()};
  if (const auto real =
          tag == "float" ? ParseFloat(content.text(), TypeId::kFloat64) : std::nullopt)
    return *real;
  if (tag != "list") Fail(ErrorKind::kInvalidArgument, "a constant of the filter is malformed");
  Value::List items;
  for (const JsonTree& item : content.items()) items.push_back(ValueFromJson(item));
  return Value::ListOf(std::move(items));
}

// In the order of Syntax::Kind, and of CompareOp. They are stored, so none may change.
constexpr std::string_view kKinds[] = {"literal", "column", "and",     "or",       "not",
                                       "compare", "in",     "is_null", "distinct", "like",
                                       "ilike",   "call",   "cast"};
constexpr std::string_view kOperators[] = {"=", "!=", "<", "<=", ">", ">="};

bool IsWellFormed(const Syntax& node) {
  using Kind = Syntax::Kind;
  const size_t operands = node.operands.size();
  switch (node.kind) {
    case Kind::kLiteral: return operands == 0;
    case Kind::kColumn: return operands == 0 && !node.names.empty();
    case Kind::kCall: return node.names.size() == 1 && !node.names[0].empty();
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kIn: return operands >= 1;
    case Kind::kCompare:
    case Kind::kDistinct: return operands == 2;
    case Kind::kLike:
    case Kind::kILike: return operands == 2 || operands == 3;
    default: return operands == 1;
  }
}

}  // namespace

JsonTree ToJson(const Syntax& filter) {
  using Kind = Syntax::Kind;
  return JsonTree::Object(
      {{"kind", kKinds[static_cast<size_t>(filter.kind)]},
       {"value", filter.kind == Kind::kLiteral ? ToJson(filter.value) : JsonTree()},
       {"names", filter.names.empty() ? JsonTree() : ArrayOf(filter.names)},
       {"operator",
        filter.kind == Kind::kCompare ? kOperators[static_cast<size_t>(filter.op)] : JsonTree()},
       {"type", filter.kind == Kind::kCast ? ToJson(Schema{{{"", filter.type}}}) : JsonTree()},
       {"has_zone", filter.kind == Kind::kLiteral && !filter.type.timezone.empty() ? JsonTree(true)
                                                                                   : JsonTree()},
       {"operands", filter.operands.empty()
                        ? JsonTree()
                        : ArrayOf(filter.operands,
                                  [](const SyntaxPtr& operand) { return ToJson(*operand); })}});
}

SyntaxPtr FilterFromJson(const JsonTree& json) {
  Syntax node{.kind = EnumNamed<Syntax::Kind>(json["kind"], kKinds),
              .value = ValueFromJson(json["value"]),
              .names = TextsOf(json["names"])};
  for (const JsonTree& operand : json["operands"].items())
    node.operands.push_back(FilterFromJson(operand));
  if (node.kind == Syntax::Kind::kCompare)
    node.op = EnumNamed<CompareOp>(json["operator"], kOperators);
  if (node.kind == Syntax::Kind::kCast) {
    for (Field& field : SchemaFromJson(json["type"]).fields) node.type = std::move(field.type);
  }
  if (!json["has_zone"].is_null() && std::holds_alternative<Timestamp>(node.value.data))
    node.type.timezone = "UTC";
  if (!IsWellFormed(node))
    Fail(ErrorKind::kInvalidArgument, "a '{}' of the filter is malformed", json["kind"].text());
  return MakeSyntax(std::move(node));
}

}  // namespace lakesift
