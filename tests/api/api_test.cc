#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "lakesift/lakesift.h"

namespace lakesift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Positions = std::vector<uint64_t>;

// The expected values are those that pyarrow reads from these files.
class Api : public testing::Test {
 protected:
  void SetUp() override {
    const char* corpus = std::getenv("LAKESIFT_CORPUS");  // NOLINT(concurrency-mt-unsafe)
    if (corpus == nullptr) GTEST_SKIP() << "LAKESIFT_CORPUS is not set";
    folder_ = std::string(corpus) + "/parquet/";
  }

  Table Open(const std::string& name) const { return Table::Open(folder_ + name + ".parquet"); }

  template <typename T>
  static std::vector<T> ValuesOf(const ColumnView& column) {
    return {column.Values<T>().begin(), column.Values<T>().end()};
  }

  std::string folder_;
};

TEST_F(Api, APreloadedTableReadsNothing) {
  const Cache cache({.size = 64 << 20});
  const Table table = Table::Open(folder_ + "alltypes_tiny_pages.parquet", {.cache = cache});
  table.Preload({.columns = {"id"}});
  const Rows rows = table.Scan({.columns = {"id"}, .where = "id = 77"}).Collect();
  EXPECT_EQ(rows.metrics.rows, 1);
  EXPECT_EQ(rows.metrics.bytes_read + rows.metrics.cache_misses, 0);
  EXPECT_EQ(cache.stats().hits, rows.metrics.cache_hits);
  EXPECT_GT(cache.stats().bytes, 0);
  cache.Clear();
  EXPECT_EQ(cache.stats().bytes, 0);
}

TEST_F(Api, BuildersMeanWhatTheirTextDoes) {
  const Table table = Open("alltypes_tiny_pages");
  const std::pair<Expr, const char*> filters[] = {
      {Col("id") >= 500 && Col("id") < 600U, "id >= 500 AND id < 600"},
      {!(Col("bool_col") == true) || 3 > Col("int_col"), "NOT bool_col OR int_col < 3"},
      {Col("month").In({2, 3}) && Col("float_col").Between(1.1, Decimal{"3.3"}),
       "month IN (2, 3) AND float_col BETWEEN 1.1 AND 3.3"},
      {Col("date_string_col").Like("01/%/09") && Col("string_col") != "3",
       "date_string_col LIKE '01/%/09' AND string_col <> '3'"},
      {Col("string_col").Lower().IsDistinctFrom("3") && Col("date_string_col").ILike("01/%"),
       "lower(string_col) IS DISTINCT FROM '3' AND date_string_col ILIKE '01/%'"},
      {Col("timestamp_col").Cast({TypeId::kDate32}) == Date{14'300},
       "timestamp_col::DATE = '2009-02-25'"},
  };
  for (const auto& [built, text] : filters) {
    const uint64_t count = table.Scan({.where = text}).Count();
    EXPECT_TRUE(count > 0 && count < 7300) << text;
    EXPECT_EQ(table.Scan({.where = built}).Count(), count) << text;
    EXPECT_EQ(table.Scan({.where = built.ToString()}).Count(), count) << built.ToString();
  }
}

TEST_F(Api, ViewsReadEveryStringLayoutAndOutliveTheirScan) {
  for (const auto layout : {StringLayout::kString, StringLayout::kLarge, StringLayout::kView,
                            StringLayout::kDictionary}) {
    const Batch batch = *Open("delta_byte_array").Scan({.limit = 2, .strings = layout}).begin();
    EXPECT_EQ(batch.column("c_customer_id").StringAt(1), "AAAAAAAAHODAAAAA");
    EXPECT_EQ(batch.column("c_salutation").StringAt(0), "Sir");
    EXPECT_THROW(batch.column(0).Values<double>(), Error);
    EXPECT_THROW(batch.column(0).StringAt(2), Error);
  }
}

TEST(Options, TimeUnitsAreParsed) {
  EXPECT_EQ(ParseTimeUnit("us"), TimeUnit::kMicro);
  EXPECT_THROW(ParseTimeUnit("days"), Error);
}

TEST_F(Api, ViewsReadLists) {
  const ColumnView lists = Open("list_columns").Scan().begin()->column("int64_list");
  EXPECT_EQ(lists.ItemsAt(1).first, 3U);
  EXPECT_EQ(lists.ItemsAt(1).count, 2U);
  EXPECT_TRUE(lists.child(0).IsNull(3));
  EXPECT_EQ(lists.child(0).Values<int64_t>()[5], 4);
}

TEST_F(Api, ViewsReadUnions) {
  const Batch batch = *Table::Open(folder_ + "../orc/TestOrcFile.testUnionAndTimestamp.orc")
                           .Scan({.columns = {"union"}})
                           .begin();
  const ColumnView unions = batch.column(0);
  EXPECT_EQ(unions.child(unions.MemberAt(0)).Values<int32_t>()[0], 42);
  EXPECT_EQ(unions.child(unions.MemberAt(1)).StringAt(1), "hello");
  EXPECT_THROW(unions.MemberAt(unions.size()), Error);
  EXPECT_THROW(unions.child(0).MemberAt(0), Error);
}

TEST_F(Api, ExportsAStreamThatReportsErrors) {
  ArrowArrayStream stream;
  Open("int96_from_spark").Scan().Export(&stream);
  ArrowSchema schema;
  ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
  EXPECT_EQ(Schema::Import(schema).ToString(), "a: timestamp[ns]");
  schema.release(&schema);
  ArrowArray array;
  EXPECT_EQ(stream.get_next(&stream, &array), EINVAL);
  EXPECT_THAT(stream.get_last_error(&stream),
              HasSubstr("row group 0: column a: an INT96 timestamp"));
  stream.release(&stream);
}

TEST_F(Api, AStarIsNoSingleColumn) {
  const Extractor extractor(Open("list_columns"));
  EXPECT_EQ(extractor.Extract({"*"}, {}, Positions{0}).schema->fields.size(), 2U);
  EXPECT_THROW(extractor.ExtractColumn("*", std::nullopt, Positions{0}), Error);
}

TEST_F(Api, ExtractorFetchesUnsortedAndRepeatedPositions) {
  const Extractor extractor(Open("alltypes_plain"));
  EXPECT_EQ(extractor.row_count(), 8U);
  const Positions positions = {7, 0, 7, 2};
  const Rows rows =
      extractor.Extract({"id", "bigint_col"}, {{TypeId::kFloat64}, {TypeId::kInt8}}, positions);
  EXPECT_THAT(ValuesOf<double>(rows.batches[0].column(0)), ElementsAre(1, 4, 1, 6));
  EXPECT_THAT(ValuesOf<int8_t>(rows.batches[0].column(1)), ElementsAre(10, 0, 10, 0));
  EXPECT_EQ(rows.metrics.requests, 1U);
  EXPECT_THAT(ValuesOf<int32_t>(extractor.ExtractColumn("id", {}, positions)),
              ElementsAre(1, 4, 1, 6));
  EXPECT_EQ(extractor.ExtractColumn("id", {}, {}).size(), 0U);

  EXPECT_THAT([&] { extractor.Extract({"_row"}, {}, positions); },
              ThrowsMessage<Error>(HasSubstr("virtual column")));
  EXPECT_THAT([&] { extractor.Extract({"id"}, {}, Positions{8}); },
              ThrowsMessage<Error>(HasSubstr("row 8 is out of range")));
}

TEST_F(Api, RegistryDispatchesPackedIds) {
  ExtractorRegistry registry;
  const uint32_t first = registry.Register(Extractor(Open("alltypes_plain")));
  const uint32_t second = registry.Register(Extractor(Open("alltypes_plain.snappy")));
  const auto pack = ExtractorRegistry::Pack;
  const Rows rows = registry.Extract(
      {"id"}, {}, Positions{pack(second, 1), pack(first, 4), pack(second, 0), pack(second, 1)});
  EXPECT_THAT(ValuesOf<int32_t>(rows.batches[0].column(0)), ElementsAre(7, 2, 6, 7));
  EXPECT_THAT([&] { registry.Extract({"id"}, {}, Positions{pack(2, 0)}); },
              ThrowsMessage<Error>(HasSubstr("source 2 is out of range")));
}

}  // namespace
}  // namespace lakesift
