#pragma once

#include "io/http/first_look.h"
#include "io/remote_store.h"

namespace lakesift::http {

// Opens a resource with one request, for its last bytes, which the result keeps. Later reads are
// pinned to the version that this saw. From a server that ignores ranges it takes the whole file.
// With `cache`, the request only confirms a version that was seen before, and that it may be read.
std::shared_ptr<const InputFile> OpenFile(std::shared_ptr<Resource> resource,
                                          const std::shared_ptr<CacheTiers>& cache,
                                          Counters& counters, const Foresight& foresight = {});

}  // namespace lakesift::http
