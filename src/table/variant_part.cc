#include "table/variant_part.h"

#include <algorithm>

#include "column/gather.h"
#include "column/type_traits.h"
#include "column/variant.h"

namespace lakesift {
namespace {

// Takes a struct of the metadata and the values.
class PartAdapter final : public ColumnAdapter {
 public:
  explicit PartAdapter(VariantPath path) : path_(std::move(path)) {}

  Column Adapt(const Column& stored, const Selection& /*rows*/,
               uint64_t /*first_row*/) const override {
    return VariantParts(stored.children[0], stored.children[1], path_);
  }
  Bounds Adapt(const Bounds& /*stored*/, RowRange /*rows*/) const override { return {}; }

 private:
  VariantPath path_;
};

FieldPath Below(FieldPath path, size_t field) {
  path.push_back(field);
  return path;
}

bool CastsAsItsText(const DataType& stored, const DataType& wanted) {
  if (stored.id == TypeId::kFloat32 || FamilyOf(stored) == Family::kBytes)
    return stored.id == TypeId::kString || stored == wanted;
  if (FamilyOf(stored) == Family::kExact && wanted.id == TypeId::kFloat64) return true;
  return !IsNested(FamilyOf(stored)) && !IsUnsigned(stored.id) &&
         FamilyOf(stored) == FamilyOf(wanted);
}

}  // namespace

VariantPart VariantPart::Locate(const Schema& stored, FieldPath path, const VariantPath& within,
                                const DataType& wanted) {
  const DataType* type = &FieldAt(stored.fields, path).type;
  VariantGroup group = VariantGroup::Of(*type);
  const FieldPath metadata = Below(path, group.metadata.value_or(0));
  // A field that is shredded is never in the value of its object.
  auto step = within.begin();
  for (; step != within.end() && group.typed; ++step) {
    const DataType& typed = type->children[*group.typed].type;
    const auto* key = std::get_if<std::string>(&*step);
    if (key == nullptr || typed.id != TypeId::kStruct) break;
    const auto field = std::ranges::find(typed.children, *key, &Field::name);
    if (field == typed.children.end()) break;
    path = Below(Below(path, *group.typed), field - typed.children.begin());
    type = &field->type;
    group = VariantGroup::Of(*type);
  }
  const bool is_in_value = step != within.end() && step->index() == 0 && group.value;
  VariantPart part{{.adapter = std::make_shared<const PartAdapter>(VariantPath(step, within.end())),
                    .fields = {{metadata}, {is_in_value ? Below(path, *group.value) : path}}}};
  if (step != within.end() || !group.typed ||
      !CastsAsItsText(PlainType(type->children[*group.typed].type), wanted))
    return part;
  part.shredded = Below(path, *group.typed);
  if (group.value) part.residue = Below(path, *group.value);
  return part;
}

}  // namespace lakesift
