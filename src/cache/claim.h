#pragma once

#include <tuple>

#include "cache/key.h"

namespace lakesift {

// The sole right, within this process, to fill a cache with one segment or block of a file. So two
// threads that miss together load once: the second waits, and then looks again.
class FillClaim {
 public:
  // Waits for any claim of another owner, and can be cancelled meanwhile. An owner may hold several
  // on one place, but must not ask for another place while it does.
  FillClaim(const void* cache, const Digest& file, uint64_t place, const void* owner);
  FillClaim(const FillClaim&) = delete;
  FillClaim& operator=(const FillClaim&) = delete;
  ~FillClaim();

  using Target = std::tuple<const void*, Digest, uint64_t>;

 private:
  Target target_;
};

}  // namespace lakesift
