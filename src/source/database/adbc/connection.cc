#include "source/database/adbc/connection.h"

#include <dlfcn.h>

#include <map>

#include "base/runtime/host.h"
#include "base/runtime/per_process.h"
#include "base/text.h"
#include "column/arrow/export.h"
#include "column/builder.h"
#include "column/text/value_text.h"

namespace lakesift::adbc {
namespace {

// Returns the driver's message if the call fails.
template <typename Call>
std::optional<std::string> Attempt(const Call& call) {
  ErrorReport report;
  if (call(&report) == kOk) return std::nullopt;
  std::string message = report.message != nullptr ? report.message : "the driver failed";
  if (report.release != nullptr) report.release(&report);
  return message;
}

void Release(Driver::Call release, Handle& handle) {
  if (handle.private_data != nullptr)
    Attempt([&](ErrorReport* report) { return release(&handle, report); });
}

// Drivers wrap the database's words in their own, and repeat the statement.
std::string WithoutWrapping(std::string_view message) {
  for (const std::string_view end : {"\nQuery was:", "\nquery:", "\nLINE "})
    message = message.substr(0, message.find(end));
  for (const std::string_view lead : {"[libpq] ", "[SQLite] ", "ERROR:  "}) {
    if (const size_t start = message.find(lead); start != std::string_view::npos)
      message.remove_prefix(start + lead.size());
  }
  std::string line;
  for (const char c : Trim(message)) {
    if (!IsSpace(c) || !line.ends_with(' ')) line += IsSpace(c) ? ' ' : c;
  }
  return line;
}

struct LoadedDrivers {
  std::mutex mutex;
  std::map<std::string, Driver> by_name;
};

}  // namespace

const Driver& LoadDriver(const std::string& name, std::string_view extra) {
  const std::string package = "adbc_driver_" + name;
  const std::string path = Host::Get().folder_of(package.c_str()) + "lib" + package + ".so";
  auto& loaded = PerProcess<LoadedDrivers>();
  const std::lock_guard lock(loaded.mutex);
  if (loaded.by_name.contains(name)) return loaded.by_name.at(name);
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const init = library != nullptr ? dlsym(library, "AdbcDriverInit") : nullptr;
  if (init == nullptr) {
    Fail(ErrorKind::kUnsupported,
         "its driver cannot be loaded ({}); install it with: pip install 'lakesift[{}]'; outside "
         "Python, also put the folder {} on LD_LIBRARY_PATH",
         dlerror(), extra, package);  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
  }
  Driver driver{};
  if (const auto failure = Attempt([&](ErrorReport* report) {
        return reinterpret_cast<DriverInit>(init)(kVersion, &driver, report);
      }))
    Fail(ErrorKind::kUnsupported, "{} is no driver for ADBC 1.1: {}", path, *failure);
  return loaded.by_name[name] = driver;
}

template <typename Call>
void Endpoint::Check(const Call& call) const {
  if (std::optional<std::string> failure = Attempt(call)) FailWith(std::move(*failure));
}

void Endpoint::FailWith(std::string message) const {
  for (size_t at = 0; !secret_.empty() && (at = message.find(secret_)) != std::string::npos;)
    message.erase(at, secret_.size());
  throw Error(ErrorKind::kIo, WithoutWrapping(message));
}

Endpoint::Endpoint(const Driver& driver, const std::string& uri, std::string secret)
    : driver_(driver), secret_(std::move(secret)) {
  try {
    Check([&](ErrorReport* report) { return driver.database_new(&handle_, report); });
    Check([&](ErrorReport* report) {
      return driver.database_set_option(&handle_, "uri", uri.c_str(), report);
    });
    Check([&](ErrorReport* report) { return driver.database_init(&handle_, report); });
  } catch (...) {
    Release(driver.database_release, handle_);
    throw;
  }
}

Endpoint::~Endpoint() { Release(driver_.database_release, handle_); }

Connection::Connection(std::shared_ptr<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {
  const Driver& driver = endpoint_->driver_;
  const std::lock_guard lock(endpoint_->mutex_);
  try {
    endpoint_->Check([&](ErrorReport* report) { return driver.connection_new(&handle_, report); });
    endpoint_->Check([&](ErrorReport* report) {
      return driver.connection_init(&handle_, &endpoint_->handle_, report);
    });
  } catch (...) {
    Release(driver.connection_release, handle_);
    throw;
  }
}

Connection::~Connection() {
  const std::lock_guard lock(endpoint_->mutex_);
  Release(endpoint_->driver_.connection_release, handle_);
}

bool Connection::Cancel() {
  const Driver::Call cancel = endpoint_->driver_.connection_cancel;
  return cancel != nullptr &&
         !Attempt([&](ErrorReport* report) { return cancel(&handle_, report); });
}

Result::Result(Connection& connection, const Statement& statement)
    : endpoint_(*connection.endpoint_),
      statement_(new Handle, [release = endpoint_.driver_.statement_release](Handle* handle) {
        Release(release, *std::unique_ptr<Handle>(handle));
      }) {
  const Driver& driver = endpoint_.driver_;
  Handle* const handle = statement_.get();
  endpoint_.Check([&](ErrorReport* report) {
    return driver.statement_new(&connection.handle_, handle, report);
  });
  endpoint_.Check([&](ErrorReport* report) {
    return driver.statement_set_sql_query(handle, statement.sql.c_str(), report);
  });
  for (const auto& option : statement.options) {
    endpoint_.Check([&](ErrorReport* report) {
      return driver.statement_set_option(handle, option.first.c_str(), option.second.c_str(),
                                         report);
    });
  }
  if (!statement.parameters.empty()) {
    Schema types;
    for (const Column& value : statement.parameters)
      types.fields.push_back({std::to_string(types.fields.size()), value.type});
    ArrowOwner<ArrowSchema> schema;
    ArrowOwner<ArrowArray> values;
    types.Export(schema.get());
    ExportBatch({1, statement.parameters}, values.get());
    endpoint_.Check([&](ErrorReport* report) {
      return driver.statement_bind(handle, values.get(), schema.get(), report);
    });
  }
  // Without a stream to fill, PostgreSQL's driver would take several statements in one text.
  endpoint_.Check([&](ErrorReport* report) {
    return driver.statement_execute_query(handle, stream_.get(), nullptr, report);
  });
  ArrowOwner<ArrowSchema> schema;
  Check(stream_.get()->get_schema(stream_.get(), schema.get()));
  type_.children = ImportStreamSchema(*schema).fields;
}

void Result::Check(int status) {
  if (status == 0) return;
  const char* message = stream_.get()->get_last_error(stream_.get());
  endpoint_.FailWith(message != nullptr ? message : "the driver failed");
}

std::optional<RowBatch> Result::Next() {
  ArrowOwner<ArrowArray> array;
  Check(stream_.get()->get_next(stream_.get(), array.get()));
  if ((*array).release == nullptr) return std::nullopt;
  const auto length = static_cast<uint64_t>((*array).length);
  const Selection rows(RowRange{std::min(to_skip_, length), length});
  to_skip_ -= rows.window().begin;
  RowBatch batch{rows.count()};
  for (size_t i = 0; i < fields().size() && !rows.empty(); ++i)
    batch.columns.push_back(ImportColumn(*array, type_, {&i, 1}, rows));
  return batch;
}

std::vector<TextRow> FetchText(Connection& connection, const Statement& statement) {
  Result result(connection, statement);
  std::vector<TextRow> rows;
  while (const std::optional<RowBatch> batch = result.Next()) {
    for (size_t row = 0; row < batch->rows; ++row) {
      TextRow& texts = rows.emplace_back(batch->columns.size());
      for (size_t i = 0; i < texts.size(); ++i) {
        if (batch->columns[i].IsValid(row)) AppendText(batch->columns[i], row, texts[i]);
      }
    }
  }
  return rows;
}

Column TextParameter(std::string_view text) {
  return SingleValue({TypeId::kString}, std::string(text));
}

}  // namespace lakesift::adbc
