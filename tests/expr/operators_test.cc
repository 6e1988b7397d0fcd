// Batches whose rows differ, which the cases in text cannot express.
#include <fmt/core.h>

#include "tests/expr/evaluate.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> OverIntegers(std::string_view expression) {
  return Evaluated(expression, "n int", R"({"n": 5}
{"n": 0}
{"n": null}
{"n": -2147483648}
{"n": 2})");
}

TEST(Operators, FailOnlyTheRowsAtFault) {
  EXPECT_THAT(OverIntegers("10 / $n"),
              ElementsAre("2", HasSubstr("divisor is zero"), "null", "0", "5"));
  EXPECT_THAT(OverIntegers("$n - 1"), ElementsAre("4", "-1", "null", HasSubstr("overflows"), "1"));
  EXPECT_THAT(OverIntegers("truncate(3, $n)"),
              ElementsAre("3", "0", "null", HasSubstr("below the range"), "0"));
}

TEST(Operators, TheLeftSideShieldsTheRight) {
  EXPECT_THAT(OverIntegers("$n <> 0 AND 10 / $n > 2"),
              ElementsAre("false", "false", "null", "false", "true"));
  EXPECT_THAT(OverIntegers("$n = 0 OR 10 / $n > 2"),
              ElementsAre("false", "true", "null", "false", "true"));
  EXPECT_THAT(OverIntegers("$n > 2 OR $n IS NULL"),
              ElementsAre("true", "false", "true", "false", "false"));
}

TEST(Conditions, EachRowTakesItsOwnBranch) {
  EXPECT_THAT(OverIntegers("CASE WHEN $n = 0 THEN -1 WHEN 10 / $n > 0 THEN 10 / $n ELSE $n END"),
              ElementsAre("2", "-1", "null", "-2147483648", "5"));
  EXPECT_THAT(OverIntegers("CASE WHEN $n > 2 THEN $n WHEN $n >= 0 THEN 7 END"),
              ElementsAre("5", "7", "null", "null", "7"));
  EXPECT_THAT(OverIntegers("IF($n > 0, CHAR($n), 'no')"),
              ElementsAre(R"("5")", R"("no")", R"("no")", R"("no")", R"("2")"));
  EXPECT_THAT(OverIntegers("CASE WHEN $n > 0 THEN ARRAY[$n, 1] WHEN $n = 0 THEN ARRAY[9] END"),
              ElementsAre("[5,1]", "[9]", "null", "null", "[2,1]"));
  EXPECT_THAT(OverIntegers("IF($n > 0, TUPLE<<INT,CHAR>>($n, 'a'), NULL)"),
              ElementsAre(R"([5,"a"])", "null", "null", "null", R"([2,"a"])"));
  EXPECT_THAT(OverIntegers("IF($n < 5, 10 / $n, 1)"),
              ElementsAre("1", HasSubstr("divisor is zero"), "1", "0", "5"));
}

TEST(Conditions, CoalesceGoesOnOnlyForNulls) {
  EXPECT_THAT(OverIntegers("COALESCE(NULL_IF($n, 2), 7)"),
              ElementsAre("5", "0", "7", "-2147483648", "7"));
  EXPECT_THAT(OverIntegers("COALESCE(NULL_IF($n, 2), 10 / $n, 7)"),
              ElementsAre("5", "0", "7", "-2147483648", "5"));
}

TEST(Conditions, ACaseMayHaveThousandsOfBranches) {
  std::string expression = "CASE";
  for (int value = 3000; value > 0; --value)
    expression += fmt::format(" WHEN $n = {0} THEN -{0}", value);
  EXPECT_THAT(OverIntegers(expression + " ELSE 1 END"), ElementsAre("-5", "1", "1", "1", "-2"));
}

TEST(Conditions, TakeABatchWithNoRows) {
  EXPECT_THAT(Evaluated("IF($n > 0 AND 1 / $n = 1, CHAR($n), 'no')", "n int", ""), ElementsAre());
}

}  // namespace
}  // namespace partitiond::testing
