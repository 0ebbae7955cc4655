#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "column/arrow/import.h"
#include "source/database/adbc/abi.h"

// A driver's objects as values. All calls block, and throw the driver's errors.
namespace lakesift::adbc {

// Loads libadbc_driver_NAME.so for good, from its Python package or else the loader's path. The
// error for a missing one names the `extra` of lakesift that brings it.
const Driver& LoadDriver(const std::string& name, std::string_view extra);

// Where connections come from. Thread-safe.
class Endpoint {
 public:
  // Errors never show `secret`.
  Endpoint(const Driver& driver, const std::string& uri, std::string secret = "");
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

 private:
  friend class Connection;
  friend class Result;

  // Calls `call` with a report for it to fill in.
  template <typename Call>
  void Check(const Call& call) const;
  [[noreturn]] void FailWith(std::string message) const;

  const Driver& driver_;
  const std::string secret_;
  std::mutex mutex_;  // A driver's objects take one call at a time.
  Handle handle_;
};

struct Statement {
  std::string sql;
  std::vector<Column> parameters{};  // Of one row each.
  Metadata options{};                // The driver's own.
};

// Use from one thread at a time, but for Cancel.
class Connection {
 public:
  explicit Connection(std::shared_ptr<Endpoint> endpoint);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Asks the server to stop what it is doing. False if the driver cannot.
  bool Cancel();

 private:
  friend class Result;

  const std::shared_ptr<Endpoint> endpoint_;
  Handle handle_;
};

// A running statement. It must not outlive its connection.
class Result {
 public:
  Result(Connection& connection, const Statement& statement);
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() = default;

  const std::vector<Field>& fields() const { return type_.children; }
  // In plain types. Nothing at the end.
  std::optional<RowBatch> Next();
  // Leaves out the next `rows` rows.
  void Skip(uint64_t rows) { to_skip_ += rows; }

 private:
  void Check(int status);

  const Endpoint& endpoint_;
  std::shared_ptr<Handle> statement_;
  ArrowOwner<ArrowArrayStream> stream_;
  DataType type_{TypeId::kStruct};
  uint64_t to_skip_ = 0;
};

using TextRow = std::vector<std::string>;

// A small result as text, in which null is empty.
std::vector<TextRow> FetchText(Connection& connection, const Statement& statement);

Column TextParameter(std::string_view text);

}  // namespace lakesift::adbc
