// Functions of arrays over batches whose rows differ, against the standard library, and limits.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <random>

#include "tests/expr/evaluate.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Item = std::optional<int>;
using Items = std::vector<Item>;

std::vector<std::string> OverArrays(std::string_view expression, std::string_view rows,
                                    const Limits& limits = {}) {
  constexpr std::string_view kSchema = R"({"type":"struct","fields":[
    {"id":1,"name":"n","required":false,"type":"int"},
    {"id":2,"name":"a","required":false,
     "type":{"type":"list","element-id":3,"element":"int","element-required":false}}]})";
  return Evaluated({.input_schema_json = kSchema, .columns = {{expression}}}, JsonBatch{rows},
                   limits);
}

std::string ItemJson(Item item) { return item ? std::to_string(*item) : "null"; }

std::string ItemsJson(const Items& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), ItemJson);
  return fmt::format("[{}]", fmt::join(texts, ","));
}

// `model` gives the JSON for an array $a that is not null, and a number $n.
void ExpectLike(std::string_view expression, const std::function<std::string(Items, int)>& model) {
  std::mt19937 random(6);
  std::string rows;
  std::vector<std::string> expected;
  for (int row = 0; row < 200; ++row) {
    Items items(random() % (row % 4 == 0 ? 70 : 6));
    for (Item& item : items)
      item = random() % 8 == 0 ? Item() : static_cast<int>(random() % 30) - 9;
    const int number = static_cast<int>(random() % 7);
    const bool is_null = random() % 10 == 0;
    rows += fmt::format("{{\"a\":{},\"n\":{}}}\n", is_null ? "null" : ItemsJson(items), number);
    expected.push_back(is_null ? "null" : model(items, number));
  }
  EXPECT_EQ(OverArrays(expression, rows), expected) << expression;
}

TEST(Arrays, SortStably) {
  const auto sorted_by = [](int (*key)(int, int)) {
    return [key](Items items, int number) {
      std::ranges::stable_sort(items, {},
                               [&](Item item) { return item ? key(*item, number) : 99; });
      return ItemsJson(items);
    };
  };
  const auto ascending = sorted_by([](int value, int) { return value; });
  ExpectLike("ARRAY_SORT($a)", ascending);
  ExpectLike("INT[](ARRAY_SORT(DECIMAL(5,1)[]($a)))", ascending);
  ExpectLike("FLATTEN(ARRAY_SORT(TRANSFORM($a, (x INT) -> ARRAY[x])))", ascending);
  ExpectLike(R"(TRANSFORM(ARRAY_SORT(TRANSFORM($a, (x INT) -> CHAR(x + 100000050))),
                          (x CHAR) -> INT(x) - 100000050))",
             ascending);
  ExpectLike(
      "ARRAY_SORT($a, (x INT, y INT) -> COALESCE(x % ($n + 1), 99) - COALESCE(y % ($n + 1), 99))",
      sorted_by([](int value, int number) { return value % (number + 1); }));
  ExpectLike("ARRAY_SORT(ARRAY_SORT($a, (x INT, y INT) -> (x * 7 + y) % 3 - 1))", ascending);
}

TEST(Arrays, DropRepeatsAndNulls) {
  const auto distinct = [](const Items& items, int) {
    Items kept;
    for (const Item item : items) {
      if (std::ranges::count(kept, item) == 0) kept.push_back(item);
    }
    return ItemsJson(kept);
  };
  ExpectLike("ARRAY_DISTINCT($a)", distinct);
  ExpectLike("INT[](ARRAY_DISTINCT(CHAR[]($a)))", distinct);
  ExpectLike("FLATTEN(ARRAY_DISTINCT(TRANSFORM($a, (x INT) -> ARRAY[x])))", distinct);
  ExpectLike("ARRAY_COMPACT(ARRAY_CAP($a, $n))", [](Items items, int number) {
    items.resize(number);
    std::erase(items, std::nullopt);
    return ItemsJson(items);
  });
}

TEST(Arrays, FindElements) {
  ExpectLike("ARRAY_CONTAINS($a, $n)", [](const Items& items, int number) {
    return std::ranges::count(items, number) > 0 ? "true" : "false";
  });
  ExpectLike("ELEMENT_AT($a, -$n)", [](const Items& items, int number) {
    return ItemJson(number > 0 && number <= std::ssize(items) ? items.end()[-number] : Item());
  });
}

TEST(Arrays, RunLambdasThatSeeTheirOwnRow) {
  const auto above = [](Items items, int number) {
    std::erase_if(items, [&](Item item) { return item <= number; });
    return ItemsJson(items);
  };
  ExpectLike("FILTER($a, (x INT) -> x > $n)", above);
  ExpectLike("REDUCE($a, ARRAY[], (r INT[], x INT) -> IF(x > $n, FLATTEN(ARRAY[r, ARRAY[x]]), r))",
             above);
  ExpectLike("REDUCE($a, $n, (r INT, x INT) -> COALESCE(x, $n) - r, (r INT) -> r * $n)",
             [](const Items& items, int number) {
               int result = number;
               for (const Item item : items) result = item.value_or(number) - result;
               return ItemJson(result * number);
             });
  ExpectLike("ZIP_WITH($a, TO_ARRAY_LENGTH($n, $n), COALESCE)", [](Items items, int number) {
    items.resize(std::max<std::size_t>(items.size(), number));
    for (int at = 0; at < number; ++at) items[at] = items[at].value_or(number);
    return ItemsJson(items);
  });
}

constexpr std::string_view kShortAndLong = R"({"a":[2,1]}
{"a":[5,4,3,2,1,0]}
{"a":[]})";

TEST(Arrays, FailOnlyTheRowWhoseElementFails) {
  EXPECT_THAT(OverArrays("REDUCE($a, 8, (r INT, x INT) -> r / x)", kShortAndLong),
              ElementsAre("4", HasSubstr("zero"), "8"));
  EXPECT_THAT(OverArrays("ARRAY_SORT($a, (x INT, y INT) -> 8 / y - 8 / x)", kShortAndLong),
              ElementsAre("[1,2]", HasSubstr("zero"), "[]"));
}

TEST(Arrays, KeepToTheLimits) {
  for (const char* expression :
       {"TRANSFORM($a, (x INT) -> 3 - x)", "ARRAY_SORT($a, (x INT, y INT) -> x - y)",
        "ZIP_WITH($a, $a, (x INT, y INT) -> 3 - y)", "ARRAY_SORT(FILTER($a, (x INT) -> TRUE))",
        "REDUCE($a, ARRAY[], (r INT[], x INT) -> ARRAY[1, 2])"}) {
    EXPECT_THAT(OverArrays(expression, kShortAndLong, {.max_lambda_steps = 5}),
                ElementsAre("[1,2]", HasSubstr("max-lambda-steps"), "[]"))
        << expression;
  }
  EXPECT_THAT(OverArrays("FLATTEN(ARRAY[$a, $a])", kShortAndLong, {.max_array_size = 6}),
              ElementsAre("[2,1,2,1]", HasSubstr("max-array-size"), "[]"));
  EXPECT_THAT(
      OverArrays("ARRAY_SORT(TO_ARRAY_LENGTH(TO_ARRAY_LENGTH(TO_ARRAY_LENGTH(1, $n), $n), $n))",
                 R"({"n":10000})", {.max_expression_work = 1'000'000}),
      ElementsAre(HasSubstr("max-expression-work")));
}

}  // namespace
}  // namespace partitiond::testing
