#include "source/database/sqlite/sqlite.h"

#include <algorithm>
#include <set>

#include "base/int256.h"
#include "base/text.h"
#include "column/builder.h"
#include "column/type_traits.h"
#include "io/http/url.h"
#include "source/database/sqlite/types.h"

namespace lakesift::database::sqlite {
namespace {

using adbc::Connection;
using adbc::TextParameter;
using adbc::TextRow;

constexpr const char* kBatchRows = "adbc.sqlite.query.batch_rows";
constexpr uint64_t kMostBatchRows = 4096;

// The driver types columns by its first batch, which therefore has room for every column's row.
std::vector<TextRow> Ask(Connection& connection, std::string sql,
                         std::vector<Column> parameters = {}) {
  return FetchText(connection, {std::move(sql), std::move(parameters), {{kBatchRows, "2048"}}});
}

int64_t AskNumber(Connection& connection, std::string sql) {
  return NumberIn(Ask(connection, std::move(sql)).at(0)[0]);
}

class SqliteRelation final : public Relation {
 public:
  SqliteRelation(const adbc::Driver& driver, const std::string& path, const Subject& subject,
                 adbc::Crew& crew)
      : driver_(driver), uri_("file://" + http::PercentEncoded(path, "/") + "?mode=ro") {
    const std::shared_ptr<Connection> connection = Connect(crew);
    const bool is_utf8 = Ask(*connection, "PRAGMA encoding").at(0)[0] == "UTF-8";
    subject.query ? DescribeQuery(*connection, *subject.query, is_utf8)
                  : DescribeTable(*connection, subject, is_utf8);
  }

  const Layout& layout() const override { return layout_; }
  std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type) const override {
    return sqlite::ReadAs(column, type);
  }

  std::optional<std::string> Constant(const Column& value, Select& select) const override {
    // The driver binds an empty value that has no buffer as null.
    if (FamilyOf(value.type) == Family::kBytes && value.BytesAt(0).empty())
      return value.type.id == TypeId::kString ? "''" : "x''";
    const bool is_bool = value.type.id == TypeId::kBool;
    return select.AddParameter('?',
                               is_bool ? SingleValue({TypeId::kInt64}, WholeAt(value, 0)) : value);
  }

  // LIKE ignores case, and both it and GLOB stop at a NUL.
  std::optional<std::string> Match(const SqlColumn& column, const TextMatch& match,
                                   Select& select) const override {
    if (match.kind == TextMatch::Kind::kPattern || match.text.empty()) return std::nullopt;
    const std::string text = select.AddParameter('?', TextParameter(match.text));
    switch (match.kind) {
      case TextMatch::Kind::kStart:
        return fmt::format("({0} >= {1} AND {0} < {1} || x'FF')", column.ordered, text);
      case TextMatch::Kind::kEnd:
        // Of an empty blob, substr gives null.
        return fmt::format("substr(CAST(x'FF' || {} AS BLOB), -{}) = CAST({} AS BLOB)",
                           column.value, match.text.size(), text);
      default: return fmt::format("instr({}, {}) > 0", column.value, text);
    }
  }

  std::string Shown(const SqlColumn& column) const override {
    return fmt::format("substr(quote({}), 1, 200)", column.stored);
  }

  std::string SqlOf(const Select& select, const Range& range) const override {
    return WithExamples(select, IsWorthHope(select) ? Hopeful(layout_, select) : select, range);
  }

  std::shared_ptr<Connection> Connect(adbc::Crew& crew) const override {
    // An endpoint keeps the file open, so none outlasts its connection.
    std::shared_ptr<Connection> connection =
        crew.Watch(std::make_shared<Connection>(std::make_shared<adbc::Endpoint>(driver_, uri_)));
    Ask(*connection, "PRAGMA busy_timeout = 5000");
    return connection;
  }

  // The first number of each entry counts the rows of an index, which a partial one has fewer of.
  Statistics Estimate(Connection& connection) const override {
    if (Ask(connection, "SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'").empty() ||
        table_.empty())
      return {};
    const std::string rows =
        Ask(connection, "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = ?",
            {TextParameter(table_)})[0][0];
    return rows.empty() ? Statistics() : Statistics{NumberIn(rows)};
  }

  ReadPlan Plan(Connection& connection, const Select& select,
                const Appetite& appetite) const override {
    // Rows that have not been seen may each be large.
    constexpr uint64_t kLimitForEachRow = uint64_t{4} << 20;
    if (!is_table_)
      return {.batch_rows =
                  std::clamp<uint64_t>(appetite.memory_limit / kLimitForEachRow, 8, 2048)};
    ReadPlan plan{
        .batch_rows = std::clamp<uint64_t>(
            appetite.batch_bytes / RowBytes(connection, select.values), 1, kMostBatchRows)};
    if (appetite.range_bytes == UINT64_MAX) return plan;
    // Where an index finds the rows, each range would search it again.
    const auto is_search = [](const TextRow& step) { return step.back().starts_with("SEARCH"); };
    if (select.conditions.empty() ||
        std::ranges::none_of(
            Ask(connection, "EXPLAIN QUERY PLAN " + select.ToSql(""), select.parameters),
            is_search))
      plan.division = Divide(connection, std::max<uint64_t>(appetite.range_bytes / 4, 1 << 18));
    return plan;
  }

  Division Divide(Connection& connection, uint64_t target_bytes) const override {
    if (range_key_.empty()) return {};
    const auto file_bytes = static_cast<uint64_t>(AskNumber(connection, "PRAGMA page_count") *
                                                  AskNumber(connection, "PRAGMA page_size"));
    if (file_bytes <= target_bytes) return {};
    std::vector<std::string> values;
    for (const SqlColumn& column : layout_.columns) values.push_back(column.value);
    const uint64_t row_bytes = RowBytes(connection, values);
    const uint64_t rows = std::max<uint64_t>(target_bytes / row_bytes, 1);
    const auto end = [&](const char* function) {
      return AskNumber(connection, fmt::format("SELECT {}({}) | 0 FROM {} AS t", function,
                                               range_key_, layout_.from));
    };
    const int64_t least = end("min");
    const int64_t most = end("max");
    const Int128 width = Int128{most} - least + 1;
    const bool has_wide_gaps = width < 1 || width * row_bytes > Int128{8} * file_bytes;
    return {has_wide_gaps ? CountedBounds(connection, least, rows)
                          : EvenBounds(least, most, static_cast<uint64_t>(width / rows + 1)),
            false, may_renumber_};
  }

  // VACUUM counts as a change of the schema.
  std::string StorageVersion(Connection& connection) const override {
    return Ask(connection, "PRAGMA schema_version").at(0)[0];
  }

  // Connections cannot share a snapshot. They have the same one if nothing was committed from
  // before the first began until after the other did, which a third can tell.
  Join Pin(Connection& connection, adbc::Crew& crew) const override {
    const auto begin = [](Connection& one) {
      Ask(one, "BEGIN");
      Ask(one, "SELECT 1 FROM sqlite_master LIMIT 1");
    };
    const auto version = [witness = Connect(crew), mutex = std::make_shared<std::mutex>()] {
      const std::lock_guard lock(*mutex);
      return AskNumber(*witness, "PRAGMA data_version");
    };
    const int64_t before = version();
    begin(connection);
    return [begin, version, before](Connection& other) {
      begin(other);
      return version() == before;
    };
  }

  void Read(Connection& connection, const Select& select, const Range& range, const ReadPlan& plan,
            const Emit& emit) const override {
    uint64_t given = 0;
    if (IsWorthHope(select)) {
      Ask(connection, "SAVEPOINT again");  // A second reading must see the same rows.
      if (ReadHopefully(connection, select, range, plan, emit, given)) return;
    }
    adbc::Result result(connection, StatementOf(WithExamples(select, select, range), select, plan));
    result.Skip(1 + given);
    while (std::optional<RowBatch> batch = result.Next()) emit(std::move(*batch));
  }

 private:
  // A row of examples comes first, which fixes the driver's types.
  std::string WithExamples(const Select& typed, Select rows, const Range& range) const {
    std::vector<std::string> examples;
    for (size_t i = 0; i < rows.values.size(); ++i)
      examples.emplace_back(ExampleOf(typed.values[i]));
    if (examples.empty()) examples.emplace_back("0");
    // Without a limit, a subquery need not keep its order.
    if (!rows.order.empty() && !rows.limit) rows.limit = UINT64_MAX;
    const std::string sql = rows.ToSql(KeyCondition(range_key_, range));
    return fmt::format("SELECT {} UNION ALL {}", lakesift::Join(examples, ", "),
                       rows.limit ? "SELECT * FROM (" + sql + ")" : sql);
  }

  static adbc::Statement StatementOf(std::string sql, const Select& select, const ReadPlan& plan) {
    return {std::move(sql), select.parameters, {{kBatchRows, std::to_string(plan.batch_rows)}}};
  }

  bool IsWorthHope(const Select& select) const {
    return is_table_ && !select.flagged.empty() && select.order.empty() && select.values.size() > 1;
  }

  // False if it meets a misfit, or any other error, after `given` rows.
  bool ReadHopefully(Connection& connection, const Select& select, const Range& range,
                     const ReadPlan& plan, const Emit& emit, uint64_t& given) const try {
    adbc::Result result(connection, StatementOf(SqlOf(select, range), select, plan));
    for (size_t i = 0; i < result.fields().size(); ++i) {
      if (result.fields()[i].type.id != TypeOfExample(select.values[i])) return false;
    }
    result.Skip(1);
    while (std::optional<RowBatch> batch = result.Next()) {
      given += batch->rows;
      emit(std::move(*batch));
    }
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIo) throw;
    return false;
  }

  // Returns, for each: its name, its type, and its place in the primary key. The driver fails for
  // a column in which all text is empty.
  std::vector<TextRow> AddColumns(Connection& connection, const std::string& table, bool is_view,
                                  bool is_utf8) {
    std::vector<TextRow> columns = Ask(connection,
                                       "SELECT name, nullif(type, ''), pk FROM "
                                       "pragma_table_xinfo(?) WHERE hidden <> 1",
                                       {TextParameter(table)});
    // A view says BLOB for a column without a type too, and NUM for one of mixed types.
    std::set<std::string> blobs;
    for (const TextRow& row :
         is_view ? Ask(connection,
                       "SELECT c.name FROM pragma_table_list AS l, pragma_table_xinfo(l.name) AS c "
                       "WHERE l.type = 'table' AND c.type LIKE '%blob%'")
                 : std::vector<TextRow>())
      blobs.insert(row[0]);
    for (const TextRow& row : columns) {
      const bool is_untyped =
          is_view && (row[1] == "NUM" || (row[1] == "BLOB" && !blobs.contains(row[0])));
      layout_.columns.push_back(ColumnOf(row[0], is_untyped ? "" : row[1], is_utf8));
    }
    return columns;
  }

  // A view in this connection's memory tells the types.
  void DescribeQuery(Connection& connection, const std::string& query, bool is_utf8) {
    layout_ = {"the query", Subquery(query)};
    Ask(connection, "PRAGMA temp_store = MEMORY");
    Ask(connection, "CREATE TEMP VIEW lakesift_query AS SELECT * FROM " + layout_.from);
    AddColumns(connection, "lakesift_query", true, is_utf8);
  }

  void DescribeTable(Connection& connection, const Subject& subject, bool is_utf8) {
    const std::string tables = "FROM pragma_table_list WHERE schema = 'main' AND ";
    const std::vector<TextRow> found =
        Ask(connection,
            "SELECT name, type, wr " + tables +
                "?1 COLLATE NOCASE IN (name, 'main.' || name) ORDER BY name <> ?1",
            {TextParameter(subject.table.value_or(""))});
    if (found.empty()) {
      FailNoTable(subject, Ask(connection, "SELECT name " + tables +
                                               "type <> 'shadow' AND name NOT GLOB 'sqlite_*' "
                                               "ORDER BY name"));
    }
    table_ = found[0][0];
    layout_ = {"table " + table_, SqlName(table_)};
    const std::vector<TextRow> columns =
        AddColumns(connection, table_, found[0][1] == "view", is_utf8);
    is_table_ = found[0][1] == "table";
    if (is_table_) ChooseKey(connection, columns, found[0][2] == "0");
  }

  void ChooseKey(Connection& connection, const std::vector<TextRow>& columns, bool has_rowid) {
    const auto is_taken = [&](std::string_view name) {
      return std::ranges::any_of(
          columns, [&](const TextRow& column) { return EqualsIgnoringCase(column[0], name); });
    };
    for (const char* name : {"_rowid_", "oid", "rowid"}) {
      if (has_rowid && !is_taken(name)) layout_.key_name = name;
    }
    if (!layout_.key_name.empty()) layout_.tie_break = range_key_ = "t." + layout_.key_name;
    if (!range_key_.empty()) layout_.key = range_key_ + " | 0";
    // A primary key has an index unless it is the row id.
    const std::vector<TextRow> index =
        Ask(connection,
            "SELECT c.name, c.desc FROM pragma_index_list(?) AS i, pragma_index_xinfo(i.name) AS c "
            "WHERE i.origin = 'pk' AND c.key",
            {TextParameter(table_)});
    std::vector<std::string> terms;
    for (const TextRow& part : index) terms.push_back("t." + SqlName(part[0]));
    if (!has_rowid) layout_.tie_break = lakesift::Join(terms, ", ");
    may_renumber_ = has_rowid;
    for (size_t i = 0; i < columns.size(); ++i) {
      const SqlColumn& column = layout_.columns[i];
      if (columns[i][2] != "1" || column.field.type.id != TypeId::kInt64) continue;
      layout_.key_name = column.field.name;
      layout_.key = column.value;
      may_renumber_ &= !index.empty();
      if (!has_rowid && index.at(0)[1] == "0") range_key_ = column.stored;
    }
  }

  // Of the first rows.
  uint64_t RowBytes(Connection& connection, const std::vector<std::string>& values) const {
    constexpr uint64_t kBytesForEachValue = 4;
    std::vector<std::string> sizes = {"0"};
    for (const SqlColumn& column : layout_.columns) {
      if (std::ranges::count(values, column.value) > 0)
        sizes.push_back(fmt::format("avg(length(CAST({} AS BLOB)))", column.stored));
    }
    uint64_t bytes = 1 + kBytesForEachValue * values.size();
    const std::vector<TextRow> averages =
        Ask(connection, fmt::format("SELECT {} FROM (SELECT * FROM {} LIMIT 100) AS t LIMIT 1",
                                    lakesift::Join(sizes, ", "), layout_.from));
    for (const TextRow& row : averages) {
      for (const std::string& size : row) bytes += NumberIn(size);
    }
    return bytes;
  }

  // Every so many keys, which takes a walk through the table.
  std::vector<int64_t> CountedBounds(Connection& connection, int64_t least, uint64_t rows) const {
    const std::string sql = fmt::format(
        "WITH RECURSIVE lakesift_bounds(key) AS (SELECT {0} UNION ALL SELECT (SELECT {1} FROM {2} "
        "AS t WHERE {1} > b.key ORDER BY {1} LIMIT 1 OFFSET {3}) FROM lakesift_bounds AS b WHERE "
        "b.key IS NOT NULL) SELECT key FROM lakesift_bounds WHERE key > {0} AND typeof(key) = "
        "'integer'",
        least, range_key_, layout_.from, rows - 1);
    std::vector<int64_t> bounds;
    for (const TextRow& row : Ask(connection, sql)) bounds.push_back(NumberIn(row[0]));
    return bounds;
  }

  const adbc::Driver& driver_;
  const std::string uri_;
  Layout layout_;
  std::string table_;          // Empty for a query.
  bool is_table_ = false;      // And not a view, a virtual table or a query.
  bool may_renumber_ = false;  // Its row ids are no column's values.
  std::string range_key_;      // The row id, or else the integer that leads the primary key.
};

}  // namespace

RelationPtr Open(const std::string& path, const Subject& subject) {
  const adbc::Driver& driver = adbc::LoadDriver("sqlite", "sqlite");
  return adbc::Consult<RelationPtr>([&driver, path, subject](adbc::Crew& crew) {
    return std::make_shared<const SqliteRelation>(driver, path, subject, crew);
  });
}

}  // namespace lakesift::database::sqlite
