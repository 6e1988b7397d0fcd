#include "partitiond/kernels/divide.h"

#include <numeric>
#include <optional>

#include "partitiond/kernels/scalar.h"
#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(DivideTest);

constexpr std::int32_t kWidths[] = {1,   2,    3,      7,           10,          16,
                                    641, 1000, 65'537, 0x4000'0000, 0x4000'0001, INT32_MAX};
constexpr std::int64_t kHour = 3'600'000'000;  // In microseconds.
constexpr std::int64_t kDivisors[] = {1,
                                      2,
                                      7,
                                      1000,
                                      86'400,
                                      kHour,
                                      24 * kHour,
                                      1000 * kHour,
                                      24'000 * kHour,
                                      1LL << 62,
                                      (1LL << 62) + 1,
                                      INT64_MAX};

template <class T>
bool Fits(Int128 value) {
  return value == static_cast<T>(value);
}

// Adds the values around the multiple next to each, which is where an inexact quotient shows.
template <class T>
std::vector<T> WithMultiples(const std::vector<T>& values, std::type_identity_t<T> divisor) {
  std::vector<T> all;
  for (const T value : values) {
    const T multiple = value / divisor * divisor;
    all.insert(all.end(), {value, multiple, multiple == kMin<T> ? multiple : multiple - 1});
  }
  return all;
}

// Expects `kernel` to say whether all results fit, and to give `rule` for those that do. `rule`
// returns nothing for the others.
template <class Out, class In, class Kernel, class Rule>
void ExpectReportsOverflow(const std::vector<In>& all, const Kernel& kernel, const Rule& rule) {
  std::vector<In> good;
  std::vector<In> bad;
  for (const In value : all) (rule(value) ? good : bad).push_back(value);
  ExpectFollowsRule<Out>(
      good, [&](auto values, auto results) { EXPECT_TRUE(kernel(values, results)); },
      [&](In value) { return *rule(value); });

  // One bad value at a time, moving through the lanes and the tail.
  constexpr std::size_t kRows = 37;
  for (std::size_t turn = 0; !bad.empty() && turn < std::max(bad.size(), kRows); ++turn) {
    std::vector<In> values(kRows);
    std::iota(values.begin(), values.end(), -20);
    const std::size_t bad_row = turn % kRows;
    values[bad_row] = bad[turn % bad.size()];
    std::vector<Out> results(kRows);
    ASSERT_FALSE(kernel(std::span<const In>(values), std::span(results)))
        << testing::PrintToString(values[bad_row]);
    for (std::size_t row = 0; row < kRows; ++row) {
      ASSERT_TRUE(row == bad_row || results[row] == *rule(values[row])) << row;
    }
  }
}

TEST_P(DivideTest, ModuloOfLow31Bits) {
  for (const std::int32_t divisor : kWidths) {
    SCOPED_TRACE(divisor);
    ExpectFollowsRule<std::uint32_t>(
        WithMultiples(Integers<std::int32_t>(), divisor),
        [&](auto values, auto hashes) {
          std::ranges::copy(values, hashes.begin());
          ModuloOfLow31Bits(hashes, divisor);
        },
        [&](std::int32_t hash) { return (hash & INT32_MAX) % divisor; });
  }
}

TEST_P(DivideTest, FloorDivide) {
  std::vector<std::int64_t> divisors(std::begin(kDivisors), std::end(kDivisors));
  for (int bits = 3; bits < 64; bits += 4) divisors.push_back(Below(1ULL << bits) | 1);
  for (const std::int64_t divisor : divisors) {
    SCOPED_TRACE(divisor);
    ExpectFollowsRule<std::int64_t>(
        WithMultiples(Integers<std::int64_t>(), divisor),
        [&](auto values, auto quotients) { FloorDivide(values, divisor, quotients); },
        [&](std::int64_t value) { return FloorDiv(value, divisor); });
  }
}

TEST_P(DivideTest, FloorDivideToInts) {
  for (const std::int64_t divisor : kDivisors) {
    SCOPED_TRACE(divisor);
    std::vector<std::int64_t> all = Integers<std::int64_t>();
    for (const Int128 limit : {Int128{INT32_MIN} * divisor, -Int128{INT32_MIN} * divisor}) {
      if (Fits<std::int64_t>(limit)) all.push_back(limit);
    }
    ExpectReportsOverflow<std::int32_t>(
        WithMultiples(all, divisor),
        [&](auto values, auto quotients) { return FloorDivideToInts(values, divisor, quotients); },
        [&](std::int64_t value) {
          const std::int64_t quotient = FloorDiv(value, divisor);
          return Fits<std::int32_t>(quotient) ? std::optional(quotient) : std::nullopt;
        });
  }
}

// One huge value sends a whole call down another path, so each magnitude gets a call of its own.
TEST_P(DivideTest, FloorDivideToIntsAtEachMagnitude) {
  std::vector<std::int64_t> divisors(std::begin(kDivisors), std::end(kDivisors));
  for (int bits = 1; bits < 56; ++bits) divisors.push_back((Below(1ULL << bits) | 1) << Below(8));
  for (const std::int64_t divisor : divisors) {
    for (int bits = 1; bits < 64 && (1ULL << bits) / divisor < INT32_MAX; ++bits) {
      std::vector<std::int64_t> values(32);
      for (std::int64_t& value : values) value = Below(1ULL << bits) ^ -Below(2);
      values = WithMultiples(values, divisor);
      std::vector<std::int32_t> quotients(values.size());
      ASSERT_TRUE(FloorDivideToInts(values, divisor, quotients));
      for (std::size_t row = 0; row < values.size(); ++row) {
        ASSERT_EQ(quotients[row], FloorDiv(values[row], divisor))
            << values[row] << " / " << divisor;
      }
    }
  }
}

template <class T>
void ExpectFloorsToMultiples(const std::vector<T>& all) {
  for (const std::int32_t width : kWidths) {
    SCOPED_TRACE(width);
    ExpectReportsOverflow<T>(
        WithMultiples(all, width),
        [&](auto values, auto multiples) { return FloorToMultiple(values, width, multiples); },
        [&](T value) {
          const T excess = FloorMod(value, width);
          return value >= kMin<T> + excess ? std::optional(value - excess) : std::nullopt;
        });
  }
}

TEST_P(DivideTest, FloorIntsToMultiple) { ExpectFloorsToMultiples(Integers<std::int32_t>()); }
TEST_P(DivideTest, FloorLongsToMultiple) { ExpectFloorsToMultiples(Integers<std::int64_t>()); }
TEST_P(DivideTest, FloorDecimalsToMultiple) { ExpectFloorsToMultiples(Integers<Int128>()); }

TEST_P(DivideTest, FloorDecimalsThatFitLongsToMultiple) {
  std::vector<std::int64_t> longs = Integers<std::int64_t>();
  // The few whose multiples may not fit go last, since vectors stop at the first of them.
  std::ranges::stable_partition(
      longs, [](std::int64_t value) { return value > INT64_MIN / 2 && value < INT64_MAX / 2; });
  ExpectFloorsToMultiples(std::vector<Int128>(longs.begin(), longs.end()));
}

}  // namespace
}  // namespace partitiond::kernels
