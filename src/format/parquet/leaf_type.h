#pragma once

#include "format/parquet/schema.h"

namespace lakesift::parquet {

// The storage and Arrow type of a primitive element. An annotation that is unknown, or that does
// not fit the physical type, is ignored. Arrow extension types are named in `metadata`.
Leaf DescribeLeaf(const SchemaElement& element, TimeUnit int96_unit, Metadata& metadata);

}  // namespace lakesift::parquet
