// A borrowed thread changes no answer, bad row or error.

#include <fmt/core.h>

#include <functional>
#include <thread>

#include "partitiond/base/work.h"
#include "tests/core/support.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Returns the outcome, once it has proved the same with a second thread as without.
Texts SameWhenShared(const Spec& spec, const Batch& batch, const PartitionOptions& options = {},
                     const Limits& limits = {}) {
  Texts alone = Everything(Partition(spec, batch, options, limits));
  std::vector<std::jthread> helpers;
  const WorkScope scope(nullptr, nullptr,
                        [&](std::function<void()> job) { helpers.emplace_back(std::move(job)); });
  EXPECT_TRUE(Everything(Partition(spec, batch, options, limits)) == alone);
  EXPECT_FALSE(helpers.empty()) << "the batch is too small to be shared";
  return alone;
}

constexpr int kJsonRows = 9000;

std::string LinesOf(const std::function<std::string(int row)>& members) {
  std::string lines;
  for (int row = 0; row < kJsonRows; ++row) {
    lines += fmt::format("{{\"filler\":\"{:24}\",{}}}{}", row, members(row),
                         row % 100 == 0 ? "\r\n\n" : "\n");
  }
  lines.pop_back();
  return lines;
}

TEST(SharedWork, JsonRowsAndTheirFaults) {
  const ShortForm spec{"n int, text string", "bucket(7, n), text"};
  const std::string lines = LinesOf([](int row) -> std::string {
    if (row >= 4000 && row % 3 == 0) return row % 2 == 0 ? R"("n":"x")" : "broken";
    return row % 11 == 0 ? R"("n":null)" : fmt::format(R"("n":{},"text":"t{}")", row, row % 13);
  });
  SameWhenShared(spec, JsonBatch{lines},
                 {.read = {.report_bad_rows = true}, .return_converted_columns = true});
  EXPECT_THAT(SameWhenShared(spec, JsonBatch{lines}), ElementsAre(HasSubstr("row 4002")));
  EXPECT_THAT(SameWhenShared(spec, JsonBatch{lines}, {}, {.max_rows = kJsonRows - 1}),
              ElementsAre(HasSubstr("max-rows")));
  EXPECT_THAT(SameWhenShared(spec, JsonBatch{lines}, {}, {.max_rows = kJsonRows}),
              ElementsAre(HasSubstr("row 4002")));
}

TEST(SharedWork, WhatOneJsonRowShowsHoldsForTheBatch) {
  const std::string lines = LinesOf([](int row) {
    return row == 5000 ? R"("ts":"2024-01-01T00:00:00.0000001")" : R"("s":null)";
  });
  SameWhenShared(ShortForm{"ts timestamp", "day(ts)"}, JsonBatch{lines});
  EXPECT_THAT(SameWhenShared(ShortForm{"s struct<v int>", "s.v"}, JsonBatch{lines}),
              ElementsAre(HasSubstr("lacks it")));
}

TEST(SharedWork, JsonLists) {
  const std::string lines = LinesOf([](int row) {
    return row % 7 == 0 ? R"("tags":null)" : fmt::format(R"("tags":["a","{}"])", row % 5);
  });
  const ShortForm spec{"tags list<string>", "identity(ELEMENT_AT($tags, -1))"};
  EXPECT_THAT(SameWhenShared(spec, JsonBatch{lines}), ::testing::Contains(HasSubstr("=4")));
}

TEST(SharedWork, Columns) {
  std::mt19937_64 random(3);
  Arrays arrays;
  Texts texts(270'001);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    // New groups appear until the end.
    texts[row] = row % 50'000 == 7 ? "\xff" : std::to_string(random() % (1 + (row / 100)));
  }
  const ColumnBatch batch{.columns = {arrays.Strings(texts)}};
  for (const char* by : {"v", "bucket(16, v)"})
    SameWhenShared(ShortForm{"v string", by}, batch, {.read = {.report_bad_rows = true}});
}

}  // namespace
}  // namespace partitiond::testing
