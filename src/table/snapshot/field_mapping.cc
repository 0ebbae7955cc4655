#include "table/snapshot/field_mapping.h"

#include <algorithm>

#include "base/text.h"
#include "column/gather.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "expr/functions/cast.h"
#include "table/field_ids.h"

namespace lakesift {
namespace {

// Whether values of the first flat type can stand for the second. Some that are stored wider, as a
// time is in ORC, are checked as they are cast.
bool MayHold(const DataType& stored, const DataType& wanted) {
  const Family from = FamilyOf(stored);
  const Family to = FamilyOf(wanted);
  if (from == Family::kFloat) return to == from && WidthOf(stored) <= WidthOf(wanted);
  if (wanted.id == TypeId::kDate32 && from == to) return stored.id != TypeId::kTimestamp;
  return from == to || (IsInteger(stored.id) && (to == Family::kFloat || IsTemporal(to)));
}

// Gives stored values the type of the table, and then takes the field at `inner` of them.
class Conversion final : public ColumnAdapter {
 public:
  Conversion(const FieldMapping& mapping, const Field& stored, const TableField& wanted,
             FieldPath inner = {})
      : from_(PlainType(stored.type)),
        to_(wanted.field.type),
        inner_(std::move(inner)),
        changes_nothing_(from_ == to_) {
    if (from_.id == TypeId::kNull) CheckReadable(stored);
    if (from_.id == TypeId::kNull || to_.id == TypeId::kNull) return;
    // Avro stores a map whose keys are not strings as a list of its entries.
    const bool fits = to_.id == TypeId::kMap ? FamilyOf(from_) == Family::kList &&
                                                   from_.children[0].type.children.size() == 2 &&
                                                   from_.children[0].type.id == TypeId::kStruct
                      : IsNested(FamilyOf(to_)) ? from_.id == to_.id
                                                : MayHold(from_, to_) || IsStoredFormOf(from_, to_);
    if (!fits)
      FailBadData("'{}' is stored as {}, but the table has {}", stored.name, from_.ToString(),
                  to_.ToString());
    const std::vector<Field>& fields =
        to_.id == TypeId::kMap ? from_.children[0].type.children : from_.children;
    for (size_t i = 0; i < wanted.members.size(); ++i) {
      const TableField& member = wanted.members[i];
      const std::optional<size_t> match =
          to_.id == TypeId::kStruct ? mapping.Find(fields, member, i) : i;
      members_.push_back(match ? Member{*match, std::make_shared<const Conversion>(
                                                    mapping, fields[*match], member)}
                               : Member{.absent = member.Default()});
      changes_nothing_ &= match == i && members_.back().conversion->changes_nothing_;
    }
  }

  bool changes_nothing() const { return changes_nothing_ && inner_.empty(); }

  Column Adapt(const Column& stored, const Selection& /*rows*/,
               uint64_t /*first_row*/) const override {
    return FieldOf(Convert(stored), inner_);
  }

  Bounds Adapt(const Bounds& stored, RowRange /*rows*/) const override {
    return IsNested(FamilyOf(to_)) ? Bounds() : CastBounds(stored, from_, to_, mode());
  }

 private:
  struct Member {
    size_t stored = 0;
    std::shared_ptr<const Conversion> conversion{};  // Null for one that the file lacks.
    Column absent{};
  };

  // INT96 and ORC have digits that the table's timestamps lack.
  CastMode mode() const {
    return to_.id == TypeId::kTimestamp ? CastMode::kRound : CastMode::kExact;
  }

  Column Convert(const Column& stored) const {
    if (changes_nothing_) return stored;
    if (from_.id == TypeId::kNull || to_.id == TypeId::kNull) return NullColumn(to_, stored.length);
    if (to_.id == TypeId::kMap) {
      return {to_,
              stored.length,
              stored.null_count,
              stored.validity,
              stored.values,
              {},
              {ConvertMembers(stored.children[0], to_.children[0].type)}};
    }
    if (IsNested(FamilyOf(to_))) return ConvertMembers(stored, to_);
    uint64_t failures = 0;
    Column cast = Cast(stored, to_, mode(), failures);
    if (failures > 0)
      FailBadData("a value that is stored as {} does not fit {}", from_.ToString(), to_.ToString());
    return cast;
  }

  Column ConvertMembers(const Column& stored, const DataType& type) const {
    Column out{type, stored.length, stored.null_count, stored.validity, stored.values};
    for (const Member& member : members_) {
      out.children.push_back(member.conversion
                                 ? member.conversion->Convert(stored.children[member.stored])
                                 : Decoded(Repeated(member.absent, stored.length)));
    }
    return out;
  }

  DataType from_;
  DataType to_;
  FieldPath inner_;
  bool changes_nothing_;
  std::vector<Member> members_;
};

ColumnSource Converted(FieldPath path, std::shared_ptr<const Conversion> conversion) {
  return {std::move(path), {}, conversion->changes_nothing() ? nullptr : std::move(conversion)};
}

}  // namespace

FieldMapping::FieldMapping(const Layout& layout, const Schema& stored)
    : layout_(layout),
      stored_(stored),
      uses_ids_(layout.matches_ids && std::ranges::any_of(stored.fields, [](const Field& field) {
                  return IdOf(field).has_value();
                })) {
  if (!uses_ids_ && !layout.matches_names && !stored.fields.empty())
    FailBadData("its columns have no field ids, and the table has no name mapping");
  constexpr size_t kWide = 32;
  for (size_t i = 0; stored.fields.size() > kWide && i < stored.fields.size(); ++i) {
    if (!uses_ids_) {
      columns_by_lower_name_.emplace(AsciiLowered(stored.fields[i].name), i);
    } else if (const std::optional<int32_t> id = IdOf(stored.fields[i])) {
      columns_by_id_.emplace(*id, i);
    }
  }
}

std::optional<size_t> FieldMapping::Find(std::span<const Field> stored, const TableField& wanted,
                                         size_t hint) const {
  if (stored.data() == stored_.fields.data() && !columns_by_id_.empty()) {
    const auto found = columns_by_id_.find(wanted.id);
    return found == columns_by_id_.end() ? std::nullopt : std::optional(found->second);
  }
  if (stored.data() == stored_.fields.data() && !columns_by_lower_name_.empty()) {
    const auto is_there = [&](const std::string& name) {
      return columns_by_lower_name_.contains(AsciiLowered(name));
    };
    const auto name = std::ranges::find_if(wanted.stored_names, is_there);
    if (name == wanted.stored_names.end()) return std::nullopt;
    hint = columns_by_lower_name_.find(AsciiLowered(*name))->second;
  }
  std::optional<size_t> in_other_case;
  for (size_t step = 0; step < stored.size(); ++step) {
    const size_t i = (hint + step) % stored.size();
    if (const std::optional<int32_t> id = uses_ids_ ? IdOf(stored[i]) : std::nullopt) {
      if (id == wanted.id) return i;
      continue;
    }
    for (const std::string& name : wanted.stored_names) {
      if (stored[i].name == name) return i;
      if (layout_.ignores_case && EqualsIgnoringCase(stored[i].name, name)) in_other_case = i;
    }
  }
  return in_other_case;
}

ColumnSource FieldMapping::Locate(std::span<const TableField> columns,
                                  const FieldPath& path) const {
  const TableField* wanted = &columns[path[0]];
  const TableField* wanted_parent = nullptr;
  const Field* parent = nullptr;
  FieldPath stored_path;
  for (size_t depth = 0;; ++depth) {
    const std::span<const size_t> rest = std::span(path).subspan(depth + 1);
    if (rest.empty()) CheckReadable(wanted->field);
    const std::vector<Field>& siblings = parent != nullptr ? parent->type.children : stored_.fields;
    const std::optional<size_t> match = Find(siblings, *wanted, path[depth]);
    if (!match) {
      Column value = FieldOf(wanted->Default(), rest);
      if (parent == nullptr || !value.IsValid(0)) return {.constant = std::move(value)};
      // The default holds only where its struct is not null.
      return Converted(std::move(stored_path), std::make_shared<const Conversion>(
                                                   *this, *parent, *wanted_parent,
                                                   FieldPath(path.begin() + depth, path.end())));
    }
    stored_path.push_back(*match);
    const Field& stored = siblings[*match];
    if (rest.empty() || stored.type.id != TypeId::kStruct)
      return Converted(std::move(stored_path),
                       std::make_shared<const Conversion>(*this, stored, *wanted,
                                                          FieldPath(rest.begin(), rest.end())));
    parent = &stored;
    wanted_parent = std::exchange(wanted, &wanted->members[rest[0]]);
  }
}

}  // namespace lakesift
