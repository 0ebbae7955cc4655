#include "lakesift/options.h"

#include <algorithm>

#include "base/fail.h"

namespace lakesift {

Pruning Pruning::Only(const std::vector<std::string>& layers) {
  Pruning pruning = None();
  for (const std::string& layer : layers) {
    bool* on = layer == "statistics"   ? &pruning.statistics
               : layer == "bloom"      ? &pruning.bloom
               : layer == "dictionary" ? &pruning.dictionary
               : layer == "pages"      ? &pruning.pages
                                       : nullptr;
    if (on == nullptr)
      Fail(
          ErrorKind::kInvalidArgument,
          "there is no pruning layer '{}'; the choices are statistics, bloom, dictionary and pages",
          layer);
    *on = true;
  }
  return pruning;
}

TimeUnit ParseTimeUnit(std::string_view text) {
  static constexpr std::string_view kUnits[] = {"s", "ms", "us", "ns"};
  const auto* unit = std::find(std::begin(kUnits), std::end(kUnits), text);
  if (unit == std::end(kUnits))
    Fail(ErrorKind::kInvalidArgument,
         "there is no time unit '{}'; the choices are s, ms, us and ns", text);
  return static_cast<TimeUnit>(unit - std::begin(kUnits));
}

}  // namespace lakesift
