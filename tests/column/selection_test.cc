#include "column/selection.h"

#include <gtest/gtest.h>

#include <random>

#include "column/scalar.h"

namespace lakesift {
namespace {

std::vector<uint64_t> RowsOf(const Selection& selection) {
  std::vector<uint64_t> rows;
  selection.ForEachOffset(
      [&](size_t offset) { rows.push_back(selection.window().begin + offset); });
  return rows;
}

TEST(Selection, AgreesWithAListOfRows) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const unsigned share = std::array{0, 3, 50, 97, 100}[random() % 5];
    Selection selection(
        1000, Bitmap::Where(random() % 400, [&](size_t) { return random() % 100 < share; }));
    std::vector<uint64_t> rows = RowsOf(selection);
    ASSERT_EQ(RowsOf(Selection(selection.window(), selection.ToRanges())), rows);

    const uint64_t from = 1000 + random() % 400;
    const auto first = std::lower_bound(rows.begin(), rows.end(), from);
    const std::vector<uint64_t> next(first, first + std::min<ptrdiff_t>(150, rows.end() - first));
    const Selection part = selection.Next(from, 150);
    ASSERT_EQ(RowsOf(part), next);

    const Bitmap verdicts = Bitmap::Where(next.size(), [&](size_t) { return random() % 2 == 0; });
    for (size_t i = 0; i < next.size(); ++i) {
      if (!verdicts.Get(i)) std::erase(rows, next[i]);
    }
    selection.Refine(part, verdicts);
    ASSERT_EQ(RowsOf(selection), rows);
    ASSERT_EQ(selection.count(), rows.size());
  }
}

TEST(Half, EveryValueSurvivesADouble) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    if ((bits & 0x7FFF) > 0x7C00) continue;
    ASSERT_EQ(HalfFromDouble(HalfToFloat(bits)), bits);
  }
  EXPECT_EQ(HalfToFloat(0x3C00), 1);
  EXPECT_EQ(RoundToWidth(2049, TypeId::kFloat16), 2048);
  EXPECT_EQ(RoundToWidth(2051, TypeId::kFloat16), 2052);
}

}  // namespace
}  // namespace lakesift
