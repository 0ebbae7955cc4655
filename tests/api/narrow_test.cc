#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "lakesift/lakesift.h"

namespace lakesift {
namespace {

class NarrowTest : public testing::Test {
 protected:
  void SetUp() override {
    std::ofstream(path_) << R"({"a": 1, "s": {"x": 30}})"
                            "\n"
                            R"({"a": 2, "s": {"x": 20}})"
                            "\n"
                            R"({"a": 3, "s": {"x": 10}})"
                            "\n";
  }
  void TearDown() override { std::filesystem::remove(path_); }

  Scan Open(const ScanOptions& options) const { return Table::Open(path_).Scan(options); }

  static std::string Csv(const std::optional<Scan>& scan) {
    std::string text = scan ? "" : "not merged";
    if (scan) scan->Print(TextFormat::kCsv, [&](std::string_view piece) { text += piece; });
    return text;
  }

 private:
  std::string path_ = testing::TempDir() + "narrow-" + std::to_string(getpid()) + ".jsonl";
};

TEST_F(NarrowTest, NamesAreThoseOfTheResult) {
  const Scan scan = Open({.columns = {"s.x", "_row"}, .where = "a > 1"});
  EXPECT_EQ(
      Csv(scan.Narrow({.columns = std::vector<std::string>{"_row"}, .where = Col("s.x") > 10})),
      "_row\n1\n");
  EXPECT_THROW(scan.Narrow({.where = "a = 2"}), Error);
}

TEST_F(NarrowTest, TheLowerLimitHolds) {
  const Scan scan = Open({.columns = {"a"}, .order_by = "a DESC", .limit = 2});
  EXPECT_EQ(Csv(scan.Narrow({.limit = 1})), "a\n3\n");
  EXPECT_EQ(Csv(scan.Narrow({.limit = 3})), "a\n3\n2\n");
  EXPECT_EQ(Csv(scan.Narrow({.where = "a < 3"})), "not merged");
}

TEST_F(NarrowTest, TheOrderTellsWhereItsKeysAre) {
  const std::vector<SortColumn> order =
      Open({.columns = {"a"}, .order_by = "S.X DESC, A NULLS FIRST"}).order();
  EXPECT_THAT(order,
              testing::ElementsAre(testing::FieldsAre(R"("s"."x")", std::nullopt, true, false),
                                   testing::FieldsAre("a", 0, false, true)));
}

}  // namespace
}  // namespace lakesift
