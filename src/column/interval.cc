#include "column/interval.h"

#include <fmt/format.h>

#include "column/annotations.h"
#include "column/builder.h"
#include "column/calendar.h"
#include "column/gather.h"
#include "column/scalar.h"

namespace lakesift {
namespace {

IntervalValue IntervalAt(const Column& plain, size_t row) {
  const auto part = [&](size_t i) {
    const Column& column = plain.children[i];
    return column.IsValid(row) ? static_cast<int64_t>(WholeAt(column, row).ToInt128()) : 0;
  };
  return {static_cast<int32_t>(part(0)), static_cast<int32_t>(part(1)), part(2)};
}

}  // namespace

Column IntervalColumn(Bitmap valid, const std::function<IntervalValue(size_t)>& value_at) {
  Column out{PlainInterval(), valid.size()};
  std::vector<ColumnBuilder> parts;
  for (const Field& field : out.type.children) parts.emplace_back(field.type);
  for (size_t row = 0; row < out.length; ++row) {
    const IntervalValue value = valid.Get(row) ? value_at(row) : IntervalValue();
    parts[0].AppendWhole(value.months);
    parts[1].AppendWhole(value.days);
    parts[2].AppendWhole(value.nanos);
  }
  for (ColumnBuilder& part : parts) out.children.push_back(std::move(part).Finish());
  out.SetValidity(std::move(valid));
  return out;
}

Column IntervalsFromStored(const Column& stored, uint64_t& failures) {
  const Column flat = Decoded(stored);
  const auto value_at = [&](size_t row) {
    const char* const bytes = flat.BytesAt(row).data();
    return IntervalValue{Load<int32_t>(bytes), Load<int32_t>(bytes + 4),
                         int64_t{Load<uint32_t>(bytes + 8)} * 1'000'000};
  };
  // The stored numbers have no sign.
  Bitmap fits = Bitmap::Where(flat.length, [&](size_t row) {
    return flat.IsValid(row) && value_at(row).months >= 0 && value_at(row).days >= 0;
  });
  failures += flat.length - flat.null_count - fits.Count();
  return IntervalColumn(std::move(fits), value_at);
}

Column PackedIntervals(const Column& plain) {
  Buffer values(plain.length * sizeof(IntervalValue));
  for (size_t row = 0; row < plain.length; ++row)
    values.as<IntervalValue>()[row] = IntervalAt(plain, row);
  return {{TypeId::kInterval}, plain.length, plain.null_count, plain.validity, std::move(values)};
}

void AppendIntervalText(const Column& plain, size_t row, std::string& out) {
  const auto [months, days, nanos] = IntervalAt(plain, row);
  out += 'P';
  if (months != 0) out += fmt::format("{}M", months);
  if (days != 0) out += fmt::format("{}D", days);
  if (nanos == 0 && (months != 0 || days != 0)) return;
  out += fmt::format("T{}{}.{:09}", nanos < 0 ? "-" : "", std::abs(nanos / kNanosPerSecond),
                     std::abs(nanos % kNanosPerSecond));
  out.erase(out.find_last_not_of('0') + 1);
  if (out.ends_with('.')) out.pop_back();
  out += 'S';
}

}  // namespace lakesift
