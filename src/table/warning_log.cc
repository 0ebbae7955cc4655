#include "table/warning_log.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lakesift {

void WarningLog::Add(const std::string& subject, const std::string& predicate, uint64_t values) {
  const std::lock_guard lock(mutex_);
  counts_[{subject, predicate}] += values;
}

std::vector<std::string> WarningLog::Messages() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> messages;
  for (const auto& [text, count] : counts_)
    messages.push_back(fmt::format("{}: {} {}", text.first, Plural(count, "value"), text.second));
  return messages;
}

}  // namespace lakesift
