#include "source/database/postgres/catalog.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "column/type_traits.h"
#include "source/database/postgres/types.h"

namespace lakesift::database::postgres {
namespace {

using adbc::FetchText;
using adbc::TextRow;

constexpr const char* kTables =
    " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')";

// The name as it stands wins; then the same without its quotes, and then in lower case.
TextRow FindTable(adbc::Connection& connection, const Subject& subject) {
  std::vector<TextRow> found;
  if (subject.table) {
    const std::string sql = fmt::format(
        "SELECT oid, nspname, relname FROM (SELECT c.oid::int8, n.nspname::text, c.relname::text "
        "{}) c, unnest(ARRAY[$1, replace($1, '\"', ''), lower($1)]) WITH ORDINALITY s(name, rank) "
        "WHERE (name = relname AND pg_table_is_visible(oid)) OR name = nspname || '.' || relname "
        "ORDER BY rank, name <> relname LIMIT 1",
        kTables);
    found = FetchText(connection, Plain(sql, {adbc::TextParameter(*subject.table)}));
  }
  if (!found.empty()) return found[0];
  FailNoTable(subject,
              FetchText(connection, Plain(fmt::format(
                                        "SELECT n.nspname || '.' || c.relname {} AND n.nspname !~ "
                                        "'^(pg_|information_schema$)' AND NOT c.relispartition "
                                        "ORDER BY 1",
                                        kTables))));
}

// `columns` gives position, name, type, typmod, dimensions, collation and "never null". Domains are
// followed to their base, and an array to its items.
std::vector<StoredType> TypesOf(adbc::Connection& connection, const std::string& columns,
                                std::vector<std::string>& names) {
  const std::string sql = fmt::format(
      "WITH RECURSIVE own(n, name, type, typmod, dims, coll, not_null) AS ({}), "
      "step AS (SELECT n, type, typmod, 0 AS arrays, 0 AS depth FROM own UNION ALL "
      "SELECT n, CASE y.typtype WHEN 'd' THEN y.typbasetype ELSE y.typelem END, "
      "greatest(typmod, y.typtypmod), arrays + (y.typtype <> 'd')::int, depth + 1 "
      "FROM step JOIN pg_catalog.pg_type y ON y.oid = type "
      "WHERE y.typtype = 'd' OR y.typinput = 'pg_catalog.array_in'::regproc) "
      "SELECT DISTINCT ON (n) own.name::text, format_type(own.type, own.typmod), "
      "CASE WHEN y.typnamespace = 'pg_catalog'::regnamespace THEN y.typname::text END, "
      "step.typmod, CASE WHEN arrays > 0 THEN greatest(arrays, dims) END, y.typtype = 'c', "
      "coalesce(to_jsonb(l) ->> 'collisdeterministic', 'true'), not_null "
      "FROM own JOIN step USING (n) JOIN pg_catalog.pg_type y ON y.oid = step.type "
      "LEFT JOIN pg_catalog.pg_collation l ON l.oid = coll ORDER BY n, depth DESC",
      columns);
  std::vector<StoredType> types;
  for (const TextRow& row : FetchText(connection, Plain(sql))) {
    names.push_back(row[0]);
    types.push_back({.name = row[1],
                     .base = row[2],
                     .typmod = NumberIn(row[3]),
                     .dimensions = NumberIn(row[4]),
                     .is_composite = row[5] == "true",
                     .equates_bytes = row[6] == "true",
                     .is_never_null = row[7] == "true"});
  }
  return types;
}

// Under LIMIT 0 nothing runs, and the outer join makes one row of typed nulls from that.
std::string NullsOf(const std::string& from) {
  return fmt::format("(SELECT) AS one LEFT JOIN (SELECT * FROM {} AS t LIMIT 0) AS t ON false",
                     from);
}

// SQL has no function for a query's typmod. But a record applies it to a number that is put in, and
// so shows the scale, of which no numeric type has as much as this number.
void FindScale(adbc::Connection& connection, const std::string& from, const std::string& name,
               StoredType& type) {
  constexpr int64_t kMostScale = 1000;
  const std::string sql = fmt::format(
      "SELECT scale((to_json(json_populate_record(ROW(t.{}), '{{\"f1\": \"1e-{}\"}}')) ->> 'f1')"
      "::numeric) FROM {}",
      SqlName(name), kMostScale + 1, NullsOf(from));
  const int64_t scale = NumberIn(FetchText(connection, Plain(sql))[0][0]);
  if (scale <= kMostScale) type.typmod = NumericTypmod(scale <= 38 ? 38 : 76, scale);
}

std::vector<StoredType> TypesOfQuery(adbc::Connection& connection, const std::string& from,
                                     std::vector<std::string>& names) {
  std::vector<std::string> oids;
  std::set<std::string> seen;
  const std::vector<Field> fields =
      adbc::Result(connection, Plain("SELECT t.* FROM " + NullsOf(from))).fields();
  for (const Field& field : fields) {
    if (!seen.insert(field.name).second)
      Fail(ErrorKind::kInvalidArgument, "the query has two columns named {}; rename one with AS",
           field.name);
    oids.push_back(fmt::format("pg_typeof(t.{})::oid", SqlName(field.name)));
  }
  std::vector<StoredType> types = TypesOf(
      connection,
      fmt::format("SELECT n, '', type, -1, 0, 0::oid, false FROM unnest((SELECT ARRAY[{}]::oid[] "
                  "FROM {})) WITH ORDINALITY AS s(type, n)",
                  Join(oids, ", "), NullsOf(from)),
      names);
  for (size_t i = 0; i < types.size(); ++i) {
    names[i] = fields[i].name;
    types[i].equates_bytes = false;
    if (types[i].name == "numeric") FindScale(connection, from, names[i], types[i]);
  }
  return types;
}

// A child table need not keep its parent's key, where a partition must.
void FindKeys(adbc::Connection& connection, int64_t oid, Description& table) {
  const std::string sql = fmt::format(
      "{0} SELECT (SELECT bool_and(c.relkind = 'p' OR (c.relkind IN ('r', 'm') AND "
      "coalesce(a.amname, 'heap') = 'heap')) FROM family JOIN pg_catalog.pg_class c USING (oid) "
      "LEFT JOIN pg_catalog.pg_am a ON a.oid = c.relam) AND has_table_privilege({1}::oid, "
      "'SELECT'), "
      "(SELECT attname::text FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute ON attrelid = "
      "indrelid AND attnum = indkey[0] JOIN pg_catalog.pg_class c ON c.oid = indrelid WHERE "
      "indrelid = {1} AND indisprimary AND (c.relkind = 'p' OR NOT c.relhassubclass)), (SELECT "
      "count(*) FROM family)",
      WithFamily(oid), oid);
  const TextRow facts = FetchText(connection, Plain(sql))[0];
  Layout& layout = table.layout;
  if (facts[0] == "true") {
    table.heap_oid = oid;
    layout.tie_break = facts[2] == "1" ? "t.ctid" : "t.tableoid, t.ctid";
  }
  for (const SqlColumn& column : layout.columns) {
    if (column.field.name != facts[1] || !IsInteger(column.field.type.id)) continue;
    layout.key = column.value;
    layout.key_name = column.field.name;
  }
}

}  // namespace

adbc::Statement Plain(std::string sql, std::vector<Column> parameters) {
  return {std::move(sql), std::move(parameters), {{"adbc.postgresql.use_copy", "false"}}};
}

std::string WithFamily(int64_t oid) {
  return fmt::format(
      "WITH RECURSIVE family(oid) AS (SELECT {}::oid UNION SELECT inhrelid FROM "
      "pg_catalog.pg_inherits JOIN family ON inhparent = oid)",
      oid);
}

Description Describe(adbc::Connection& connection, const Subject& subject) {
  const TextRow server =
      FetchText(connection, Plain("SELECT current_setting('server_version_num'), "
                                  "current_setting('server_encoding')"))[0];
  Description table{{}, NumberIn(server[0]), server[1] == "UTF8"};
  Layout& layout = table.layout;
  std::vector<std::string> names;
  std::vector<StoredType> types;
  int64_t oid = 0;
  if (subject.query) {
    layout = {"the query", Subquery(*subject.query)};
    types = TypesOfQuery(connection, layout.from, names);
  } else {
    const TextRow found = FindTable(connection, subject);
    oid = NumberIn(found[0]);
    layout = {fmt::format("table {}.{}", found[1], found[2]),
              SqlName(found[1]) + "." + SqlName(found[2])};
    types = TypesOf(
        connection,
        fmt::format(
            "SELECT attnum, attname, atttypid, atttypmod, attndims::int, "
            "attcollation, attnotnull AND (relkind = 'p' OR (relkind = 'r' AND NOT "
            "relhassubclass)) "
            "FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class c ON c.oid = attrelid WHERE "
            "attrelid = {} AND attnum > 0 AND NOT attisdropped",
            oid),
        names);
  }
  if (types.empty()) Fail(ErrorKind::kUnsupported, "{} has no columns", layout.label);
  for (size_t i = 0; i < types.size(); ++i)
    layout.columns.push_back(ColumnOf(names[i], types[i], table.is_utf8));
  if (oid != 0) FindKeys(connection, oid, table);
  return table;
}

}  // namespace lakesift::database::postgres
