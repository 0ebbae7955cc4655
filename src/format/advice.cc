#include "format/advice.h"

#include <algorithm>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

constexpr uint64_t kHugeRows = 2'000'000;
constexpr uint64_t kHugeBytes = uint64_t{256} << 20;
// Parts are tiny when they average less than both of these, and there are many.
constexpr uint64_t kTinyRows = 5'000;
constexpr uint64_t kTinyBytes = uint64_t{1} << 20;
constexpr size_t kManyParts = 32;
constexpr size_t kMostColumnsNamed = 8;

}  // namespace

void Advice::Add(std::string finding, std::string remedy) {
  items_.emplace_back(std::move(finding), std::move(remedy));
}

void Advice::AddFor(std::span<const std::string> columns, const std::string& finding,
                    std::string remedy) {
  if (columns.empty()) return;
  std::string names = Join(columns.first(std::min(columns.size(), kMostColumnsNamed)), ", ");
  if (columns.size() > kMostColumnsNamed)
    names += fmt::format(" and {} more", FormatCount(columns.size() - kMostColumnsNamed));
  Add(finding + " for " + names, std::move(remedy));
}

void Advice::AddForSizes(std::span<const SegmentInfo> parts, std::string_view noun,
                         std::string_view setting) {
  SegmentInfo largest;
  SegmentInfo total;
  for (const SegmentInfo& part : parts) {
    largest = {0, std::max(largest.rows, part.rows), std::max(largest.bytes, part.bytes)};
    total = {0, total.rows + part.rows, total.bytes + part.bytes};
  }
  if (largest.rows >= kHugeRows || largest.bytes > kHugeBytes) {
    Add(fmt::format("huge {}s, of up to {} and {}", noun, Plural(largest.rows, "row"),
                    FormatBytes(largest.bytes)),
        fmt::format("Statistics skip them and splits share them out only whole. Lower {}.",
                    setting));
  } else if (parts.size() >= kManyParts && total.rows / parts.size() < kTinyRows &&
             total.bytes / parts.size() < kTinyBytes) {
    Add(fmt::format("tiny {}s, of {} on average", noun, Plural(total.rows / parts.size(), "row")),
        fmt::format("Each has its own metadata, reads and dictionaries. Raise {}.", setting));
  }
}

std::string Advice::ToString() const {
  if (items_.empty()) return "Nothing in this file's layout slows a scan.\n";
  std::string text = "To make it faster to scan\n";
  for (const auto& [finding, remedy] : items_)
    text += fmt::format("  {}\n    {}\n", Printable(finding), remedy);
  return text;
}

bool IsLookedUp(const DataType& type) {
  return FamilyOf(type) == Family::kBytes || (FamilyOf(type) == Family::kExact && type.scale == 0);
}

bool IsClustered(std::span<const Bounds> parts) {
  const auto precedes = [](const Bounds& a, const Bounds& b) {
    return a.most && b.least && *a.most <= *b.least;
  };
  bool rises = parts.size() > 1;
  bool falls = rises;
  for (size_t i = 1; i < parts.size(); ++i) {
    rises &= precedes(parts[i - 1], parts[i]);
    falls &= precedes(parts[i], parts[i - 1]);
  }
  return rises || falls;
}

std::string AsCell(const std::set<std::string>& names) {
  return Join(std::vector(names.begin(), names.end()), ",");
}

}  // namespace lakesift
