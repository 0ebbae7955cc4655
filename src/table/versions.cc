#include "table/versions.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/value_text.h"

namespace lakesift {

int CountChoices(const VersionOptions& options) {
  return (options.snapshot ? 1 : 0) + (options.tag ? 1 : 0) + (options.as_of ? 1 : 0);
}

void CheckOneChoice(const VersionOptions& options) {
  if (CountChoices(options) > 1)
    Fail(ErrorKind::kInvalidArgument, "only one of snapshot, tag and as_of can be given");
}

std::string Choices(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 10;
  return names.empty()
             ? "it has none"
             : "it has " + Join(std::span(names).first(std::min(names.size(), kMostShown)), ", ") +
                   (names.size() > kMostShown ? " and more" : "");
}

int64_t MillisOf(Timestamp time) {
  return static_cast<int64_t>(std::clamp<Int128>(
      Int128{time.seconds} * 1000 + time.nanos / 1'000'000, INT64_MIN, INT64_MAX));
}

std::string TimeText(int64_t millis) {
  std::string text;
  AppendText(DataType{.id = TypeId::kTimestamp, .unit = TimeUnit::kMilli, .timezone = "UTC"},
             Int256(millis), text);
  return text;
}

}  // namespace lakesift
