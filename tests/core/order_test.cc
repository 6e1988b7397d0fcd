#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "partitiond/kernels/target.h"
#include "partitiond/layout/sort.h"
#include "tests/core/support.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

const RowOrder kTableOrder{RowOrder::Kind::kTable};

std::vector<std::uint32_t> InKeyOrder(const Column& keys) {
  std::vector<std::uint32_t> rows(keys.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return keys.bytes()[row]; });
  return rows;
}

// The permutations come from Iceberg's Java.
TEST(IcebergVectors, SortOrders) {
  for (const Json& vector : ReadVectors("iceberg-sort")) {
    SCOPED_TRACE(MemberJson(vector, "name"));
    const std::string schema = MemberJson(vector, "schema");
    const std::string order = MemberJson(vector, "order");
    const std::string rows = JsonLines(vector, "rows");
    const PartitionResult result = Partition({IcebergParts{schema, "[]", order}, kTableOrder},
                                             JsonBatch{rows}, {.sort_keys = true})
                                       .value();
    std::vector<std::uint32_t> wanted;
    const std::vector<Json> permutation = vector.GetArray("permutation").value();
    wanted.reserve(permutation.size());
    for (const Json& row : permutation) wanted.push_back(row.AsInt().value());
    EXPECT_THAT(result.groups.rows, ElementsAreArray(wanted));
    EXPECT_EQ(InKeyOrder(*result.sort_keys), wanted);
  }
}

TEST(IcebergVectors, DisputedSortOrders) {
  for (const Json& vector : ReadVectors("iceberg-disputed")) {
    if (vector.GetString("kind").value() != "sort") continue;
    std::string rows;
    const std::vector<Json> values = vector.GetArray("value").value();
    for (const Json& value : values) rows += fmt::format("{{\"v\":{}}}\n", value.Minified());
    const std::string columns = fmt::format("v {}", vector.GetString("type").value());
    const PartitionResult result =
        Partition({ShortForm{columns, "", "v"}, kTableOrder}, JsonBatch{rows}).value();
    const bool follows_java = vector.GetString("writer_should").value() == "use java";
    EXPECT_EQ(fmt::format("[{}]", fmt::join(result.groups.rows, ",")),
              MemberJson(vector, follows_java ? "java" : "spec_says"));
  }
}

// By the language's own comparisons. The random columns have no NaN and no negative zero.
bool Precedes(std::span<const SortColumn> columns, std::uint32_t left, std::uint32_t right) {
  for (const SortColumn& column : columns) {
    const Column& values = column.values;
    if (values.IsNull(left) != values.IsNull(right))
      return values.IsNull(left) == column.nulls_first;
    if (values.IsNull(left)) continue;
    const std::partial_ordering order =
        VisitStorage(values.type(), [&]<class T>(T) -> std::partial_ordering {
          return ValuesOf<T>(values)[left] <=> ValuesOf<T>(values)[right];
        });
    if (order != 0) return (order < 0) != column.descending;
  }
  return false;
}

TEST(SortGroupsTest, AgreesWithAStableSortOnEveryTarget) {
  std::mt19937_64 random(20'260'102);
  const std::vector<std::string> targets = kernels::AvailableTargets();
  for (std::size_t round = 160; round-- > 0;) {
    ASSERT_TRUE(kernels::UseTarget(targets[round % targets.size()]));
    const std::size_t rows = random() % (round % 5 == 0 ? 3000 : 60);
    std::vector<SortColumn> columns(1 + (random() % 3));
    for (SortColumn& column : columns)
      column = {RandomColumn(random, rows), random() % 2 == 0, random() % 2 == 0};
    const auto precedes = [&](std::uint32_t left, std::uint32_t right) {
      return Precedes(columns, left, right);
    };

    Vector<std::int32_t> thirds(rows);
    for (std::int32_t& third : thirds) third = random() % 3;
    const Column partition = Column::Of({Kind::kInt}, std::move(thirds));
    Groups groups = GroupRows({&partition, 1}, rows, {});
    Vector<std::uint32_t> wanted = groups.rows;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      std::stable_sort(wanted.begin() + groups.offsets[group],
                       wanted.begin() + groups.offsets[group + 1], precedes);
    }
    SortGroups(columns, groups);
    ASSERT_EQ(groups.rows, wanted) << "round " << round;

    std::vector<std::uint32_t> all(rows);
    std::iota(all.begin(), all.end(), 0);
    std::ranges::stable_sort(all, precedes);
    ASSERT_EQ(InKeyOrder(SortKeys(columns, rows)), all) << "round " << round;
  }
}

TEST(SortOrderTest, IsReadOnlyWhenAskedFor) {
  const IcebergParts table{
      R"({"fields":[{"id":1,"name":"v","required":false,"type":"int"}]})", "[]",
      R"({"order-id":3,"fields":[{"source-id":1,"transform":"zorder","direction":"ASC","null-order":"nulls-last"}]})"};
  EXPECT_TRUE(Partition(table, JsonBatch{"{}"}).ok());
  EXPECT_EQ(ReasonOf(Partition({table, kTableOrder}, JsonBatch{"{}"})), Reason::kUnwritableSpec);
  EXPECT_EQ(Plan::Compile({table, kTableOrder}).value()->description().sort_order_id, 3);
}

TEST(SortOrderTest, HasAShortForm) {
  EXPECT_EQ(
      Plan::Compile({ShortForm{"a int, b date", "", "month(b) DESC, a nulls last"}, kTableOrder})
          .value()
          ->description()
          .sort_order_json,
      R"({"order-id":1,"fields":[{"transform":"month","source-id":2,"direction":"desc","null-order":"nulls-last"},)"
      R"({"transform":"identity","source-id":1,"direction":"asc","null-order":"nulls-last"}]})");
}

std::string Grid(int side, int x_step, int y_step) {
  std::string rows;
  for (int cell = 0; cell < side * side; ++cell) {
    rows += fmt::format("{{\"x\":{},\"y\":{}}}\n", cell / side * x_step, cell % side * y_step);
  }
  return rows;
}

TEST(Clustering, ZOrderTracesZs) {
  const std::vector<std::uint32_t> zs = {0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15};
  const auto order = [](const char* columns, std::vector<RowOrder::Axis> axes,
                        const std::string& rows) {
    return Partition({ShortForm{columns}, {RowOrder::Kind::kZOrder, std::move(axes)}},
                     JsonBatch{rows})
        .value()
        .groups.rows;
  };
  EXPECT_THAT(order("x int, y long", {{"x"}, {"y"}}, Grid(4, 1, 1)), ElementsAreArray(zs));
  // Ranges put axes of unlike sizes on one scale.
  EXPECT_THAT(
      order("x double, y decimal(9, 2)", {{"x", "0", "3000"}, {"Y", "0", "3"}}, Grid(4, 1000, 1)),
      ElementsAreArray(zs));
}

TEST(Clustering, TellsApartWideDecimalsAndLongPrefixes) {
  const Spec decimals{ShortForm{"v decimal(38, 18)"}, {RowOrder::Kind::kZOrder, {{"v"}}}};
  EXPECT_THAT(Partition(decimals, JsonBatch{"{\"v\":30}\n{\"v\":20}"}).value().groups.rows,
              ElementsAre(1, 0));
  const std::string site(20, 'w');
  const Spec urls{ShortForm{"v string"},
                  {RowOrder::Kind::kZOrder, {{"v", site + "a", site + "z"}}}};
  const std::string rows = fmt::format("{{\"v\":\"{0}c\"}}\n{{\"v\":\"{0}b\"}}", site);
  EXPECT_THAT(Partition(urls, JsonBatch{rows}).value().groups.rows, ElementsAre(1, 0));
}

TEST(Clustering, KeysDependOnTheRowAlone) {
  for (const RowOrder::Kind kind : {RowOrder::Kind::kZOrder, RowOrder::Kind::kHilbert}) {
    const Spec spec{ShortForm{"x int, y int"}, {kind, {{"x", "2", "7"}, {"y"}}}};
    const Texts together =
        JsonOf(*Partition(spec, JsonBatch{Grid(10, 1, 1)}, {.sort_keys = true}).value().sort_keys);
    EXPECT_THAT(
        JsonOf(
            *Partition(spec, JsonBatch{R"({"x":6,"y":7})"}, {.sort_keys = true}).value().sort_keys),
        ElementsAre(together[67]));
    EXPECT_EQ(together[87], together[97]) << "both are past the end of the range";
  }
}

TEST(Clustering, RefusesWhatItCannotDo) {
  const auto refusal = [](std::vector<RowOrder::Axis> axes) {
    return MessageOf(Plan::Compile(
        {ShortForm{"x double, s struct<y int>"}, {RowOrder::Kind::kHilbert, std::move(axes)}}));
  };
  EXPECT_THAT(refusal({}), HasSubstr("1 to 8 columns"));
  EXPECT_THAT(refusal({{"z"}}), HasSubstr("exactly one column"));
  EXPECT_THAT(refusal({{"s"}}), HasSubstr("primitive"));
  EXPECT_THAT(refusal({{"x", "1"}}), HasSubstr("both"));
  EXPECT_THAT(refusal({{"x", "2", "1"}}), HasSubstr("above"));
  EXPECT_THAT(refusal({{"x", "0", "NaN"}}), HasSubstr("NaN"));
}

TEST(Summaries, LeaveNullAndNanOutOfTheBounds) {
  const std::string rows = "{\"f\":0,\"s\":null}\n{\"f\":\"NaN\"}\n{\"f\":-0.0}\n{\"f\":null}";
  const PartitionResult result =
      Partition(ShortForm{"f float, s string", "f, s"}, JsonBatch{rows}, {.summaries = true})
          .value();
  EXPECT_TRUE(result.summaries[0].contains_null && result.summaries[0].contains_nan);
  EXPECT_THAT(JsonOf(result.summaries[0].bounds), ElementsAre(R"("00000080")", R"("00000000")"));
  EXPECT_LT(result.summaries[0].bound_keys.bytes()[0], result.summaries[0].bound_keys.bytes()[1]);
  EXPECT_TRUE(result.summaries[1].contains_null && !result.summaries[1].contains_nan);
  EXPECT_EQ(result.summaries[1].bounds.size(), 0);
}

TEST(Locations, GiveEachGroupItsOwnFile) {
  const auto locations = [](const ObjectStorageLayout& layout) {
    return Partition(ShortForm{"p int", "p"}, JsonBatch{"{\"p\":1}\n{\"p\":2}"},
                     {.locations = layout});
  };
  EXPECT_THAT(
      JsonOf(*locations({"s3://b/db/t/", "s3://c", false, "f{n}.parquet", 7}).value().locations),
      ElementsAre(::testing::MatchesRegex(R"("s3://c/([01]{4}/){3}[01]{8}/db/t/p=1/f7.parquet")"),
                  HasSubstr("/p=2/f8.parquet")));
  EXPECT_EQ(ReasonOf(locations({"s3://b/db/t", "", true, "f.parquet"})), Reason::kInvalidRequest);
}

}  // namespace
}  // namespace partitiond::testing
