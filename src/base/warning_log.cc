#include "base/warning_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace lakesift {

void WarningLog::Add(const std::string& subject, const std::string& predicate, uint64_t values) {
  const std::lock_guard lock(mutex_);
  counts_[{subject, predicate}] += values;
}

void WarningLog::Add(std::string note) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(std::move(note));
}

void WarningLog::AddAboutFile(const std::string& topic, size_t file, std::string note) {
  const std::lock_guard lock(mutex_);
  Topic& known = topics_[topic];
  known.files.insert(file);
  if (*known.files.begin() == file) known.note = std::move(note);
}

void WarningLog::AddSkipped(const CorruptRecord& record) {
  const std::lock_guard lock(mutex_);
  if (skipped_++ == 0) first_skipped_ = Describe(record);
}

std::string Describe(const CorruptRecord& record) {
  if (record.line == 0) return fmt::format("{}: {}", record.file, record.reason);
  return fmt::format("{}: line {}: {}", record.file, record.line, record.reason);
}

std::vector<std::string> WarningLog::Messages() const {
  const std::lock_guard lock(mutex_);
  // Two unrelated wide files would otherwise give thousands.
  constexpr size_t kMostTopics = 20;
  std::vector<std::string> messages = notes_;
  for (const auto& [name, topic] : topics_) {
    if (messages.size() == notes_.size() + kMostTopics) {
      messages.push_back(Plural(topics_.size() - kMostTopics, "more warning") + " of these kinds");
      break;
    }
    const size_t others = topic.files.size() - 1;
    messages.push_back(topic.note +
                       (others == 0 ? "" : " (likewise in " + Plural(others, "more file") + ")"));
  }
  for (const auto& [text, count] : counts_)
    messages.push_back(fmt::format("{}: {} {}", text.first, Plural(count, "value"), text.second));
  if (skipped_ > 0)
    messages.push_back(fmt::format("skipped {}; the first is {}",
                                   Plural(skipped_, "corrupt record"), first_skipped_));
  return messages;
}

}  // namespace lakesift
