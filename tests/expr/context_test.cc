#include <fmt/core.h>

#include "tests/expr/evaluate.h"

namespace partitiond::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::StartsWith;

auto IsRefusedWith(const std::string& words) {
  return ElementsAre(AllOf(StartsWith("!!"), HasSubstr(words)));
}

auto FailsItsRowWith(const std::string& words) {
  return AllOf(StartsWith("!"), ::testing::Not(StartsWith("!!")), HasSubstr(words));
}

std::vector<std::string> WithCities(std::string_view expression, std::string_view table = R"(
{"id": 1, "name": "Oslo", "size": 0.0, "since": "1048-01-01T00:00:00", "land": "NO"}
{"id": 2, "name": null, "size": 1.5, "land": "NO"}
{"name": "Zürich"}
{})") {
  return Evaluated(
      {.input_columns = "n long, s string",
       .columns = {{expression}},
       .lookups = {{"cities", "id int, name string, size double, since timestamp, land string",
                    table}}},
      JsonBatch{R"({"n": 1, "s": "Zürich"}
{"n": 2, "s": "Oslo"}
{"n": 4294967297, "s": "oslo"}
{})"});
}

TEST(Lookup, GivesTheMatchOrNull) {
  EXPECT_THAT(WithCities("LOOKUP('cities', $n, 'id', 'name')"),
              ElementsAre(R"("Oslo")", "null", "null", "null"));
  EXPECT_THAT(WithCities("LOOKUP('Cities', $s, 'NAME', 'id')"),
              ElementsAre("null", "1", "null", "null"));
  EXPECT_THAT(WithCities("year(LOOKUP('cities', CHAR($n), 'id', 'since'))"),
              ElementsAre("-922", "null", "null", "null"));
  EXPECT_THAT(WithCities("LOOKUP('cities', -0e0 * $n, 'size', 'id')"),
              ElementsAre("1", "1", "1", "null"));
  EXPECT_THAT(WithCities("LOOKUP('cities', $n, 'id', 'name')", ""),
              ElementsAre("null", "null", "null", "null"));
}

TEST(Lookup, RefusesWhatItCannotAnswer) {
  EXPECT_THAT(WithCities("LOOKUP('citys', $n, 'id', 'name')"), IsRefusedWith(R"(mean "cities")"));
  EXPECT_THAT(WithCities("LOOKUP('cities', $n, 'id', 'nam')"), IsRefusedWith(R"(mean "name")"));
  EXPECT_THAT(WithCities("LOOKUP('cities', $s, 'land', 'id')"), IsRefusedWith("duplicate keys"));
  EXPECT_THAT(WithCities("LOOKUP('cities', 1.5, 'id', 'name')"), IsRefusedWith("must be BIGINT"));
  EXPECT_THAT(WithCities("LOOKUP($s, 1, 'id', 'name')"), IsRefusedWith("must be a constant"));
}

TEST(Lookup, FindsEveryKeyOfALargeTable) {
  std::string rows;
  std::vector<std::string> expected(5000);
  for (std::size_t key = 0; key < expected.size(); ++key) {
    rows += fmt::format("{{\"k\": {}, \"v\": {}}}\n", key << 32, key);
    expected[key] = std::to_string(key);
  }
  EXPECT_EQ(Evaluated({.input_columns = "k long",
                       .columns = {{"LOOKUP('t', $k, 'k', 'v')"}},
                       .lookups = {{"t", "k long, v int", rows}}},
                      JsonBatch{rows}),
            expected);
}

std::vector<std::string> WithContext(std::string_view expression, BatchContext context,
                                     std::string_view declared = "") {
  Batch batch = JsonBatch{"{}"};
  batch.context = std::move(context);
  return Evaluated({.columns = {{expression}}, .metadata_columns = declared}, batch);
}

TEST(Now, IsWhatTheCallerSends) {
  EXPECT_THAT(WithContext("NOW()", {.now_nanos = -1}),
              ElementsAre(R"("1969-12-31T23:59:59.999999999")"));
}

TEST(Metadata, ReadsTypedKeysInAnyCase) {
  const BatchContext context{.metadata_json =
                                 R"({"Topic": "t", "row_id": 41, "sent": "1970-02-01"})"};
  EXPECT_THAT(WithContext("CONCAT(METADATA('TOPIC'), METADATA('topic'))", context),
              ElementsAre(R"("tt")"));
  EXPECT_THAT(WithContext("METADATA('row_id')", context), ElementsAre("41"));
  EXPECT_THAT(WithContext("month(METADATA('SENT'))", context, "Sent date"), ElementsAre("1"));
  EXPECT_THAT(WithContext("METADATA('other')", context, "other int not null"), ElementsAre("null"));
}

TEST(Metadata, ReadsAColumn) {
  const std::vector<std::int64_t> ids = {7, 8};
  Batch batch = JsonBatch{"{}\n{}"};
  batch.context.metadata_columns = {
      {.name = "ROW_ID",
       .format = "l",
       .length = 2,
       .buffers = {"", {reinterpret_cast<const char*>(ids.data()), 2 * sizeof ids[0]}}}};
  EXPECT_THAT(Evaluated({.columns = {{"METADATA('row_id')"}}}, batch), ElementsAre("7", "8"));
}

TEST(Metadata, FindsTheLastHivePartition) {
  const auto value_of = [](std::string_view name) {
    return WithContext(fmt::format("METADATA('Hive_Partition', '{}')", name),
                       {.metadata_json = R"({"filename": "a=0/day=1/day=2=x/today=3/e=//f.csv"})"})
        .front();
  };
  EXPECT_EQ(value_of("day"), R"("2=x")");
  EXPECT_EQ(value_of("a"), R"("0")");
  EXPECT_EQ(value_of("e"), R"("")");
  EXPECT_EQ(value_of("ay"), "null");
  EXPECT_EQ(value_of("DAY"), "null");
}

TEST(Metadata, ReadsHeaderCells) {
  const BatchContext context{.metadata_json = R"({"header": [["a", "b"], ["c"]]})"};
  EXPECT_THAT(WithContext("METADATA('header', 1, 2)", context), ElementsAre(R"("b")"));
  EXPECT_THAT(WithContext("METADATA('header', 2, 1)", context), ElementsAre(R"("c")"));
  EXPECT_THAT(WithContext("METADATA('header', 2, 2)", context), ElementsAre("null"));
}

std::vector<std::string> WithFunctions(std::string_view expression,
                                       std::vector<expr::UserFunction> functions,
                                       const Limits& limits = {}) {
  return Evaluated(
      {.input_columns = "n int", .columns = {{expression}}, .functions = std::move(functions)},
      JsonBatch{R"({"n": 3})"}, limits);
}

TEST(UserFunctions, AreCalledAsBuiltInOnesAre) {
  const std::vector<expr::UserFunction> functions = {
      {"fourth", "x INT", "BIGINT", "square(square(x))"},
      {"square", "x BIGINT", "BIGINT", "x * x"},
      {"read", "s CHAR, f CHAR", "DATE", "TO_DATE(s, f)"}};
  EXPECT_THAT(WithFunctions("FOURTH($n) + square('2')", functions), ElementsAre("85"));
  EXPECT_THAT(WithFunctions("TRANSFORM(ARRAY[$n, NULL, 2], square)", functions),
              ElementsAre("[9,null,4]"));
  EXPECT_THAT(WithFunctions("read(CONCAT('2024 02 0', CHAR($n)), 'YYYY DD MM')", functions),
              ElementsAre(R"("2024-03-02")"));
  EXPECT_THAT(WithFunctions("read('1', CHAR($n))", functions), IsRefusedWith("must be a constant"));
  EXPECT_THAT(WithFunctions("square(1, 2)", functions), IsRefusedWith("it takes 1"));
  EXPECT_THAT(WithFunctions("square(TRUE)", functions), IsRefusedWith("must be BIGINT"));
  EXPECT_THAT(WithFunctions("sqare(1)", functions), IsRefusedWith(R"(mean "square")"));
}

TEST(UserFunctions, BadOnesAreRefused) {
  EXPECT_THAT(WithFunctions("f(1)", {{"f", "x INT", "INT", "f(x)"}}), IsRefusedWith("call itself"));
  EXPECT_THAT(WithFunctions("f(1)", {{"f", "x INT", "INT", "g(x)"}, {"g", "x INT", "INT", "f(x)"}}),
              IsRefusedWith("call itself"));
  EXPECT_THAT(WithFunctions("f()", {{"f", "", "INT", "TRUE"}}), IsRefusedWith("INT is needed"));
  EXPECT_THAT(WithFunctions("1", {{"lower", "", "INT", "1"}}), IsRefusedWith("name is taken"));
  EXPECT_THAT(WithFunctions("f()", {{"f", "", "INT", "EXPLODE_OUTER(ARRAY[1])"}}),
              IsRefusedWith("within a function's body"));
  EXPECT_THAT(WithFunctions("TRANSFORM(ARRAY[1], (y INT) -> f())", {{"f", "", "INT", "y"}}),
              IsRefusedWith("not a parameter"));
}

TEST(UserFunctions, InliningThatDoublesIsStopped) {
  constexpr int kLevels = 40;
  std::vector<std::pair<std::string, std::string>> texts(kLevels);
  std::vector<expr::UserFunction> functions = {{"f0", "x INT", "INT", "x"}};
  for (int level = 0; level < kLevels; ++level) {
    texts[level] = {fmt::format("f{}", level + 1), fmt::format("f{0}(x) + f{0}(x)", level)};
    functions.push_back({texts[level].first, "x INT", "INT", texts[level].second});
  }
  EXPECT_THAT(WithFunctions("f4($n)", functions), ElementsAre("48"));
  EXPECT_THAT(WithFunctions("f40($n)", functions), IsRefusedWith("--max-expression-terms"));
  EXPECT_THAT(WithFunctions("f8($n)", functions, {.max_expression_depth = 10}),
              IsRefusedWith("--max-expression-depth"));
}

TEST(UserFunctions, TheStepsOfPathsCountAsDepth) {
  constexpr int kLevels = 120;
  std::string steps;
  for (int step = 0; step < 250; ++step) steps += "[1]";
  std::vector<std::pair<std::string, std::string>> texts(kLevels);
  std::vector<expr::UserFunction> functions = {{"f0", "", "INT", "1"}};
  for (int level = 0; level < kLevels; ++level) {
    texts[level] = {fmt::format("f{}", level + 1), fmt::format("f{}(){}", level, steps)};
    functions.push_back({texts[level].first, "", "INT", texts[level].second});
  }
  EXPECT_THAT(WithFunctions("f120()", functions), IsRefusedWith("--max-expression-depth"));
}

TEST(DerivedColumns, NanosecondsFailOnlyTheirOwnRowOfADateColumn) {
  Spec spec(ShortForm{.columns = "s string, d date", .partition_by = "d"});
  spec.derivation.columns = {{"TIMESTAMP($s) AS d"}};
  const auto plan = Plan::Compile(spec, {});
  ASSERT_TRUE(plan.ok()) << plan.status();
  const auto result = (*plan)->Partition(JsonBatch{R"({"s": "9999-12-31 00:00"}
{"s": "2024-01-01 00:00:00.000000001"})"},
                                         {.read = {.report_bad_rows = true}});
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_THAT(result->bad_rows.Rows(), ElementsAre(1));
  EXPECT_EQ(result->paths.bytes()[0], "d=9999-12-31");
}

TEST(DerivedColumns, ATransformsCountIsNoExpression) {
  const auto plan = Plan::Compile(
      ShortForm{.columns = "s string", .partition_by = "bucket(2 + 2, LOWER($s))"}, {});
  EXPECT_THAT(std::string(plan.status().message()), HasSubstr("count or width in digits"));
}

TEST(Default, IsTheDeclaredOneOrTheColumnsOrNull) {
  const auto evaluated = [](expr::ColumnText column) {
    return Evaluated({.input_schema_json = R"({"type": "struct", "fields": [
        {"id": 1, "name": "given", "required": false, "type": "int"},
        {"id": 2, "name": "size", "required": false, "type": "int", "write-default": 7}]})",
                      .columns = {column}},
                     JsonBatch{"{\"given\": 1}\n{\"given\": null}"});
  };
  EXPECT_THAT(evaluated({"COALESCE($given, DEFAULT) AS size", "2 + 3"}), ElementsAre("1", "5"));
  EXPECT_THAT(evaluated({"COALESCE($given, DEFAULT) AS size"}), ElementsAre("1", "7"));
  EXPECT_THAT(evaluated({"COALESCE($given, DEFAULT) AS other"}), ElementsAre("1", "null"));
}

TEST(Record, BytesAreCountedFromOne) {
  const auto evaluated = [](std::string_view expression, std::string_view record) {
    return Evaluated({.input_columns = "raw binary",
                      .columns = {{expression}},
                      .defaults = {.record_column = record}},
                     JsonBatch{R"({"raw": "ffffffff0000012c"}
{"raw": "ffffffff000001"}
{})"});
  };
  EXPECT_THAT(evaluated(R"(INT($"[5, 4]"))", "raw"),
              ElementsAre("300", FailsItsRowWith("the record ends"), "null"));
  EXPECT_THAT(evaluated(R"($"[0, 4]")", "raw"), IsRefusedWith("both from 1"));
  EXPECT_THAT(evaluated(R"($"[5, 4]")", ""), IsRefusedWith("no record column"));
}

TEST(Explode, SeveralAdvanceTogether) {
  EXPECT_THAT(Evaluated("ARRAY[$n, EXPLODE_OUTER($a), EXPLODE_OUTER($b)]",
                        "n int, a list<int>, b list<int>",
                        R"({"n": 1, "a": [1, 2, 3], "b": [4]}
{"n": 2, "a": []}
{"n": 3, "b": [5, 6]})"),
              ElementsAre("[1,1,4]", "[1,2,null]", "[1,3,null]", "[2,null,null]", "[3,null,5]",
                          "[3,null,6]"));
}

TEST(Explode, TakesTheOuterDimension) {
  EXPECT_THAT(Evaluated("EXPLODE_OUTER(ARRAY[ARRAY[1, 2], ARRAY[3]])"),
              ElementsAre("[1,2]", "[3]"));
}

TEST(Explode, IsNotWithinItselfThroughADefault) {
  const auto evaluated = [](expr::ColumnText column) {
    return Evaluated({.columns = {column}}, JsonBatch{"{}"});
  };
  EXPECT_THAT(evaluated({"EXPLODE_OUTER(DEFAULT)", "ARRAY[1, 2]"}), ElementsAre("1", "2"));
  EXPECT_THAT(evaluated({"DEFAULT + 1", "EXPLODE_OUTER(ARRAY[1, 2])"}), ElementsAre("2", "3"));
  EXPECT_THAT(evaluated({"EXPLODE_OUTER(ARRAY[DEFAULT])", "EXPLODE_OUTER(ARRAY[1, 2])"}),
              IsRefusedWith("within itself"));
  EXPECT_THAT(evaluated({"EXPLODE_OUTER(TRANSFORM(ARRAY[1], (x INT) -> DEFAULT))",
                         "EXPLODE_OUTER(ARRAY[1, 2])"}),
              IsRefusedWith("within itself"));
}

TEST(Explode, InADefaultThatIsNotUsedRepeatsNoRows) {
  constexpr std::string_view kThree = "EXPLODE_OUTER(ARRAY[1, 2, 3])";
  const auto evaluated = [](const std::vector<expr::ColumnText>& columns) {
    return Evaluated({.columns = columns}, JsonBatch{"{}"});
  };
  const expr::ColumnText plain{"7", kThree};
  const expr::ColumnText exploding{"EXPLODE_OUTER(ARRAY[8, 9])", kThree};
  const expr::ColumnText defaulted{"DEFAULT", kThree};
  EXPECT_THAT(evaluated({plain}), ElementsAre("7"));
  EXPECT_THAT(evaluated({exploding}), ElementsAre("8", "9"));
  EXPECT_THAT(evaluated({exploding, defaulted}), ElementsAre("8", "9", "null"));
  EXPECT_THAT(evaluated({defaulted, plain}), ElementsAre("1", "2", "3"));
}

TEST(Explode, IsLimited) {
  EXPECT_THAT(Evaluated("EXPLODE_OUTER(TO_ARRAY_LENGTH(1, 8192))"),
              AllOf(SizeIs(8192), ::testing::Each("1")));
  EXPECT_THAT(Evaluated("EXPLODE_OUTER(TO_ARRAY_LENGTH(1, 8193))"),
              ElementsAre(FailsItsRowWith("more than 8192")));
  EXPECT_THAT(Evaluated("EXPLODE_OUTER(ARRAY[1, 2, 3])", "", "{}", {.max_rows = 2}),
              IsRefusedWith("--max-rows"));
}

TEST(ExpressionLimits, RefuseTheSpec) {
  EXPECT_THAT(Evaluated("1 + 2", "", "{}", {.max_expression_bytes = 5}), ElementsAre("3"));
  EXPECT_THAT(Evaluated("1 + 23", "", "{}", {.max_expression_bytes = 5}),
              IsRefusedWith("--max-expression-bytes"));
  EXPECT_THAT(Evaluated("1 + 2 + 3", "", "{}", {.max_expression_terms = 4}),
              IsRefusedWith("--max-expression-terms"));
  std::string sum = "1";
  for (int term = 0; term < 1000; ++term) sum += " + 1";
  EXPECT_THAT(Evaluated(sum), IsRefusedWith("--max-expression-depth"));
  EXPECT_THAT(Evaluated(std::string(100'000, '(')), IsRefusedWith("--max-expression-depth"));
}

TEST(ExpressionLimits, FailOnlyTheRowThatIsPastThem) {
  const auto evaluated = [](std::string_view expression, const Limits& limits) {
    return Evaluated(expression, "n int, s string", R"({"n": 2, "s": "ab"}
{"n": 3, "s": "abc"})",
                     limits);
  };
  EXPECT_THAT(evaluated("TO_ARRAY_LENGTH(1, $n)", {.max_array_size = 2}),
              ElementsAre("[1,1]", FailsItsRowWith("--max-array-size")));
  EXPECT_THAT(evaluated("CONCAT($s, $s)", {.max_value_bytes = 4}),
              ElementsAre(R"("abab")", FailsItsRowWith("--max-value-bytes")));
  EXPECT_THAT(
      evaluated("TRANSFORM(TO_ARRAY_LENGTH(1, $n), (x INT) -> x + 1)", {.max_lambda_steps = 2}),
      ElementsAre("[2,2]", FailsItsRowWith("--max-lambda-steps")));
}

TEST(ShortFormExpressions, LeaveADeclaredColumnOfTheirNameAlone) {
  const auto plan =
      Plan::Compile(ShortForm{"s string, derived_1 string", "UPPER($s), derived_1"}).value();
  EXPECT_EQ(plan->Partition(JsonBatch{R"({"s": "a", "derived_1": "b"})"}, {})->paths.bytes()[0],
            "derived_derived_1=A/derived_1=b");
}

TEST(ExpressionLimits, WorkRefusesTheBatch) {
  const auto evaluated = [](int length) {
    return Evaluated("TO_ARRAY_LENGTH(1, $n) = TO_ARRAY_LENGTH(1, $n)", "n int",
                     fmt::format(R"({{"n": {}}})", length), {.max_expression_work = 50'000});
  };
  EXPECT_THAT(evaluated(10), ElementsAre("true"));
  EXPECT_THAT(evaluated(100'000), IsRefusedWith("--max-expression-work"));
}

}  // namespace
}  // namespace partitiond::testing
