#include "source/database/fetch.h"

#include <algorithm>

#include "base/terminal_text.h"
#include "column/calendar.h"
#include "column/gather.h"
#include "column/text/utf8.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"
#include "expr/functions/cast.h"
#include "source/database/condition.h"

namespace lakesift::database {
namespace {

// PostgreSQL counts from 2000, and has the extremes of its integers for the infinities. Its driver
// moves those to 1970 too, so that both end up near the least value.
constexpr int64_t kDaysUntil2000 = 10'957;
constexpr int64_t kMicrosPerDay = kNanosPerDay / 1000;

template <typename T>
bool AllWithin(const Column& values, int64_t least, int64_t most) {
  bool all = true;
  for (size_t row = 0; row < values.length; ++row) {
    const T value = values.values.as<T>()[row];
    all &= (value >= least && value <= most) || !values.IsValid(row);
  }
  return all;
}

// Drivers pass on what Arrow does not allow.
bool IsSound(const Column& values) {
  switch (values.type.id) {
    case TypeId::kDate32:
      return AllWithin<int32_t>(values, INT32_MIN + kDaysUntil2000 + 1, INT32_MAX);
    case TypeId::kTimestamp:
      return AllWithin<int64_t>(values, INT64_MIN + kDaysUntil2000 * kMicrosPerDay + 1, INT64_MAX);
    case TypeId::kTime64: return AllWithin<int64_t>(values, 0, kMicrosPerDay - 1);
    case TypeId::kString: {
      const int32_t* const offsets = values.offsets();
      if (IsAscii(values.data.text().substr(offsets[0], offsets[values.length] - offsets[0])))
        return true;
      for (size_t row = 0; row < values.length; ++row) {
        if (!IsUtf8(values.BytesAt(row))) return false;
      }
      return true;
    }
    default: return std::ranges::all_of(values.children, IsSound);
  }
}

Column Converted(const Column& raw, const SqlColumn& column, bool& all_fit) {
  const DataType type = PlainType(column.field.type);
  if (!CanCast(raw.type, type))
    Fail(ErrorKind::kIo, "the type of column {} has changed; open the table again",
         column.field.name);
  uint64_t failures = 0;
  Column values = Cast(raw, column.is_unscaled ? DecimalType(type.precision, 0) : type,
                       CastMode::kExact, failures);
  values.type = type;
  all_fit = failures == 0 && (!column.may_not_convert || IsSound(raw));
  return values;
}

std::string Shown(const Column& value, const SqlColumn& column) {
  if (column.is_unscaled) return "NaN";
  const Column& leaf = value.type.id == TypeId::kList ? value.children[0] : value;
  if (FamilyOf(leaf.type) == Family::kInstant) return "an infinite or too distant time";
  if (FamilyOf(leaf.type) == Family::kTime) return "24:00:00";
  std::string text;
  AppendText(value, 0, text);
  return "'" + text + "'";
}

bool Contains(std::span<const size_t> columns, size_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

}  // namespace

Fetch::Fetch(const Relation& relation, std::vector<SqlColumn> columns,
             std::span<const size_t> wanted, const SourceRequest& request)
    : label_(relation.layout().label),
      key_name_(relation.layout().key_name),
      columns_(std::move(columns)),
      select_{.from = relation.layout().from, .limit = request.limit},
      positions_(columns_.size()) {
  std::set<std::string> names;
  for (const SourceConjunct& conjunct : request.conjuncts) {
    if (AddCondition(relation, conjunct, select_))
      names.insert(conjunct.columns.begin(), conjunct.columns.end());
  }
  // A count is the same in any order.
  if (!wanted.empty() && AddOrder(relation, request.order, select_)) {
    for (const SourceKey& key : request.order) names.insert(key.column);
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (names.contains(columns_[i].field.name)) relied_on_.push_back(i);
  }

  std::vector<size_t> checked = relied_on_;
  for (const size_t column : wanted) {
    positions_[column] = AddValue(columns_[column].value);
    if (!Contains(checked, column)) checked.push_back(column);
  }
  std::string flags;
  bool may_misfit = false;
  for (const size_t i : checked) {
    const SqlColumn& column = columns_[i];
    if (column.may_not_convert) positions_[i] = AddValue(column.value);
    may_misfit |= column.may_not_convert || !column.misfit.empty();
    if (column.misfit.empty()) continue;
    flags += fmt::format(" WHEN {} THEN '{} ' || {}", column.misfit, i, relation.Shown(column));
    select_.flagged.push_back(i);
  }
  if (may_misfit && !key_name_.empty()) key_position_ = AddValue(relation.layout().key);
  if (!flags.empty()) flag_position_ = AddValue("CASE" + flags + " END");
}

size_t Fetch::AddValue(const std::string& sql) {
  const size_t position = std::ranges::find(select_.values, sql) - select_.values.begin();
  if (position == select_.values.size()) select_.values.push_back(sql);
  return position;
}

Fault Fetch::FaultAt(const RowBatch& batch, uint64_t row, size_t column,
                     std::string_view value) const {
  constexpr size_t kMostShown = 60;
  std::string place = label_;
  if (key_position_) {
    place += fmt::format(", {} ", key_name_);
    AppendText(batch.columns[*key_position_], row, place);
  }
  const Field& field = columns_[column].field;
  return {row, fmt::format("{}: column {}: {} does not fit {}; declare another type with types, "
                           "such as {}",
                           place, field.name,
                           Shortened(Printable(value.substr(0, 4 * kMostShown)), kMostShown),
                           field.type.ToString(), IsString(field.type.id) ? "BLOB" : "VARCHAR")};
}

Column Fetch::ConvertColumn(const RowBatch& batch, size_t column, const Selection& rows,
                            std::vector<Fault>& faults) const {
  const Column& all = batch.columns[positions_[column].value()];
  const auto raw_at = [&](const Selection& some) {
    if (some.count() == all.length) return all;
    std::vector<RowRef> refs;
    some.ForEachOffset([&](size_t offset) {
      refs.push_back({0, static_cast<uint32_t>(some.window().begin + offset)});
    });
    return Gather(all, refs);
  };
  bool all_fit = true;
  Column values = Converted(raw_at(rows), columns_[column], all_fit);
  if (all_fit) return values;
  rows.ForEachOffset([&](size_t offset) {
    const uint64_t row = rows.window().begin + offset;
    const Column value = raw_at(Selection(RowRange{row, row + 1}));
    Converted(value, columns_[column], all_fit);
    if (!all_fit) faults.push_back(FaultAt(batch, row, column, Shown(value, columns_[column])));
  });
  return values;
}

void Fetch::AddFlagged(const RowBatch& batch, const ConvertRequest& request,
                       std::vector<Fault>& faults) const {
  const Column& flags = batch.columns[flag_position_.value()];
  if (flags.null_count == flags.length) return;
  std::vector<size_t> due = relied_on_;
  for (const FieldPath& path : request.paths) due.push_back(path[0]);
  request.rows.ForEachOffset([&](size_t offset) {
    const uint64_t row = request.rows.window().begin + offset;
    if (!flags.IsValid(row)) return;
    const std::string_view flag = flags.BytesAt(row);
    if (const auto column = static_cast<size_t>(NumberIn(flag)); Contains(due, column))
      faults.push_back(FaultAt(batch, row, column, flag.substr(flag.find(' ') + 1)));
  });
}

std::vector<Column> Fetch::Convert(const RowBatch& batch, const ConvertRequest& request,
                                   std::vector<Fault>& faults) const {
  if (flag_position_ && *flag_position_ < batch.columns.size()) AddFlagged(batch, request, faults);
  std::vector<Column> columns;
  std::vector<size_t> converted;
  for (const FieldPath& path : request.paths) {
    converted.push_back(path[0]);
    columns.push_back(
        FieldOf(ConvertColumn(batch, path[0], request.rows, faults), std::span(path).subspan(1)));
  }
  for (const size_t column : relied_on_) {
    if (columns_[column].may_not_convert && !Contains(converted, column))
      ConvertColumn(batch, column, request.rows, faults);
  }
  return columns;
}

}  // namespace lakesift::database
