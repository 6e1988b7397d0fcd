#include "partitiond/kernels/calendar.h"

#include "partitiond/kernels/scalar.h"
#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(CalendarTest);

// Adds every day of one era, after which the calendar repeats.
std::vector<std::int32_t> WithWholeEra(std::vector<std::int32_t> days) {
  for (std::int32_t day = -kDaysPerEra / 2; day <= kDaysPerEra / 2; ++day) days.push_back(day);
  return days;
}

// The output may be the input.
template <class Rule>
void ExpectFollowsRuleInPlace(const std::vector<std::int32_t>& all, decltype(&DaysToYears) kernel,
                              const Rule& rule) {
  ExpectFollowsRule<std::int32_t>(
      all,
      [&](auto days, auto periods) {
        std::vector<std::int32_t> in_place(days.begin(), days.end());
        kernel(in_place, in_place);
        kernel(days, periods);
        EXPECT_TRUE(std::ranges::equal(in_place, periods));
      },
      [&](std::int32_t day) { return rule(DateOfDay(day)); });
}

TEST_P(CalendarTest, Months) {
  ExpectFollowsRuleInPlace(
      WithWholeEra(Integers<std::int32_t>()), DaysToMonths,
      [](CivilDate date) { return ((date.year - 1970) * 12) + date.month - 1; });
}

TEST_P(CalendarTest, Years) {
  ExpectFollowsRuleInPlace(WithWholeEra(Integers<std::int32_t>()), DaysToYears,
                           [](CivilDate date) { return date.year - 1970; });
}

}  // namespace
}  // namespace partitiond::kernels
