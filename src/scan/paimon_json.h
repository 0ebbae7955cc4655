#pragma once

#include "format/json_tree.h"
#include "table/paimon/listing.h"

// The part of a Paimon table that a serialised split holds.

namespace lakesift {

// Requires a listing of one part.
JsonTree ToJson(const paimon::Listing& listing);

// Checks all that later code relies on. `finest` is the unit of timestamps beyond microseconds.
paimon::Listing ListingFromJson(const JsonTree& json, TimeUnit finest);

}  // namespace lakesift
