#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "lakesift/options.h"

namespace lakesift {

// What went wrong in a run without stopping it, counted so that each is said once. Thread-safe.
class WarningLog {
 public:
  // The message will be "<subject>: <count> values <predicate>".
  void Add(const std::string& subject, const std::string& predicate, uint64_t values);

  // The message will be `note`.
  void Add(std::string note);
  // Requires records to come in source order.
  void AddSkipped(const CorruptRecord& record);
  std::vector<std::string> Messages() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, uint64_t> counts_;
  std::vector<std::string> notes_;
  uint64_t skipped_ = 0;
  std::string first_skipped_;
};

// Such as "a.csv: line 7: expected 3 fields, found 2".
std::string Describe(const CorruptRecord& record);

}  // namespace lakesift
