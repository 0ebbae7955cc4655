#pragma once

#include "format/parquet/metadata.h"
#include "format/parquet/thrift.h"

namespace lakesift::parquet {

// Reads one entry of the footer's schema. A logical type wins over a converted type.
SchemaElement ReadSchemaElement(ThriftReader& in);

}  // namespace lakesift::parquet
