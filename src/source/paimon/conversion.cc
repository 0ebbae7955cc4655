#include "source/paimon/conversion.h"

#include "base/text.h"
#include "column/builder.h"
#include "column/gather.h"
#include "column/numbers.h"
#include "column/type_traits.h"

namespace lakesift::paimon {
namespace {

[[noreturn]] void FailStoredAs(const DataType& stored, const Type& written) {
  FailBadData("it is stored as {}, but the file's schema says {}", stored.ToString(), written.name);
}

// ORC has no type for times, and old Parquet files have no annotation for timestamps.
DataType AsMeant(const DataType& stored, const Type& written) {
  if (stored.id == TypeId::kInt32 && (written.kind == Kind::kDate || written.kind == Kind::kTime))
    return written.arrow;
  if (stored.id == TypeId::kInt64 && written.is_timestamp() && written.precision <= 6)
    return {TypeId::kTimestamp, written.precision <= 3 ? TimeUnit::kMilli : TimeUnit::kMicro};
  return stored.id == TypeId::kBinary && written.kind == Kind::kString ? written.arrow : stored;
}

Column Relabelled(const Column& column, const DataType& type) {
  Column out = Decoded(column);
  out.type = type;
  return out;
}

template <int64_t Divisor>
void FloorDivideAll(const int64_t* values, size_t count, int64_t* out) {
  for (size_t i = 0; i < count; ++i) out[i] = FloorDivided(values[i], Divisor);
}

Column Coarsened(Column timestamps, TimeUnit unit) {
  for (auto step = static_cast<int>(timestamps.type.unit); step > static_cast<int>(unit); --step) {
    Buffer ticks(timestamps.length * sizeof(int64_t));
    FloorDivideAll<1000>(timestamps.values.as<int64_t>(), timestamps.length, ticks.as<int64_t>());
    timestamps.values = std::move(ticks);
  }
  timestamps.type.unit = unit;
  return timestamps;
}

Column CastWithoutLoss(const Column& column, const DataType& type) {
  uint64_t failures = 0;
  Column out = Cast(column, type, CastMode::kExact, failures);
  if (failures > 0) FailBadData("a value does not fit {}", type.ToString());
  return out;
}

Column CastEach(const Column& column, const ValueCast& cast, const DataType& type) {
  ColumnBuilder builder(type);
  for (size_t row = 0; row < column.length; ++row) {
    const std::optional<Scalar> value =
        column.IsValid(row) ? cast(ScalarAt(column, row)) : std::nullopt;
    value ? builder.Append(*value) : builder.AppendNull();
  }
  return std::move(builder).Finish();
}

}  // namespace

Conversion::Conversion(DataType stored, const Type& written, const Type& wanted, const Zones& zones)
    : stored_(std::move(stored)),
      written_(written.arrow),
      wanted_(wanted.arrow),
      changes_nothing_(stored_ == wanted_) {
  if (stored_.id == TypeId::kNull) return;
  written.is_nested() && written.kind == wanted.kind ? PlanNested(written, wanted, zones)
                                                     : PlanFlat(written, wanted, zones);
}

void Conversion::PlanFlat(const Type& written, const Type& wanted, const Zones& zones) {
  if (!KeepsValues(written, wanted)) cast_ = MakeCast(written, wanted, zones.of_reader);
  if (written.kind == Kind::kInstant && zones.instants_are_shifted)
    unshift_ = ToWallClock(written_, zones.of_reader);
  stored_ = AsMeant(stored_, written);
  if (FamilyOf(stored_) != FamilyOf(written_) || stored_.scale != written_.scale)
    FailStoredAs(stored_, written);
  changes_nothing_ &= !cast_ && !unshift_ && stored_ == written_;
}

void Conversion::PlanNested(const Type& written, const Type& wanted, const Zones& zones) {
  const bool is_row = written.kind == Kind::kRow;
  if (FamilyOf(stored_) != (is_row ? Family::kStruct : Family::kList))
    FailStoredAs(stored_, written);
  // Avro stores a map whose keys are not strings as a list of its entries.
  const std::vector<Field>& stored =
      written.kind == Kind::kMap ? stored_.children[0].type.children : stored_.children;
  if (!is_row && stored.size() != wanted.members.size()) FailStoredAs(stored_, written);
  for (size_t i = 0; i < wanted.members.size(); ++i) {
    Child& child = children_.emplace_back();
    if (const std::optional<size_t> member =
            is_row ? FindById(written.members, wanted.members[i].id, i) : i) {
      const std::optional<size_t> field =
          is_row ? FindByName(stored, written.members[*member].name, *member) : i;
      if (!field)
        FailBadData("the file lacks the field {}, which its schema has",
                    written.members[*member].name);
      child = {*field, std::make_shared<const Conversion>(stored[*field].type,
                                                          written.members[*member].type,
                                                          wanted.members[i].type, zones)};
    }
    changes_nothing_ &= child.conversion && child.stored == i && child.conversion->changes_nothing_;
  }
}

Column Conversion::Convert(const Column& stored) const {
  if (changes_nothing_) return stored;
  if (stored.null_count == stored.length) return NullColumn(wanted_, stored.length);
  if (wanted_.id == TypeId::kMap) {
    return {wanted_,
            stored.length,
            stored.null_count,
            stored.validity,
            stored.values,
            {},
            {ConvertChildren(stored.children[0], wanted_.children[0].type)}};
  }
  if (IsNested(FamilyOf(wanted_))) return ConvertChildren(stored, wanted_);
  Column column = Restore(stored);
  if (unshift_) column = CastEach(column, unshift_, written_);
  return cast_ ? CastEach(column, cast_, wanted_) : CastWithoutLoss(column, wanted_);
}

Column Conversion::Restore(const Column& stored) const {
  Column column = stored.type == stored_ ? stored : Relabelled(stored, stored_);
  if (stored_.id == TypeId::kTimestamp && stored_.unit > written_.unit)
    column = Coarsened(Decoded(column), written_.unit);
  return CastWithoutLoss(column, written_);
}

Column Conversion::ConvertChildren(const Column& stored, const DataType& type) const {
  Column out{type, stored.length, stored.null_count, stored.validity, stored.values};
  for (size_t i = 0; i < children_.size(); ++i) {
    const auto& [field, conversion] = children_[i];
    out.children.push_back(conversion ? conversion->Convert(stored.children[field])
                                      : NullColumn(type.children[i].type, stored.length));
  }
  return out;
}

Bounds Conversion::Adapt(const Bounds& stored, RowRange /*rows*/) const {
  if (cast_ || unshift_) return {};
  Bounds bounds = stored;
  if (!IsTemporal(FamilyOf(stored_))) return bounds;
  for (std::optional<Scalar>* bound : {&bounds.least, &bounds.most}) {
    if (!*bound) continue;
    Int256 ticks = std::get<Int256>(**bound).Times(NanosPerTick(stored_));
    ticks.FloorDivide(NanosPerTick(wanted_));
    *bound = ticks;
  }
  return bounds;
}

std::optional<size_t> FindByName(std::span<const Field> stored, std::string_view name,
                                 size_t hint) {
  std::optional<size_t> in_other_case;
  for (size_t step = 0; step < stored.size(); ++step) {
    const size_t i = (hint + step) % stored.size();
    if (stored[i].name == name) return i;
    if (EqualsIgnoringCase(stored[i].name, name)) in_other_case = i;
  }
  return in_other_case;
}

}  // namespace lakesift::paimon
