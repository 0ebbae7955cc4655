#pragma once

#include "source/database/relation.h"

// Any column of SQLite can hold any value, and its driver types a column by the first values that
// it sees. So each is selected in one class, with a test for the values that are of another.
namespace lakesift::database::sqlite {

// A database in UTF-16 orders text otherwise than lakesift.
SqlColumn ColumnOf(const std::string& name, const std::string& type_name, bool is_utf8);

// As Relation::ReadAs.
std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type);

// The class that the `value` of a column has, and a constant of it. Other SQL is taken for text.
TypeId TypeOfExample(std::string_view value);
std::string_view ExampleOf(std::string_view value);

// The same rows of a table without their flag, for half the work. At a misfit the statement fails,
// or the driver gives a column another type.
Select Hopeful(const Layout& layout, Select select);

}  // namespace lakesift::database::sqlite
