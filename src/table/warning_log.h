#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace lakesift {

// What went wrong in a run without stopping it, counted so that each is said once. Thread-safe.
class WarningLog {
 public:
  // The message will be "<subject>: <count> values <predicate>".
  void Add(const std::string& subject, const std::string& predicate, uint64_t values);

  std::vector<std::string> Messages() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, uint64_t> counts_;
};

}  // namespace lakesift
