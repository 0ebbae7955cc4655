#pragma once

#include <functional>

#include "lakesift/source.h"
#include "source/database/adbc/crew.h"

// What each kind of database provides. SQL here calls the table or the query "t".
namespace lakesift::database {

// How a column is read and tested.
struct SqlColumn {
  Field field;            // What the driver gives is cast to its type.
  std::string type_name;  // The database's.
  std::string stored;     // t."name"
  std::string value;      // What is selected.
  // Operands for = and for <, on which the database agrees with lakesift. Empty if there is none.
  std::string equated{};
  std::string ordered{};
  // True where `value` misrepresents what is stored. Empty if it never does.
  std::string misfit{};
  bool may_not_convert = false;  // Or else `value` shows whatever does not fit.
  bool is_unscaled = false;      // `value` is a decimal's digits as an integer.
  bool has_nan = false;          // Which the database takes for the greatest number.
  bool is_never_null = false;
};

// The name, quoted.
std::string SqlName(std::string_view name);
// A user's query, as a part of another.
std::string Subquery(std::string_view query);

struct Layout {
  std::string label;  // For messages: "table events", or "the query".
  std::string from;
  std::vector<SqlColumn> columns{};
  // An integer by which rows can be found, if there is one; and its name.
  std::string key{};
  std::string key_name{};
  // What orders rows whose sort keys are equal.
  std::string tie_break = "row_number() OVER ()";
};

// The rows whose key, or else whose page, is at least `begin` and below `end`.
struct Range {
  std::optional<int64_t> begin{};
  std::optional<int64_t> end{};
  bool is_of_pages = false;
};

// Ranges that have every row once, whatever is written later.
struct Division {
  Range RangeAt(size_t index) const;
  size_t size() const { return bounds.size() + 1; }

  std::vector<int64_t> bounds{};  // Ascending.
  bool is_of_pages = false;
  bool is_physical = false;  // The bounds hold for one StorageVersion.
};

// A text of which only a part is given, or any other pattern of LIKE.
struct TextMatch {
  enum class Kind : uint8_t { kStart, kEnd, kAnywhere, kPattern };
  Kind kind = Kind::kPattern;
  std::string text;
};

// One request as SQL, but for a range.
struct Select {
  // The whole statement. It only counts if there are no values.
  std::string ToSql(const std::string& range_condition) const;
  // Returns its placeholder, which is `mark` and its number.
  std::string AddParameter(char mark, Column value) {
    parameters.push_back(std::move(value));
    return mark + std::to_string(parameters.size());
  }

  std::string from;
  std::vector<std::string> values{};
  std::vector<std::string> conditions{};
  std::vector<std::string> order{};
  std::optional<uint64_t> limit{};
  std::vector<Column> parameters{};
  // If there are any, the last value tells which of these columns is a row's first misfit.
  std::vector<size_t> flagged{};
};

// What reading may take.
struct Appetite {
  size_t connections = 1;
  uint64_t batch_bytes = 0;
  uint64_t range_bytes = 0;  // UINT64_MAX for one range.
  uint64_t memory_limit = 0;
};

// How one run reads.
struct ReadPlan {
  Division division{};
  uint64_t batch_bytes = 0;
  std::string condition{};  // For each range, if it is not empty.
  uint64_t batch_rows = 0;  // For a driver that cannot go by bytes.
};

// A table or a query in a database. Thread-safe.
class Relation {
 public:
  // Brings a connection to the snapshot of another. False if it is too late for that.
  using Join = std::function<bool(adbc::Connection&)>;
  using Emit = std::function<void(RowBatch)>;

  virtual ~Relation() = default;

  virtual const Layout& layout() const = 0;
  // The column for a user who declares it as `type`, where a cast of its own type would not do.
  virtual std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type) const = 0;

  // These write SQL, and add the values that it refers to. Nothing if it would mean something else.
  virtual std::optional<std::string> Constant(const Column& value, Select& select) const = 0;
  virtual std::optional<std::string> Match(const SqlColumn& column, const TextMatch& match,
                                           Select& select) const = 0;
  // What shows a value that does not fit.
  virtual std::string Shown(const SqlColumn& column) const = 0;
  virtual std::string SqlOf(const Select& select, const Range& range) const = 0;

  // The rest blocks. A connection cannot write.
  virtual std::shared_ptr<adbc::Connection> Connect(adbc::Crew& crew) const = 0;
  virtual Statistics Estimate(adbc::Connection& connection) const = 0;
  // It comes first in a run.
  virtual ReadPlan Plan(adbc::Connection& connection, const Select& select,
                        const Appetite& appetite) const = 0;
  // For splits, which other transactions will read.
  virtual Division Divide(adbc::Connection& connection, uint64_t target_bytes) const = 0;
  // It changes when rows get other pages or row ids all at once.
  virtual std::string StorageVersion(adbc::Connection& connection) const = 0;
  // Keeps the connection at one snapshot from now on.
  virtual Join Pin(adbc::Connection& connection, adbc::Crew& crew) const = 0;
  // A batch in which no row is a misfit may lack the flag.
  virtual void Read(adbc::Connection& connection, const Select& select, const Range& range,
                    const ReadPlan& plan, const Emit& emit) const = 0;
};

using RelationPtr = std::shared_ptr<const Relation>;

// What a user asks of a database. With neither, it is an error that lists the tables.
struct Subject {
  std::optional<std::string> table{};
  std::optional<std::string> query{};
};

[[noreturn]] void FailNoTable(const Subject& subject, const std::vector<adbc::TextRow>& tables);

// Of a range of keys. Empty for all.
std::string KeyCondition(const std::string& key, const Range& range);

// `count` ranges of equal width from `least` to `most`, or fewer if there are not so many numbers.
std::vector<int64_t> EvenBounds(int64_t least, int64_t most, uint64_t count);

// The whole part of a number that a database has printed; 0 for null.
int64_t NumberIn(std::string_view text);

}  // namespace lakesift::database
