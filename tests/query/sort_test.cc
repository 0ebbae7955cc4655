#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "column/builder.h"
#include "query/order/sort_key.h"
#include "query/order/sorter.h"

namespace lakesift {
namespace {

// Values with many ties, long common prefixes, and the extremes that share a rank with null.
Column RandomColumn(const DataType& type, size_t rows, std::mt19937_64& random) {
  ColumnBuilder builder(type);
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t draw = random();
    const int64_t wholes[] = {INT64_MIN, INT64_MAX, 0, static_cast<int64_t>(draw) >> (draw % 64)};
    const double reals[] = {NAN, -0.0, 0.0, INFINITY, static_cast<double>(wholes[3]) / 8};
    if (random() % 10 == 0) {
      builder.AppendNull();
    } else if (type.id == TypeId::kString) {
      builder.AppendBytes(std::string(draw % 23, 'a') +
                          std::string(random() % 3, "\0b\xFF"[random() % 3]));
    } else if (type.id == TypeId::kFloat64) {
      builder.AppendFloat(reals[random() % 5]);
    } else {
      builder.AppendWhole(
          Int256(wholes[random() % 4]).Times(IsDecimal(type.id) ? 1 + draw % 3 : 1));
    }
  }
  return std::move(builder).Finish();
}

TEST(Sorter, AgreesWithAStableSortOfEncodedKeysHoweverOftenItSpills) {
  const DataType types[] = {
      {TypeId::kInt64}, {TypeId::kString}, {TypeId::kFloat64}, DecimalType(38, 0)};
  for (uint64_t seed = 0; seed < 24; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<SortKey> keys;
    for (size_t slot = 1; slot <= 1 + seed % 3; ++slot)
      keys.push_back({slot, types[random() % 4], random() % 2 == 0, random() % 2 == 0});
    const size_t limit = seed % 4 == 3 ? 1 + random() % 3000 : SIZE_MAX;
    const uint64_t memory = seed == 0 ? 1 << 30 : 20'000 << (seed % 5 * 2);
    const size_t total = seed == 0 ? 80'000 : 12'000;
    lakesift::Run run({}, 0);
    Sorter sorter(keys, limit, memory, run);

    std::vector<std::pair<std::string, int64_t>> expected;
    while (expected.size() < total) {
      RowBatch batch{1 + random() % 400, {{}}};
      ColumnBuilder numbers({TypeId::kInt64});
      for (const SortKey& key : keys)
        batch.columns.push_back(RandomColumn(key.type, batch.rows, random));
      for (size_t row = 0; row < batch.rows; ++row) {
        numbers.AppendWhole(expected.size());
        std::string& encoded = expected.emplace_back("", expected.size()).first;
        for (const SortKey& key : keys) AppendKey(key, batch.columns[key.slot], row, encoded);
      }
      batch.columns[0] = std::move(numbers).Finish();
      if (batch = sorter.Trimmed(batch); batch.rows > 0) sorter.Add(batch);
    }
    std::ranges::sort(expected);

    const Projection output{{0}, std::make_shared<const Schema>(ParseSchema("n BIGINT"))};
    size_t seen = 0;
    while (const std::optional<RowBatch> batch = sorter.Next(output, 0)) {
      for (size_t row = 0; row < batch->rows; ++row)
        ASSERT_EQ(batch->columns[0].values.as<int64_t>()[row], expected.at(seen++).second) << seed;
    }
    EXPECT_EQ(seen, std::min(limit, expected.size())) << seed;
  }
}

}  // namespace
}  // namespace lakesift
