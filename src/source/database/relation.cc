#include "source/database/relation.h"

#include <algorithm>
#include <charconv>

#include "base/int256.h"
#include "base/terminal_text.h"
#include "base/text.h"

namespace lakesift::database {

std::string SqlName(std::string_view name) { return Quote(name, '"'); }

std::string Subquery(std::string_view query) {
  while (!query.empty() && (query.back() == ';' || IsSpace(query.back()))) query.remove_suffix(1);
  // A comment in its last line must not take the bracket along.
  return fmt::format("({}{})", query, query.find("--") == std::string_view::npos ? "" : "\n");
}

Range Division::RangeAt(size_t index) const {
  return {index > 0 ? std::optional(bounds[index - 1]) : std::nullopt,
          index < bounds.size() ? std::optional(bounds[index]) : std::nullopt, is_of_pages};
}

std::string Select::ToSql(const std::string& range_condition) const {
  std::vector<std::string> all = conditions;
  if (!range_condition.empty()) all.push_back(range_condition);
  std::string rows = fmt::format("FROM {} AS t", from);
  if (!all.empty()) rows += " WHERE " + Join(all, " AND ");
  if (!order.empty()) rows += " ORDER BY " + Join(order, ", ");
  if (limit) rows += fmt::format(" LIMIT {}", std::min<uint64_t>(*limit, INT64_MAX));
  if (!values.empty()) return fmt::format("SELECT {} {}", Join(values, ", "), rows);
  return limit ? fmt::format("SELECT count(*) FROM (SELECT 1 {}) AS t", rows)
               : "SELECT count(*) " + rows;
}

void FailNoTable(const Subject& subject, const std::vector<adbc::TextRow>& tables) {
  std::vector<std::string> names;
  for (const adbc::TextRow& row : tables) names.push_back(row[0]);
  const std::string choices =
      names.empty() ? "it has no tables" : "the choices are " + Listed(std::move(names));
  if (subject.table)
    Fail(ErrorKind::kNotFound, "there is no table '{}'; {}", *subject.table, choices);
  Fail(ErrorKind::kInvalidArgument, "it is a database, so set table or query; {}", choices);
}

std::string KeyCondition(const std::string& key, const Range& range) {
  std::vector<std::string> ends;
  if (range.begin) ends.push_back(fmt::format("{} >= {}", key, *range.begin));
  if (range.end) ends.push_back(fmt::format("{} < {}", key, *range.end));
  return Join(ends, " AND ");
}

std::vector<int64_t> EvenBounds(int64_t least, int64_t most, uint64_t count) {
  const Int128 width = Int128{most} - least + 1;
  const Int128 ranges = std::min<Int128>(count, width);
  std::vector<int64_t> bounds;
  for (Int128 i = 1; i < ranges; ++i)
    bounds.push_back(static_cast<int64_t>(least + width * i / ranges));
  return bounds;
}

int64_t NumberIn(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace lakesift::database
