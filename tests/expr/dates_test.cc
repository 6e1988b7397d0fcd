#include <fmt/core.h>

#include "tests/expr/evaluate.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Dates, RowsOfOneBatchTakeTheirOwnWays) {
  EXPECT_THAT(Evaluated("TO_DATE($s, 'DD.MM.YYYY')", "s string", R"({"s": "29.02.2024"}
{"s": null}
{"s": "29.02.2023"}
{"s": "1.2.2024"}
{"s": "1é2é2024"}
{"s": ""})"),
              ElementsAre(R"("2024-02-29")", "null", HasSubstr("no such date"), R"("2024-02-01")",
                          R"("2024-02-01")", HasSubstr("does not fit")));
}

TEST(Dates, OptionalSectionsAreNotTriedAgain) {
  std::string sections;
  for (int count = 0; count < 80; ++count) sections += "[-]";
  EXPECT_THAT(Evaluated(fmt::format("TO_TIME('{:->40}', '{}HH', 'java')", "x", sections)),
              ElementsAre(HasSubstr("does not fit")));
}

TEST(Dates, AFormatIsAConstantOfLimitedLength) {
  EXPECT_THAT(Evaluated(fmt::format("TO_DATE('{:<256}', '{:<256}')", "2024", "YYYY")),
              ElementsAre(R"("2024-01-01")"));
  EXPECT_THAT(Evaluated(fmt::format("TO_DATE('2024', '{:<257}')", "YYYY")),
              ElementsAre(HasSubstr("256 bytes")));
  EXPECT_THAT(Evaluated("TO_DATE('2024', $s)", "s string", R"({"s": "YYYY"})"),
              ElementsAre(HasSubstr("must be a constant")));
}

}  // namespace
}  // namespace partitiond::testing
