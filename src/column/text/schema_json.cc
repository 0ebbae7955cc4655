#include "column/text/schema_json.h"

#include "column/arrow/import.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

// A type is stored as Arrow's C interface describes it, which is stable and has its own parser.

JsonTree ToJson(const ArrowSchema& node, const Field* field) {
  const auto child = [&](int64_t i) { return ToJson(*node.children[i], &field->type.children[i]); };
  JsonTree::Items children;
  for (int64_t i = 0; i < node.n_children; ++i) children.push_back(child(i));
  const auto entry = [](const auto& pair) { return JsonTree::Array({pair.first, pair.second}); };
  return JsonTree::Object(
      {{"name", field->name},
       {"format", node.format},
       {"flags", node.flags},
       {"id", field->id ? JsonTree(*field->id) : JsonTree()},
       {"metadata", field->metadata.empty() ? JsonTree() : ArrayOf(field->metadata, entry)},
       {"children", children.empty() ? JsonTree() : JsonTree::Array(std::move(children))},
       {"dictionary", node.dictionary != nullptr
                          ? ToJson(*node.dictionary, field->type.children.data())
                          : JsonTree()}});
}

// The C structs of a stored type. They point into its JSON.
class ArrowView {
 public:
  explicit ArrowView(const JsonTree& json) {
    children_.reserve(json["children"].items().size());
    for (const JsonTree& child : json["children"].items())
      pointers_.push_back(&children_.emplace_back(std::make_unique<ArrowView>(child))->node_);
    if (!json["dictionary"].is_null())
      dictionary_ = std::make_unique<ArrowView>(json["dictionary"]);
    node_.format = json["format"].text().c_str();
    node_.name = json["name"].text().c_str();
    node_.flags = json["flags"].integer();
    node_.n_children = std::ssize(pointers_);
    node_.children = pointers_.data();
    node_.dictionary = dictionary_ ? &dictionary_->node_ : nullptr;
  }

  const ArrowSchema& node() const { return node_; }

 private:
  ArrowSchema node_{};
  std::vector<std::unique_ptr<ArrowView>> children_;
  std::vector<ArrowSchema*> pointers_;
  std::unique_ptr<ArrowView> dictionary_;
};

bool IsWellFormed(const DataType& type) {
  const size_t children = type.children.size();
  if (IsDecimal(type.id) &&
      (type.precision < 1 || type.precision > static_cast<int>(WidthOf(type)) * 76 / 32 ||
       std::abs(int64_t{type.scale}) > 1000))
    return false;
  if (type.size < 0 || !IsInteger(type.index)) return false;
  if (type.id == TypeId::kMap)
    return children == 1 && type.children[0].type.id == TypeId::kStruct &&
           type.children[0].type.children.size() == 2;
  if (IsList(type.id) || type.id == TypeId::kDictionary) return children == 1;
  return IsNested(FamilyOf(type)) || children == 0;
}

// Adds what the C structs did not carry.
void Complete(const JsonTree& json, Field& field) {
  if (!IsWellFormed(field.type))
    Fail(ErrorKind::kInvalidArgument, "the type of '{}' is malformed", field.name);
  field.name = json["name"].text();
  if (!json["id"].is_null()) field.id = static_cast<int32_t>(json["id"].integer());
  for (const JsonTree& entry : json["metadata"].items()) {
    if (entry.items().size() != 2)
      Fail(ErrorKind::kInvalidArgument, "the metadata of '{}' is malformed", field.name);
    field.metadata.emplace_back(entry.items()[0].text(), entry.items()[1].text());
  }
  for (size_t i = 0; i < field.type.children.size(); ++i) {
    Complete(
        field.type.id == TypeId::kDictionary ? json["dictionary"] : json["children"].items()[i],
        field.type.children[i]);
  }
}

}  // namespace

JsonTree ToJson(const Schema& schema) {
  ArrowOwner<ArrowSchema> exported;
  schema.Export(exported.get());
  const Field root{.type = {.id = TypeId::kStruct, .children = schema.fields},
                   .metadata = schema.metadata};
  return ToJson(*exported, &root);
}

Schema SchemaFromJson(const JsonTree& json) {
  if (json["format"].text() != "+s" || !json["dictionary"].is_null())
    Fail(ErrorKind::kInvalidArgument, "a schema is not a struct");
  Field root{
      .type = {.id = TypeId::kStruct, .children = Schema::Import(ArrowView(json).node()).fields}};
  Complete(json, root);
  return {std::move(root.type.children), std::move(root.metadata)};
}

}  // namespace lakesift
