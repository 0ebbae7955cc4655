#pragma once

#include <string>

#include "column/column.h"
#include "column/scalar.h"

// Values as text: what the command line prints and what a cast to a string gives.
namespace lakesift {

// Dates and times follow ISO 8601; a timestamp with a time zone is shown in UTC, with a "Z".
// Binary values show printable ASCII as it is and other bytes as \xNN.
void AppendText(const DataType& type, const Scalar& value, std::string& out);

// The same for a valid row of a plain column. Nested values are written as JSON.
void AppendText(const Column& column, size_t row, std::string& out);

// Any row of a plain column. NaN and the infinities, which JSON lacks, become strings.
void AppendJson(const Column& column, size_t row, std::string& out);

void AppendJsonString(std::string_view text, std::string& out);

// Requires 16 bytes.
void AppendUuid(std::string_view bytes, std::string& out);

}  // namespace lakesift
