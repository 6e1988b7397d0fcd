#include "partitiond/kernels/calendar.h"

#include "partitiond/kernels/scalar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/calendar.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/divisor-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

constexpr std::int32_t kEpochYear = 1970;

// A day's place in years that start in March, as in DateOfDay.
struct MarchDates {
  I32s years_since_epoch;
  I32s days_of_year;
};

HWY_INLINE I32s MultiplyAdd(I32s values, std::int32_t factor, I32s addends) {
  return hn::Add(hn::Mul(values, hn::Set(kI32, factor)), addends);
}

HWY_INLINE MarchDates MarchDatesOf(I32s days) {
  constexpr Divisor<std::int32_t> kByEra(kDaysPerEra);
  constexpr Divisor<std::int32_t> kByFourYears(1461);
  // Taking out whole eras first keeps the quarter days within 31 bits.
  const I32s eras = kByEra.Floor(days);
  const I32s quarter_days = hn::Add(hn::ShiftLeft<2>(kByEra.Remainders(days, eras)),
                                    hn::Set(kI32, (4 * kDaysFromMarchOfYear0ToEpoch) + 3));
  const I32s centuries = kByEra.OfNonNegative(quarter_days);
  const I32s in_century = hn::Or(kByEra.Remainders(quarter_days, centuries), hn::Set(kI32, 3));
  const I32s years = kByFourYears.OfNonNegative(in_century);
  return {.years_since_epoch = MultiplyAdd(hn::Add(hn::ShiftLeft<2>(eras), centuries), 100,
                                           hn::Sub(years, hn::Set(kI32, kEpochYear))),
          .days_of_year = hn::ShiftRight<2>(kByFourYears.Remainders(in_century, years))};
}

void DaysToMonths(std::span<const std::int32_t> days, std::span<std::int32_t> months) {
  std::size_t row = 0;
  for (; row + kLanes32 <= days.size(); row += kLanes32) {
    const MarchDates dates = MarchDatesOf(hn::LoadU(kI32, &days[row]));
    // Equals (5 * day + 2) / 153 + 2 on every day of a year: March is 2, and February 13.
    const I32s in_year =
        hn::ShiftRight<16>(MultiplyAdd(dates.days_of_year, 2141, hn::Set(kI32, 132'377)));
    hn::StoreU(MultiplyAdd(dates.years_since_epoch, 12, in_year), kI32, &months[row]);
  }
  for (; row < days.size(); ++row) {
    const CivilDate date = DateOfDay(days[row]);
    months[row] = ((date.year - kEpochYear) * 12) + date.month - 1;
  }
}

void DaysToYears(std::span<const std::int32_t> days, std::span<std::int32_t> years) {
  constexpr std::int32_t kLastOfDecember = 305;
  std::size_t row = 0;
  for (; row + kLanes32 <= days.size(); row += kLanes32) {
    const MarchDates dates = MarchDatesOf(hn::LoadU(kI32, &days[row]));
    const auto is_next_year = hn::Gt(dates.days_of_year, hn::Set(kI32, kLastOfDecember));
    const I32s carries = hn::IfThenElseZero(is_next_year, hn::Set(kI32, 1));
    hn::StoreU(hn::Add(dates.years_since_epoch, carries), kI32, &years[row]);
  }
  for (; row < days.size(); ++row) years[row] = DateOfDay(days[row]).year - kEpochYear;
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {

HWY_EXPORT(DaysToMonths);
void DaysToMonths(std::span<const std::int32_t> days, std::span<std::int32_t> months) {
  HWY_DYNAMIC_DISPATCH(DaysToMonths)(days, months);
}

HWY_EXPORT(DaysToYears);
void DaysToYears(std::span<const std::int32_t> days, std::span<std::int32_t> years) {
  HWY_DYNAMIC_DISPATCH(DaysToYears)(days, years);
}

}  // namespace partitiond::kernels
#endif
