#pragma once

#include "source/database/relation.h"

// What PostgreSQL's catalog says of a table or a query.
namespace lakesift::database::postgres {

struct Description {
  Layout layout;
  int64_t server_version = 0;  // Such as 150004.
  bool is_utf8 = false;
  // Of a table whose rows, and those of its partitions, all lie in heap pages. Otherwise 0.
  int64_t heap_oid = 0;
};

Description Describe(adbc::Connection& connection, const Subject& subject);

// A statement that does not go by COPY, which takes only queries without parameters.
adbc::Statement Plain(std::string sql, std::vector<Column> parameters = {});

// A WITH clause that calls a table and all beneath it "family", with the column "oid".
std::string WithFamily(int64_t oid);

}  // namespace lakesift::database::postgres
