#pragma once

// The whole public interface of lakesift.

#include "lakesift/batch.h"
#include "lakesift/cache.h"
#include "lakesift/error.h"
#include "lakesift/expr.h"
#include "lakesift/extractor.h"
#include "lakesift/options.h"
#include "lakesift/parquet.h"
#include "lakesift/scan.h"
#include "lakesift/source.h"
#include "lakesift/split.h"
#include "lakesift/storage.h"
#include "lakesift/table.h"
