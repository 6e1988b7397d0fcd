#include "partitiond/kernels/elementwise.h"

#include <limits>

#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(ElementwiseTest);

// Each value of `ascending` is above the one before it.
template <class T>
void ExpectRelations(const std::vector<T>& ascending) {
  constexpr std::size_t kPairRows = 150;
  const std::size_t count = ascending.size();
  std::vector<T> lefts(kPairRows);
  std::vector<T> rights(kPairRows);
  for (std::size_t row = 0; row < kPairRows; ++row) {
    lefts[row] = ascending[row % count];
    rights[row] = ascending[row / count % count];
  }
  std::vector<std::uint8_t> answers(kPairRows);
  for (const bool is_order : {false, true}) {
    for (const bool negates : {false, true}) {
      const auto expect = [&](std::span<const T> as, std::span<const T> bs) {
        RelateEach(is_order, negates, as, bs, answers);
        for (std::size_t row = 0; row < kPairRows; ++row) {
          const std::size_t a = row % as.size() % count;
          const std::size_t b = row % bs.size() / count % count;
          ASSERT_EQ(answers[row], (is_order ? a < b : a == b) != negates) << row;
        }
      };
      expect(lefts, rights);
      expect(std::span(lefts).first(1), rights);
      expect(lefts, std::span(rights).first(1));
    }
  }
}

TEST_P(ElementwiseTest, RelatesLongs) {
  ExpectRelations<std::int64_t>({INT64_MIN, -1, 0, 1, std::int64_t{1} << 32, INT64_MAX});
}

TEST_P(ElementwiseTest, NanIsAboveEveryDouble) {
  ExpectRelations<double>({-HUGE_VAL, -1, 0, HUGE_VAL, std::numeric_limits<double>::quiet_NaN()});
}

TEST_P(ElementwiseTest, MultiplySmallNoticesALargeFactorAnywhere) {
  std::vector<std::int64_t> lows(70, INT32_MIN);
  const std::vector<std::int64_t> highs(lows.size(), INT32_MAX);
  std::vector<std::int64_t> products(lows.size());
  ASSERT_TRUE(MultiplySmall(lows, highs, products));
  EXPECT_THAT(products, testing::Each(-4'611'686'016'279'904'256));
  for (std::int64_t& factor : lows) {
    for (const std::int64_t large : {INT32_MIN - 1L, INT32_MAX + 1L, INT64_MIN, INT64_MAX}) {
      factor = large;
      ASSERT_FALSE(MultiplySmall(lows, highs, products));
      ASSERT_FALSE(MultiplySmall(std::span(highs).first(1), lows, products));
    }
    factor = 0;
  }
}

template <class T>
void ExpectBlends() {
  std::vector<std::uint8_t> flags(150);
  for (std::size_t row = 0; row < flags.size(); row += 3) flags[row] = 1;
  const std::vector<T> ones(flags.size(), 1);
  const std::vector<T> zeros(flags.size(), 0);
  std::vector<T> blended(flags.size(), 2);
  Blend(flags, ones.data(), zeros.data(), blended.data());
  EXPECT_EQ(blended, std::vector<T>(flags.begin(), flags.end()));
}

TEST_P(ElementwiseTest, BlendsLongs) { ExpectBlends<std::int64_t>(); }
TEST_P(ElementwiseTest, BlendsDoubles) { ExpectBlends<double>(); }

}  // namespace
}  // namespace partitiond::kernels
