#include "column/variant.h"

#include <algorithm>

#include "base/fail.h"
#include "column/builder.h"
#include "column/gather.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"
#include "column/variant_encoding.h"

namespace lakesift {
namespace {

// The columns that hold one place of a Variant. They must be decoded, and outlive this.
class Shredding {
 public:
  explicit Shredding(const Column& group) : group_(&group) {
    if (group.type.id == TypeId::kBinary) {
      value_ = &group;
      return;
    }
    const VariantGroup places = VariantGroup::Of(group.type);
    if (places.value) value_ = &group.children[*places.value];
    if (places.typed) typed_ = &group.children[*places.typed];
    if (value_ == nullptr && typed_ == nullptr)
      FailBadData("a shredded part of a Variant has neither a value nor a typed_value");
    if (typed_ == nullptr) return;
    const DataType& type = typed_->type;
    if (IsUnsigned(type.id) || (type.id == TypeId::kFixedBinary && type.size != 16) ||
        (IsNested(FamilyOf(type)) && !is_object() && !is_array()))
      FailBadData("a Variant cannot be shredded as {}", type.ToString());
    for (const Column& child : typed_->children) parts_.emplace_back(child);
  }

  bool Has(size_t row) const { return HasValue(row) || HasTyped(row); }

  // A value that is missing is null.
  void AppendJson(size_t row, const VariantKeys& keys, std::string& out) const {
    if (!HasTyped(row)) {
      if (HasValue(row)) return Encoded(row, keys).AppendJson(out);
      out += "null";
    } else if (is_object()) {
      AppendObject(row, keys, out);
    } else if (HasValue(row)) {
      FailBadData("a Variant has both a value and a typed_value that is no object");
    } else if (is_array()) {
      out += '[';
      for (int32_t item = typed_->offsets()[row]; item < typed_->offsets()[row + 1]; ++item) {
        if (item > typed_->offsets()[row]) out += ',';
        parts_[0].AppendJson(item, keys, out);
      }
      out += ']';
    } else if (typed_->type.id == TypeId::kFixedBinary) {
      AppendUuid(typed_->BytesAt(row), out += '"');
      out += '"';
    } else {
      lakesift::AppendJson(*typed_, row, out);
    }
  }

  // Returns false where there is null or nothing.
  bool AppendPart(size_t row, const VariantKeys& keys, std::span<const VariantStep> path,
                  std::string& out) const {
    if (HasTyped(row) && path.empty()) {
      AppendTypedText(row, keys, out);
      return true;
    }
    if (HasTyped(row) && is_array()) {
      const int32_t first = typed_->offsets()[row];
      const auto item = ItemOf(path[0], typed_->offsets()[row + 1] - first);
      return item && parts_[0].AppendPart(first + *item, keys, path.subspan(1), out);
    }
    if (const auto* key = HasTyped(row) ? std::get_if<std::string>(path.data()) : nullptr) {
      if (const Shredding* field = FieldNamed(*key))
        return field->AppendPart(row, keys, path.subspan(1), out);
    }
    if (!HasValue(row)) return false;
    std::optional<EncodedVariant> part = Encoded(row, keys);
    for (size_t i = 0; part && i < path.size(); ++i) part = part->Find(path[i]);
    if (!part || part->is_null()) return false;
    part->AppendText(out);
    return true;
  }

 private:
  bool is_object() const { return typed_->type.id == TypeId::kStruct; }
  bool is_array() const { return typed_->type.id == TypeId::kList; }
  bool HasValue(size_t row) const { return Holds(value_, row); }
  bool HasTyped(size_t row) const { return Holds(typed_, row); }
  bool Holds(const Column* column, size_t row) const {
    return column != nullptr && group_->IsValid(row) && column->IsValid(row);
  }

  EncodedVariant Encoded(size_t row, const VariantKeys& keys) const {
    return {value_->BytesAt(row), keys};
  }

  const Shredding* FieldNamed(std::string_view key) const {
    const std::vector<Field>& fields = typed_->type.children;
    const auto found = std::ranges::find(fields, key, &Field::name);
    return found == fields.end() ? nullptr : &parts_[found - fields.begin()];
  }

  void AppendTypedText(size_t row, const VariantKeys& keys, std::string& out) const {
    if (is_object() || is_array()) return AppendJson(row, keys, out);
    if (typed_->type.id == TypeId::kFixedBinary) return AppendUuid(typed_->BytesAt(row), out);
    AppendText(*typed_, row, out);
  }

  // In the order of its keys, so that the text does not depend on what was shredded.
  void AppendObject(size_t row, const VariantKeys& keys, std::string& out) const {
    std::vector<std::pair<std::string_view, std::string>> members;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (!parts_[i].Has(row)) continue;
      parts_[i].AppendJson(row, keys,
                           members.emplace_back(typed_->type.children[i].name, "").second);
    }
    if (HasValue(row)) {
      const EncodedVariant rest = Encoded(row, keys);
      if (!rest.is_object()) FailBadData("a Variant has shredded fields, but is no object");
      for (size_t i = 0; i < rest.size(); ++i) {
        if (FieldNamed(rest.KeyAt(i)) != nullptr) continue;
        rest.At(i).AppendJson(members.emplace_back(rest.KeyAt(i), "").second);
      }
    }
    std::ranges::sort(members);
    out += '{';
    for (const auto& [key, json] : members) {
      if (&key != &members[0].first) out += ',';
      AppendJsonString(key, out);
      (out += ':') += json;
    }
    out += '}';
  }

  const Column* group_;
  const Column* value_ = nullptr;
  const Column* typed_ = nullptr;
  std::vector<Shredding> parts_;  // The fields of an object, or the items of an array.
};

// `append` returns false for a null.
template <typename Append>
Column TextsOf(const Column& metadata, const Column& values, const Append& append) {
  const Column decoded = DecodedDeeply(values);
  const Shredding shredding(decoded);
  ColumnBuilder texts({TypeId::kString});
  std::string text;
  for (size_t row = 0; row < decoded.length; ++row) {
    text.clear();
    const auto keys = [&] {
      return VariantKeys(metadata.dictionary ? metadata.dictionary->BytesAt(metadata.codes()[row])
                                             : metadata.BytesAt(row));
    };
    if (decoded.IsValid(row) && !metadata.IsValid(row)) FailBadData("a Variant has no metadata");
    decoded.IsValid(row) && append(shredding, row, keys(), text) ? texts.AppendBytes(text)
                                                                 : texts.AppendNull();
  }
  return std::move(texts).Finish();
}

}  // namespace

VariantGroup VariantGroup::Of(const DataType& type) {
  VariantGroup group;
  for (size_t i = 0; type.id == TypeId::kStruct && i < type.children.size(); ++i) {
    const Field& field = type.children[i];
    const bool is_binary = PlainType(field.type).id == TypeId::kBinary;
    if (field.name == "metadata" && is_binary) group.metadata = i;
    if (field.name == "value" && is_binary) group.value = i;
    if (field.name == "typed_value") group.typed = i;
  }
  return group;
}

bool HasVariantShape(const DataType& type) {
  if (type.id != TypeId::kStruct || type.children.size() < 2 || type.children.size() > 3)
    return false;
  const VariantGroup group = VariantGroup::Of(type);
  return group.metadata &&
         type.children.size() == 1U + (group.value ? 1 : 0) + (group.typed ? 1 : 0);
}

Column VariantsAsJson(const Column& variants) {
  return TextsOf(variants.children[VariantGroup::Of(variants.type).metadata.value_or(0)], variants,
                 [](const Shredding& place, size_t row, const VariantKeys& keys, std::string& out) {
                   place.AppendJson(row, keys, out);
                   return true;
                 });
}

Column VariantParts(const Column& metadata, const Column& values,
                    std::span<const VariantStep> path) {
  return TextsOf(metadata, values,
                 [&](const Shredding& place, size_t row, const VariantKeys& keys,
                     std::string& out) { return place.AppendPart(row, keys, path, out); });
}

}  // namespace lakesift
