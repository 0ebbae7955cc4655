#include "format/parquet/schema.h"
#include "column/annotations.h"

#include "base/fail.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "format/java_time.h"
#include "format/parquet/leaf_type.h"
#include "format/parquet/stored_arrow_schema.h"
#include "format/timestamp_unit.h"

namespace lakesift::parquet {
namespace {

using Kind = Annotation::Kind;

struct Built {
  Field field;
  Node node;
};

// The levels of the items of a list that has `list`.
Levels ItemLevels(Levels list) {
  const auto definition = static_cast<uint8_t>(list.definition + 1);
  return {definition, static_cast<uint8_t>(list.repetition + 1), definition};
}

// Walks the footer's elements, which list the schema's tree depth first.
class SchemaBuilder {
 public:
  SchemaBuilder(const Footer& footer, const OpenOptions& options)
      : footer_(footer), elements_(footer.schema()), options_(options) {}

  FileSchema Run() {
    leaves_.reserve(elements_.size());
    Built root = Struct(Next(), {});
    return {
        {std::move(root.field.type.children)}, std::move(root.node.children), std::move(leaves_)};
  }

 private:
  const SchemaElement& Peek(size_t ahead = 0) const {
    if (next_ + ahead >= elements_.size())
      FailBadData("the schema has fewer fields than it claims");
    return elements_[next_ + ahead];
  }

  const SchemaElement& Next() {
    const SchemaElement& element = Peek();
    ++next_;
    return element;
  }

  static bool IsGroup(const SchemaElement& element) {
    return element.children > 0 || !element.physical;
  }

  void Enter(const SchemaElement& element) {
    if (!IsUtf8(element.name)) FailBadData("a column's name is not valid UTF-8");
    path_.push_back(element.name);
    if (path_.size() > kMaxSchemaDepth) {
      Fail(ErrorKind::kUnsupported, "column {} nests more than {} levels deep", path_[0],
           kMaxSchemaDepth);
    }
  }

  // The next element, as a field of a struct that has `levels`.
  Built NextField(Levels levels) {
    const SchemaElement& element = Next();
    Enter(element);
    Built built;
    if (element.repetition == Repetition::kRepeated) {
      // A repeated field outside a list is a list of itself.
      built = List(levels, Value(element, ItemLevels(levels)));
      built.field.name = element.name;
      built.field.id = std::exchange(built.field.type.children[0].id, std::nullopt);
    } else {
      const bool optional = element.repetition == Repetition::kOptional;
      if (optional) ++levels.definition;
      built = Value(element, levels);
      built.field.nullable |= optional;
    }
    path_.pop_back();
    return built;
  }

  // One occurrence of an element, whatever its repetition.
  Built Value(const SchemaElement& element, Levels levels) {
    const Kind kind = element.annotation.kind;
    const bool wraps_repeated = (kind == Kind::kList || kind == Kind::kMap) &&
                                element.children == 1 && Peek().repetition == Repetition::kRepeated;
    Built built = !IsGroup(element) ? Primitive(element, levels)
                  : wraps_repeated  ? Collection(element, levels)
                                    : Struct(element, levels);
    built.field.name = element.name;
    built.field.id = element.field_id;
    Annotate(element.annotation, built.field);
    return built;
  }

  // For the types that are not Arrow's own.
  void Annotate(const Annotation& annotation, Field& field) const {
    constexpr std::string_view kEdges[] = {"spherical", "vincenty", "thomas", "andoyer", "karney"};
    const Kind kind = annotation.kind;
    if (kind == Kind::kVariant) MarkStoredVariant(field);
    if (kind == Kind::kInterval && field.type.size == 12) MarkStoredInterval(field);
    if ((kind != Kind::kGeometry && kind != Kind::kGeography) || field.type.id != TypeId::kBinary ||
        static_cast<uint32_t>(annotation.edges) >= std::size(kEdges) || !IsUtf8(annotation.crs))
      return;
    Metadata definitions;
    for (const auto& [key, value] : footer_.key_values()) {
      if (annotation.crs.ends_with(key) && IsUtf8(value)) definitions.emplace_back(key, value);
    }
    field.metadata = GeometryMetadata(
        annotation.crs, kind == Kind::kGeography ? kEdges[annotation.edges] : "", definitions);
  }

  Built Primitive(const SchemaElement& element, Levels levels) {
    std::string path;
    for (const std::string_view name : path_) path.append(path.empty() ? "" : ".").append(name);
    Built built{{.nullable = false}, {levels, leaves_.size()}};
    const TimeUnit int96_unit = element.physical == Physical::kInt96
                                    ? UnitForWideTimestamps(options_, path_[0])
                                    : TimeUnit::kNano;
    Leaf& leaf = leaves_.emplace_back();
    try {
      leaf = DescribeLeaf(element, int96_unit, built.field.metadata);
    } catch (const Error& error) {
      MarkUnreadable(built.field, error);
    }
    leaf.path = std::move(path);
    leaf.levels = levels;
    built.field.type = leaf.type;
    built.field.nullable = leaf.type.id == TypeId::kNull;
    return built;
  }

  Built Struct(const SchemaElement& element, Levels levels) {
    if (element.children <= 0 && !path_.empty()) {
      Built empty{.node = {.is_empty_group = true}};
      MarkUnreadable(empty.field, Error(ErrorKind::kBadData,
                                        fmt::format("the group {} has no fields", element.name)));
      return empty;
    }
    Built built{{.type = {TypeId::kStruct}, .nullable = false}, {levels, leaves_.size()}};
    built.field.type.children.reserve(
        std::min<size_t>(std::max(element.children, 0), elements_.size() - next_));
    for (int32_t i = 0; i < element.children; ++i) {
      Built child = NextField(levels);
      built.field.type.children.push_back(std::move(child.field));
      built.node.children.push_back(std::move(child.node));
    }
    return built;
  }

  static Built List(Levels levels, Built item) {
    Built list{{.type = ListType(std::move(item.field)), .nullable = false},
               {levels, item.node.first_leaf}};
    list.node.children.push_back(std::move(item.node));
    return list;
  }

  // A LIST or MAP group, whose only child is repeated.
  Built Collection(const SchemaElement& outer, Levels levels) {
    const SchemaElement& repeated = Next();
    Enter(repeated);
    const bool is_map = outer.annotation.kind == Kind::kMap && repeated.children == 2;
    Built item = is_map                            ? Entries(repeated, ItemLevels(levels))
                 : IsOnlyAWrapper(outer, repeated) ? NextField(ItemLevels(levels))
                                                   : Value(repeated, ItemLevels(levels));
    path_.pop_back();
    Built list = List(levels, std::move(item));
    if (is_map) list.field.type.id = TypeId::kMap;
    return list;
  }

  // Whether this is the middle of the standard three levels. In legacy shapes it is the item.
  // A map without values reads as a list of its keys.
  bool IsOnlyAWrapper(const SchemaElement& outer, const SchemaElement& repeated) const {
    return repeated.children == 1 && Peek().repetition != Repetition::kRepeated &&
           repeated.name != "array" && repeated.name != std::string(outer.name) + "_tuple";
  }

  Built Entries(const SchemaElement& repeated, Levels levels) {
    Built entries = Struct(repeated, levels);
    entries.field.name = "entries";
    // Some writers mark keys optional. Arrow forbids it, so a null key is an error when it is read.
    entries.field.type.children[0].nullable = false;
    return entries;
  }

  const Footer& footer_;
  std::span<const SchemaElement> elements_;
  const OpenOptions& options_;
  size_t next_ = 0;
  std::vector<std::string_view> path_;
  std::vector<Leaf> leaves_;
};

// The stored Arrow schema may have changed the types of leaves.
void SyncLeaves(const Field& field, const Node& node, std::vector<Leaf>& leaves) {
  if (node.children.empty() && !node.is_empty_group) {
    leaves[node.first_leaf].type = PlainType(field.type);
    leaves[node.first_leaf].is_categorical = field.type.id == TypeId::kDictionary;
  }
  for (size_t i = 0; i < node.children.size(); ++i)
    SyncLeaves(field.type.children[i], node.children[i], leaves);
}

}  // namespace

const Node& FileSchema::NodeAt(const FieldPath& path) const {
  const Node* node = &nodes[path[0]];
  for (size_t depth = 1; depth < path.size(); ++depth) node = &node->children[path[depth]];
  return *node;
}

FileSchema BuildSchema(const Footer& footer, const OpenOptions& options) {
  FileSchema schema = SchemaBuilder(footer, options).Run();
  footer.CheckLeafCount(schema.leaves.size());
  for (const auto& [key, value] : footer.key_values()) {
    if (key == "ARROW:schema") {
      ApplyStoredArrowSchema(value, schema.arrow.fields);
    } else {
      schema.arrow.metadata.emplace_back(key, value);
    }
  }
  for (size_t i = 0; i < schema.nodes.size(); ++i)
    SyncLeaves(schema.arrow.fields[i], schema.nodes[i], schema.leaves);
  const auto calendar = std::make_shared<const LegacyCalendar>(
      options.julian_dates ? LegacyCalendar::TakeFrom(schema.arrow.metadata) : LegacyCalendar());
  for (Leaf& leaf : schema.leaves) {
    leaf.flaws = footer.flaws().Of(leaf);
    if (calendar->Covers(leaf.type, leaf.physical == Physical::kInt96)) leaf.calendar = calendar;
  }
  return schema;
}

}  // namespace lakesift::parquet
