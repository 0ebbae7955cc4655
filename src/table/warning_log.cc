#include "table/warning_log.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lakesift {

void WarningLog::Add(const std::string& subject, const std::string& predicate, uint64_t values) {
  const std::lock_guard lock(mutex_);
  counts_[{subject, predicate}] += values;
}

void WarningLog::Add(std::string note) {
  const std::lock_guard lock(mutex_);
  notes_.push_back(std::move(note));
}

void WarningLog::AddSkipped(const CorruptRecord& record) {
  const std::lock_guard lock(mutex_);
  if (skipped_++ == 0) first_skipped_ = Describe(record);
}

std::string Describe(const CorruptRecord& record) {
  return fmt::format("{}: line {}: {}", record.file, record.line, record.reason);
}

std::vector<std::string> WarningLog::Messages() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> messages = notes_;
  for (const auto& [text, count] : counts_)
    messages.push_back(fmt::format("{}: {} {}", text.first, Plural(count, "value"), text.second));
  if (skipped_ > 0)
    messages.push_back(fmt::format("skipped {}; the first is {}",
                                   Plural(skipped_, "corrupt record"), first_skipped_));
  return messages;
}

}  // namespace lakesift
