// Expected results in the vectors come from Paimon's Java.
#include <algorithm>
#include <functional>
#include <set>

#include "tests/core/paimon_schema.h"
#include "tests/core/support.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Texts BucketsOfRows(const PartitionResult& result) {
  return JsonOf(result.buckets->Take(result.group_ids));
}

Texts ElementsOf(const Json& object, std::string_view key) {
  Texts texts;
  const std::vector<Json> elements = object.GetArray(key).value();
  std::ranges::transform(elements, std::back_inserter(texts), &Json::Minified);
  return texts;
}

TEST(PaimonVectors, BucketsPathsAndWriters) {
  for (const Json& vector : ReadVectors("paimon-fixed")) {
    SCOPED_TRACE(MemberJson(vector, "name"));
    const auto plan = Plan::Compile(PaimonSchema{MemberJson(vector, "schema")}).value();
    EXPECT_EQ(plan->description().bucket_mode, vector.GetString("mode").value());
    const std::string rows = JsonLines(vector, "rows");
    const std::uint32_t writers = vector.GetInt("num_writers").value_or(0);
    const PartitionResult result =
        plan->Partition(JsonBatch{rows},
                        {.read = {.zone = "UTC"}, .group_ids = true, .writer_count = writers})
            .value();
    EXPECT_EQ(BucketsOfRows(result), ElementsOf(vector, "buckets"));
    if (vector.Find("writers")) {
      EXPECT_EQ(JsonOf(result.writers.value()), ElementsOf(vector, "writers"));
    }
    const std::vector<Json> paths = vector.GetArray("paths").value();
    for (std::size_t row = 0; row < paths.size(); ++row)
      EXPECT_EQ(result.paths.bytes()[result.group_ids[row]], paths[row].AsString().value());
  }
}

TEST(PaimonFixed, APartitionCanHaveItsOwnBucketCount) {
  const std::string schema =
      PaimonSchemaJson({"day DATE", "id INT"}, R"("day")", "",
                       R"("bucket":"4","bucket-key":"id","bucket-function.type":"mod")");
  const JsonBatch rows{R"({"day":"2025-01-01","id":23}
      {"day":"2025-01-02","id":23}
      {"day":null,"id":23})"};
  const auto with = [&](std::vector<BucketCount> counts) {
    return Partition(PaimonSchema{schema}, rows,
                     {.group_ids = true, .bucket_counts = std::move(counts)});
  };
  EXPECT_THAT(
      BucketsOfRows(with({{"{\n \"day\": \"2025-01-02\"\n}", 10}, {R"({"day":null})", 7}}).value()),
      ElementsAre("3", "3", "2"));
  EXPECT_THAT(BucketsOfRows(with({{R"({"day":"2025-01-01"})", 6}}).value()),
              ElementsAre("5", "3", "3"));
  EXPECT_THAT(MessageOf(with({{R"({"dya":"2025-01-02"})", 10}})), HasSubstr("missing"));
  EXPECT_THAT(MessageOf(with({{R"({"day":null})", 0}})), HasSubstr("not positive"));
  EXPECT_THAT(MessageOf(with({{R"({"day":null})", 2}, {R"({"day":null})", 3}})),
              HasSubstr("contradicts"));
}

TEST(PaimonFixed, WhatJavaCannotNameIsRefused) {
  const std::string binary = PaimonSchemaJson({"p BYTES"}, R"("p")", "", "");
  EXPECT_THAT(MessageOf(Partition(PaimonSchema{binary}, JsonBatch{R"({"p":"61"})"})),
              HasSubstr("object's address"));

  const std::string zoned = PaimonSchemaJson({"p TIMESTAMP(0) WITH LOCAL TIME ZONE"}, R"("p")", "",
                                             R"("partition.legacy-name":"false")");
  const JsonBatch row{R"({"p":"2025-07-01T23:00:00Z"})"};
  EXPECT_THAT(MessageOf(Partition(PaimonSchema{zoned}, row)), HasSubstr("zone of its JVM"));
  EXPECT_EQ(
      Partition(PaimonSchema{zoned}, row, {.read = {.zone = "Europe/Oslo"}})->paths.bytes()[0],
      "p=2025-07-02 01%3A00%3A00/bucket-0");
}

TEST(PaimonFixed, ARoundedKeyComesBack) {
  const std::string schema =
      PaimonSchemaJson({"t TIMESTAMP(3)"}, "", "", R"("bucket":"4","bucket-key":"t")");
  const PartitionResult result =
      Partition(PaimonSchema{schema}, JsonBatch{R"({"t":"1969-12-31T23:59:59.999999"})"}).value();
  ASSERT_EQ(result.returned_columns.size(), 1);
  EXPECT_EQ(result.returned_columns[0].values.column().values<std::int64_t>()[0], -1000);
}

TEST(PaimonFixed, BadSchemasSayWhyAndKeepSecrets) {
  const auto refusal = [](std::string_view partition, std::string_view primary,
                          std::string_view options) {
    const std::string all = fmt::format(R"("s3.secret-key":"CANARY",{})", options);
    std::string message = MessageOf(Plan::Compile(PaimonSchema{
        PaimonSchemaJson({"a INT", "b STRING", "t TIMESTAMP"}, partition, primary, all)}));
    EXPECT_THAT(message, Not(HasSubstr("CANARY")));
    return message;
  };
  EXPECT_THAT(refusal("", "", R"("bucket":"-2")"), HasSubstr("primary key"));
  EXPECT_THAT(refusal("", "", R"("bucket":"4")"), HasSubstr("bucket-key"));
  EXPECT_THAT(refusal("", R"("a")", R"("bucket-key":"a")"), HasSubstr("-1"));
  EXPECT_THAT(refusal(R"("a")", R"("a")", R"("bucket":"4")"), HasSubstr("only partition columns"));
  EXPECT_THAT(refusal("", R"("a")", R"("bucket":"4","bucket-key":"b")"),
              HasSubstr("not in the primary key"));
  EXPECT_THAT(refusal("", "", R"("bucket":"4","bucket-key":"a, b")"), HasSubstr("not a column"));
  EXPECT_THAT(refusal("", R"("b")", R"("bucket":"4","bucket-function.type":"mod")"),
              HasSubstr("INT or BIGINT"));
  EXPECT_THAT(refusal("", R"("t")", R"("bucket":"4","bucket-function.type":"HIVE")"),
              HasSubstr("timestamp"));
  EXPECT_THAT(refusal("", R"("a")", R"("dynamic-bucket.max-buckets":"0")"),
              HasSubstr("max-buckets"));
}

struct KeyRow {
  int a;
  double b;
  int c;
};

struct KeyFilter {
  std::string json;
  std::function<bool(const KeyRow&)> matches;
};

KeyFilter RandomKeyFilter(std::mt19937& random, int depth) {
  const int choice = random() % (depth > 0 ? 10 : 4);
  if (choice == 4) {
    const KeyFilter child = RandomKeyFilter(random, depth - 1);
    return {fmt::format(R"({{"type":"not","child":{}}})", child.json), std::not_fn(child.matches)};
  }
  if (choice > 4) {
    const KeyFilter left = RandomKeyFilter(random, depth - 1);
    const KeyFilter right = RandomKeyFilter(random, depth - 1);
    return {fmt::format(R"({{"type":"{}","left":{},"right":{}}})", choice == 5 ? "or" : "and",
                        left.json, right.json),
            [=](const KeyRow& row) {
              return choice == 5 ? left.matches(row) || right.matches(row)
                                 : left.matches(row) && right.matches(row);
            }};
  }
  const char column = "aabbc"[random() % 5];
  const auto value = [column](const KeyRow& row) {
    return column == 'a' ? row.a : column == 'b' ? row.b : row.c;
  };
  const int x = random() % 4;
  const int y = random() % 4;
  if (choice == 0)
    return {fmt::format(R"({{"type":"lt","term":"{}","value":{}}})", column, x),
            [=](const KeyRow& row) { return value(row) < x; }};
  if (choice == 1)
    return {fmt::format(R"({{"type":"eq","term":"{}","value":{}}})", column, x),
            [=](const KeyRow& row) { return value(row) == x; }};
  return {fmt::format(R"({{"type":"in","term":"{}","values":[{},{}]}})", column, x, y),
          [=](const KeyRow& row) { return value(row) == x || value(row) == y; }};
}

TEST(PaimonSkipping, NeverDropsABucketThatHoldsAMatch) {
  std::vector<KeyRow> rows;
  std::string lines;
  for (int a = 0; a < 4; ++a) {
    for (const double b : {-0.0, 0.0, 1.0, 2.0, 3.0}) {
      for (int c = 0; c < 4; ++c) {
        rows.push_back({a, b, c});
        lines += fmt::format("{{\"a\":{},\"b\":{:.1f},\"c\":{}}}\n", a, b, c);
      }
    }
  }
  std::mt19937 random(5);
  for (const char* options :
       {R"("bucket-key":"a,b")", R"("bucket-key":"b,a","bucket-function.type":"hive")",
        R"("bucket-key":"a","bucket-function.type":"mod")"}) {
    const auto plan =
        Plan::Compile(PaimonSchema{PaimonSchemaJson({"a BIGINT", "b DOUBLE", "c INT"}, "", "",
                                                    fmt::format(R"("bucket":"61",{})", options))})
            .value();
    const PartitionResult placed = plan->Partition(JsonBatch{lines}, {.group_ids = true}).value();
    int pruned = 0;
    for (int round = 0; round < 600; ++round) {
      const KeyFilter filter = RandomKeyFilter(random, 3);
      const Projection projection = plan->Project(filter.json).value();
      if (!projection.buckets) continue;
      ++pruned;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::int32_t bucket = placed.buckets->values<std::int32_t>()[placed.group_ids[row]];
        ASSERT_TRUE(!filter.matches(rows[row]) ||
                    std::ranges::binary_search(*projection.buckets, bucket))
            << filter.json << " row " << row;
      }
    }
    EXPECT_GT(pruned, 50);
  }
}

TEST(PaimonSkipping, UsesTheFilesOwnCountAndKeepsPostponedRows) {
  const auto buckets = [](std::string_view bucket, std::int32_t count) {
    const std::string schema =
        PaimonSchemaJson({"a INT"}, "", R"("a")",
                         fmt::format(R"("bucket":"{}","bucket-function.type":"mod")", bucket));
    return Plan::Compile(PaimonSchema{schema})
        .value()
        ->Project(R"({"type":"in","term":"a","values":[-1,13]})", {.bucket_count = count})
        .value()
        .buckets;
  };
  EXPECT_THAT(buckets("4", 0).value(), ElementsAre(1, 3));
  EXPECT_THAT(buckets("4", 10).value(), ElementsAre(3, 9));
  EXPECT_THAT(buckets("-2", 10).value(), ElementsAre(-2, 3, 9));
  EXPECT_FALSE(buckets("-2", 0));
  EXPECT_FALSE(buckets("-1", 10));
}

TEST(PaimonFixed, ADerivedUuidFeedsATextColumn) {
  const std::string schema = PaimonSchemaJson({"u STRING"}, R"("u")", "", "");
  Spec spec(PaimonSchema{schema});
  spec.derivation = {.input_columns = "raw string", .columns = {{"UUID($raw) AS u"}}};
  const PartitionResult result =
      Partition(spec, JsonBatch{R"({"raw":"123E4567-E89B-12D3-A456-426614174000"})"}).value();
  EXPECT_THAT(JsonOf(result.tuples.at(0)),
              ElementsAre(R"("123e4567-e89b-12d3-a456-426614174000")"));
}

TEST(PaimonFixed, NoRowThatIsMadeFromABadOneHasAWriter) {
  const std::string schema =
      PaimonSchemaJson({"id TINYINT"}, "", "", R"("bucket":"4","bucket-key":"id")");
  Spec spec(PaimonSchema{schema});
  spec.derivation = {.input_columns = "a list<int>", .columns = {{"EXPLODE_OUTER($a) AS id"}}};
  const PartitionResult result = Partition(spec, JsonBatch{"{\"a\":[1,300]}\n{\"a\":[2]}"},
                                           {.read = {.report_bad_rows = true}, .writer_count = 1})
                                     .value();
  EXPECT_THAT(JsonOf(result.writers.value()), ElementsAre("null", "null", "0"));
}

TEST(PaimonFixed, ADerivedColumnTakesItsFittedDefaultThoughItIsNoKey) {
  const auto derived = [](std::string_view type, std::string_view expression) {
    const std::string schema = fmt::format(
        R"({{"version":3,"id":0,"partitionKeys":[],"primaryKeys":[],"options":{{}},"fields":[
            {{"id":0,"name":"v","type":"{}","defaultValue":"'abc'"}},
            {{"id":1,"name":"unread","type":"CHAR(5000) NOT NULL","defaultValue":"'x'"}}]}})",
        type);
    Spec spec(PaimonSchema{schema});
    spec.derivation = {.input_columns = "raw string", .columns = {{expression}}};
    const auto result = Partition(spec, JsonBatch{"{\"raw\":\"given\"}\n{\"raw\":null}"});
    if (!result.ok()) return Texts{MessageOf(result)};
    return JsonOf(result->returned_columns.at(0).values.column());
  };
  EXPECT_THAT(derived("STRING", "$raw AS v"), ElementsAre("\"given\"", "\"abc\""));
  EXPECT_THAT(derived("STRING", "NULL AS v"), ElementsAre("\"abc\"", "\"abc\""));
  EXPECT_THAT(derived("CHAR(4) NOT NULL", "$raw AS v"), ElementsAre("\"given\"", "\"abc \""));
  EXPECT_THAT(derived("VARCHAR(2)", "COALESCE($raw, DEFAULT) AS v"),
              ElementsAre("\"given\"", "\"ab\""));
  EXPECT_THAT(derived("CHAR(5000)", "$raw AS v"), ElementsAre(HasSubstr("padded to a length")));
}

}  // namespace
}  // namespace partitiond::testing
