#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/runtime/lasting_mutex.h"
#include "lakesift/options.h"

namespace lakesift {

// What went wrong without stopping a scan, gathered so that each thing is said once. Thread-safe.
class WarningLog {
 public:
  // The message will be "<subject>: <count> values <predicate>".
  void Add(const std::string& subject, const std::string& predicate, uint64_t values);

  // The message will be `note`, however often it is added.
  void Add(std::string note);
  // Of the notes on one topic, that of the first file is kept, and the other files are counted.
  void AddAboutFile(const std::string& topic, size_t file, std::string note);
  // Requires records to come in source order.
  void AddSkipped(const CorruptRecord& record);
  std::vector<std::string> Messages() const;

 private:
  struct Topic {
    std::set<size_t> files;
    std::string note;
  };

  mutable BriefMutex mutex_;
  std::map<std::pair<std::string, std::string>, uint64_t> counts_;
  std::vector<std::string> notes_;
  std::map<std::string, Topic> topics_;
  uint64_t skipped_ = 0;
  std::string first_skipped_;
};

// Such as "a.csv: line 7: expected 3 fields, found 2".
std::string Describe(const CorruptRecord& record);

}  // namespace lakesift
