#pragma once

#include <cstdint>

#include "lakesift/arrow_abi.h"

// What lakesift calls of a driver, laid out as version 1.1.0 of ADBC has it. No library is linked
// for it, and Debian has no package of its header.
namespace lakesift::adbc {

inline constexpr int kVersion = 1'001'000;

using Status = uint8_t;
inline constexpr Status kOk = 0;

struct ErrorReport {
  char* message = nullptr;
  int32_t vendor_code = 0;
  char sql_state[5] = {};
  void (*release)(ErrorReport*) = nullptr;
  void* reserved[2] = {};
};

// A database, a connection or a statement.
struct Handle {
  void* private_data = nullptr;
  const void* driver = nullptr;
};

struct Driver {
  using Call = Status (*)(Handle*, ErrorReport*);
  using CallWithParent = Status (*)(Handle*, Handle*, ErrorReport*);
  using SetOption = Status (*)(Handle*, const char*, const char*, ErrorReport*);

  void* unused_a[3];
  Call database_init;
  Call database_new;
  SetOption database_set_option;
  Call database_release;
  void* unused_b[5];
  CallWithParent connection_init;
  Call connection_new;
  void* unused_c[2];
  Call connection_release;
  void* unused_d;
  Status (*statement_bind)(Handle*, ArrowArray*, ArrowSchema*, ErrorReport*);
  void* unused_e;
  Status (*statement_execute_query)(Handle*, ArrowArrayStream*, int64_t*, ErrorReport*);
  void* unused_f[2];
  CallWithParent statement_new;  // The connection comes first.
  void* unused_g;
  Call statement_release;
  SetOption statement_set_option;
  Status (*statement_set_sql_query)(Handle*, const char*, ErrorReport*);
  void* unused_h[11];
  Call connection_cancel;
  void* unused_i[18];
};
static_assert(sizeof(Driver) == 58 * sizeof(void*));

using DriverInit = Status (*)(int version, Driver*, ErrorReport*);

}  // namespace lakesift::adbc
