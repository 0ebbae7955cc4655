#include "source/database/postgres/postgres.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "source/database/postgres/catalog.h"
#include "source/database/postgres/types.h"

namespace lakesift::database::postgres {
namespace {

using adbc::Connection;
using adbc::FetchText;
using adbc::TextRow;

// It brought scans of a range of pages, and noticing a client that has gone.
constexpr int64_t kVersion14 = 140'000;
// Less is not worth a connection of its own.
constexpr uint64_t kLeastRangeBytes = uint64_t{1} << 20;

// All is local to the transaction, so that nothing stays on a connection that a pool hands on.
void Begin(Connection& connection, int64_t server_version) {
  FetchText(connection, Plain("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
  std::vector<const char*> settings = {"client_encoding = 'UTF8'", "TimeZone = 'UTC'",
                                       "DateStyle = 'ISO'", "synchronize_seqscans = off",
                                       "cursor_tuple_fraction = 1"};
  if (server_version >= kVersion14) settings.push_back("client_connection_check_interval = 1000");
  for (const char* setting : settings)
    FetchText(connection, Plain(fmt::format("SET LOCAL {}", setting)));
}

// Of a table and its partitions.
struct Size {
  uint64_t bytes = 0;
  int64_t pages = 0;  // Of the largest.
  std::string oids;   // As an array.
  bool may_gain_tables = false;
};

Size SizeOf(Connection& connection, int64_t oid) {
  const TextRow row = FetchText(
      connection, Plain(WithFamily(oid) +
                        " SELECT sum(bytes), max(bytes) / current_setting('block_size')::int, "
                        "array_agg(oid)::text, count(*) > 1 FROM family, "
                        "pg_relation_size(oid) AS bytes"))[0];
  return {static_cast<uint64_t>(NumberIn(row[0])), NumberIn(row[1]), row[2], row[3] == "true"};
}

Division ByPages(const Size& size, uint64_t count) {
  return {EvenBounds(0, size.pages - 1, count), true, true};
}

// All that the SQL for a column rests on.
std::string Signature(const SqlColumn& column) {
  return fmt::format("{} {} {} {}", column.stored, column.type_name, column.equated,
                     column.is_never_null);
}

class PostgresRelation final : public Relation {
 public:
  PostgresRelation(const adbc::Driver& driver, Url url, const Subject& subject, adbc::Crew& crew)
      : driver_(driver), url_(std::move(url)), subject_(subject), endpoint_(NewEndpoint()) {
    table_ = Describe(*Connect(crew), subject);
  }

  const Layout& layout() const override { return table_.layout; }
  std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type) const override {
    return postgres::ReadAs(column, type);
  }
  std::optional<std::string> Constant(const Column& value, Select& select) const override {
    return AddConstant(value, select);
  }

  std::optional<std::string> Match(const SqlColumn& column, const TextMatch& match,
                                   Select& select) const override {
    using Kind = TextMatch::Kind;
    std::string pattern = match.kind == Kind::kEnd || match.kind == Kind::kAnywhere ? "%" : "";
    for (const char c : match.text) {
      if (c == '\\' || (match.kind != Kind::kPattern && (c == '%' || c == '_'))) pattern += '\\';
      pattern += c;
    }
    if (match.kind == Kind::kStart || match.kind == Kind::kAnywhere) pattern += '%';
    const std::optional<std::string> constant = AddConstant(adbc::TextParameter(pattern), select);
    return constant ? std::optional(column.equated + " LIKE " + *constant) : std::nullopt;
  }

  std::string Shown(const SqlColumn& column) const override { return column.stored + "::text"; }

  std::string SqlOf(const Select& select, const Range& range) const override {
    if (!range.is_of_pages) return select.ToSql(KeyCondition(layout().key, range));
    std::string condition = fmt::format("t.ctid >= '({},0)'", range.begin.value_or(0));
    if (range.end) condition += fmt::format(" AND t.ctid < '({},0)'", *range.end);
    return select.ToSql(condition);
  }

  std::shared_ptr<Connection> Connect(adbc::Crew& crew) const override {
    // At a fork, another thread may have been using the endpoint.
    std::shared_ptr<Connection> connection =
        crew.Watch(std::make_shared<Connection>(getpid() == process_ ? endpoint_ : NewEndpoint()));
    Begin(*connection, table_.server_version);
    return connection;
  }

  Statistics Estimate(Connection& connection) const override {
    const std::string top = Explain(connection, {layout().from, {"1"}})[0][0];
    const size_t rows = top.rfind(" rows=");
    Statistics size;
    if (rows != std::string::npos) size.rows = NumberIn(top.substr(rows + 6));
    if (const int64_t oid = Describe(connection, subject_).heap_oid)
      size.bytes = SizeOf(connection, oid).bytes;
    return size;
  }

  // Pages are the quickest to read, and within one snapshot no row moves.
  ReadPlan Plan(Connection& connection, const Select& select,
                const Appetite& appetite) const override {
    ReadPlan plan{.batch_bytes = appetite.batch_bytes};
    const int64_t oid = TakeSnapshot(connection);
    // Without row ids, ties fall in the order of reading, which workers would change between pages.
    if (oid == 0 && select.limit)
      FetchText(connection, Plain("SET LOCAL max_parallel_workers_per_gather = 0"));
    if (oid == 0 || !HasPageRanges() || appetite.range_bytes == UINT64_MAX) return plan;
    const Size size = SizeOf(connection, oid);
    const uint64_t count =
        std::min(std::max(size.bytes / appetite.range_bytes, 4 * appetite.connections),
                 size.bytes / kLeastRangeBytes);
    // Where an index finds the rows, each range would search it again.
    const auto is_full_scan = [](const TextRow& line) {
      return line[0].find("Seq Scan") != std::string::npos;
    };
    if (count > 1 && (select.conditions.empty() ||
                      std::ranges::any_of(Explain(connection, select), is_full_scan)))
      plan.division = ByPages(size, count);
    // A partition can be attached meanwhile, and later ranges would then have a part of it.
    if (size.may_gain_tables) plan.condition = fmt::format("t.tableoid = ANY ('{}')", size.oids);
    return plan;
  }

  // An update moves a row to another page, but seldom to another key.
  Division Divide(Connection& connection, uint64_t target_bytes) const override {
    const int64_t oid = TakeSnapshot(connection);
    if (oid == 0) return {};
    const Size size = SizeOf(connection, oid);
    const uint64_t count = std::min<uint64_t>(size.bytes / target_bytes + 1, size.pages);
    if (count <= 1) return {};
    if (!layout().key.empty()) return {SampledBounds(connection, size, count)};
    return HasPageRanges() ? ByPages(size, count) : Division();
  }

  std::string StorageVersion(Connection& connection) const override {
    const std::string sql = WithFamily(Describe(connection, subject_).heap_oid) +
                            " SELECT sum(pg_relation_filenode(oid)::int8) FROM family";
    return FetchText(connection, Plain(sql))[0][0];
  }

  Join Pin(Connection& connection, adbc::Crew& /*crew*/) const override {
    const std::string name = FetchText(connection, Plain("SELECT pg_export_snapshot()"))[0][0];
    return [this, name](Connection& other) {
      FetchText(other, Plain("SET TRANSACTION SNAPSHOT " + Quote(name, '\'')));
      // It may queue behind a change that waits for the leader, and must hold no range meanwhile.
      TakeLocks(other);
      return true;
    };
  }

  void Read(Connection& connection, const Select& select, const Range& range, const ReadPlan& plan,
            const Emit& emit) const override {
    Select own = select;
    if (!plan.condition.empty()) own.conditions.push_back(plan.condition);
    const std::string sql = SqlOf(own, range);
    if (!select.parameters.empty()) return ReadByCursor(connection, sql, select, plan, emit);
    adbc::Result result(
        connection,
        {sql, {}, {{"adbc.postgresql.batch_size_hint_bytes", std::to_string(plan.batch_bytes)}}});
    while (std::optional<RowBatch> batch = result.Next()) emit(std::move(*batch));
  }

 private:
  std::shared_ptr<adbc::Endpoint> NewEndpoint() const {
    return std::make_shared<adbc::Endpoint>(driver_, url_.full, url_.secret);
  }

  bool HasPageRanges() const { return table_.server_version >= kVersion14; }

  void TakeLocks(Connection& connection) const {
    FetchText(connection, Plain(fmt::format("SELECT 1 FROM {} AS t LIMIT 0", layout().from)));
  }

  // A snapshot is taken before the locks are waited for, and a table that was rewritten or replaced
  // meanwhile looks empty to it. Returns the table's `heap_oid` as it is now.
  int64_t TakeSnapshot(Connection& connection) const {
    constexpr const char* kRewritten =
        "SELECT 1 FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class c ON c.oid = relation "
        "WHERE pid = pg_backend_pid() AND locktype = 'relation' AND (c.oid IS NULL OR "
        "c.relfilenode NOT IN (0, pg_relation_filenode(c.oid)))";
    for (TakeLocks(connection); !FetchText(connection, Plain(kRewritten)).empty();
         TakeLocks(connection)) {
      FetchText(connection, Plain("ROLLBACK"));
      Begin(connection, table_.server_version);
    }
    const Description now = Describe(connection, subject_);
    std::set<std::string> columns;
    for (const SqlColumn& column : now.layout.columns) columns.insert(Signature(column));
    for (const SqlColumn& column : layout().columns) {
      if (!columns.contains(Signature(column)))
        Fail(ErrorKind::kIo, "column {} has changed; open the table again", column.field.name);
    }
    return now.heap_oid;
  }

  static std::vector<TextRow> Explain(Connection& connection, const Select& select) {
    return FetchText(connection, Plain("EXPLAIN " + select.ToSql(""), select.parameters));
  }

  // Keys may have gaps of any size, so they are cut where a sample of pages says.
  std::vector<int64_t> SampledBounds(Connection& connection, const Size& size,
                                     uint64_t count) const {
    constexpr double kPagesForEach = 32;
    const double percent = std::min(
        100 * kPagesForEach * static_cast<double>(count) / static_cast<double>(size.pages), 100.0);
    const std::string sql = fmt::format(
        "SELECT DISTINCT min(key) FROM (SELECT {0} AS key, ntile({1}) OVER (ORDER BY {0}) AS part "
        "FROM {2} AS t TABLESAMPLE SYSTEM ({3}) REPEATABLE (0)) AS t WHERE part > 1 GROUP BY part "
        "ORDER BY 1",
        layout().key, count, layout().from, percent);
    std::vector<int64_t> bounds;
    for (const TextRow& row : FetchText(connection, Plain(sql))) bounds.push_back(NumberIn(row[0]));
    return bounds;
  }

  // COPY takes no parameters, and of any other query the driver holds the whole result.
  static void ReadByCursor(Connection& connection, const std::string& sql, const Select& select,
                           const ReadPlan& plan, const Emit& emit) {
    constexpr uint64_t kMostGrowth = 8;
    FetchText(connection, Plain("DECLARE rows NO SCROLL CURSOR FOR " + sql, select.parameters));
    for (uint64_t wanted = 8;;) {
      std::optional<RowBatch> batch =
          adbc::Result(connection, Plain(fmt::format("FETCH {} FROM rows", wanted))).Next();
      if (!batch) break;
      const bool is_last = batch->rows < wanted;
      wanted = std::clamp<uint64_t>(plan.batch_bytes * batch->rows / (batch->ByteSize() + wanted),
                                    1, kMostGrowth * wanted);
      emit(std::move(*batch));
      if (is_last) break;
    }
    FetchText(connection, Plain("CLOSE rows"));
  }

  const adbc::Driver& driver_;
  const Url url_;
  const Subject subject_;
  const pid_t process_ = getpid();
  // It holds no connection, but the server's types, which take a while to load.
  const std::shared_ptr<adbc::Endpoint> endpoint_;
  Description table_;
};

}  // namespace

RelationPtr Open(const Url& url, const Subject& subject) {
  const adbc::Driver& driver = adbc::LoadDriver("postgresql", "postgres");
  return adbc::Consult<RelationPtr>([&driver, url, subject](adbc::Crew& crew) {
    return std::make_shared<const PostgresRelation>(driver, url, subject, crew);
  });
}

}  // namespace lakesift::database::postgres
