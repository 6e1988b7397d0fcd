#include "partitiond/kernels/scan.h"

#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(ScanTest);

template <class T>
void ExpectExtents(const std::vector<T>& all) {
  ForEachLength(all, [](std::span<const T> values, Edge edge) {
    if (values.empty()) return;
    const Extent<T> extent = ExtentOf(Fenced<T>(values, edge).span());
    ASSERT_EQ(extent.min, std::ranges::min(values));
    ASSERT_EQ(extent.max, std::ranges::max(values));
  });
  for (std::size_t row = 0; row < 70; ++row) {
    std::vector<T> values(70);
    values[row] = kMin<T>;
    values[(row + 1) % 70] = kMax<T>;
    ASSERT_THAT(ExtentOf(values), testing::FieldsAre(kMin<T>, kMax<T>));
  }
}

TEST_P(ScanTest, ExtentOfInts) { ExpectExtents(Integers<std::int32_t>()); }
TEST_P(ScanTest, ExtentOfLongs) { ExpectExtents(Integers<std::int64_t>()); }

TEST_P(ScanTest, LongestRangeIsFoundAnywhere) {
  ForEachLength(std::vector<std::uint32_t>(100, 5),
                [](std::span<const std::uint32_t> begins, Edge edge) {
                  const Fenced<std::uint32_t> ends(begins, edge);
                  ASSERT_EQ(LongestRange(begins, ends.span()), 0);
                  for (std::uint32_t& end : ends.span()) {
                    end = INT32_MAX;
                    ASSERT_EQ(LongestRange(begins, ends.span()), INT32_MAX - 5);
                    end = 6;
                  }
                });
}

TEST_P(ScanTest, IsAscendingFindsAFallAnywhere) {
  // With repeats, and across the sign bit.
  std::vector<std::uint32_t> all(100);
  for (std::size_t row = 0; row < all.size(); ++row) all[row] = INT32_MAX - 5U + (row / 2);
  ForEachLength(all, [](std::span<const std::uint32_t> ascending, Edge edge) {
    const Fenced<std::uint32_t> values(ascending, edge);
    ASSERT_TRUE(IsAscending(values.span()));
    for (std::size_t row = 1; row < ascending.size(); ++row) {
      values.span()[row] = ascending[row - 1] - 1;
      ASSERT_FALSE(IsAscending(values.span())) << row;
      values.span()[row] = ascending[row];
    }
  });
}

TEST_P(ScanTest, AllWithinExcludesItsBounds) {
  for (const Int128 bound : {Int128{1}, Int128{1000}, Int128{1} << 64, kMax<Int128>}) {
    std::vector<Int128> candidates = Integers<Int128>();
    candidates.insert(candidates.end(), {-bound, 1 - bound, bound - 1, bound});
    EXPECT_TRUE(AllWithin({}, bound));
    for (const Int128 candidate : candidates) {
      std::vector<Int128> values(19);
      values[Below(values.size())] = candidate;
      ASSERT_EQ(AllWithin(values, bound), -bound < candidate && candidate < bound);
    }
  }
}

// The bits around `flags` are all `padding`.
void ExpectUnpacks(std::span<const std::uint8_t> flags, std::size_t first_bit, bool padding,
                   Edge edge) {
  std::vector<std::uint8_t> bitmap((first_bit + flags.size() + 7) / 8, padding ? 0xff : 0);
  for (std::size_t row = 0; row < flags.size(); ++row) {
    if (flags[row] != padding) bitmap[(first_bit + row) / 8] ^= 1 << ((first_bit + row) % 8);
  }
  const Fenced<std::uint8_t> output(std::vector<std::uint8_t>(flags.size(), 7), edge);
  EXPECT_EQ(UnpackBits(Fenced<std::uint8_t>(bitmap, edge).span(), first_bit, output.span()),
            std::ranges::count(flags, 0) == 0);
  EXPECT_TRUE(std::ranges::equal(output.span(), flags)) << first_bit << "+" << flags.size();
}

TEST_P(ScanTest, UnpackBits) {
  std::vector<std::uint8_t> mixed(3001);
  for (std::uint8_t& flag : mixed) flag = Below(2);
  for (const std::size_t first_bit : {0, 1, 7, 8, 13}) {
    ForEachLength(mixed,
                  [&](auto flags, Edge edge) { ExpectUnpacks(flags, first_bit, true, edge); });
    ForEachLength(std::vector<std::uint8_t>(150, 1),
                  [&](auto flags, Edge edge) { ExpectUnpacks(flags, first_bit, false, edge); });
    for (std::size_t row = 0; row < 150; ++row) {
      std::vector<std::uint8_t> flags(150, 1);
      flags[row] = 0;
      ExpectUnpacks(flags, first_bit, true, Edge::kEnd);
    }
  }
}

TEST_P(ScanTest, AppendDigitsWraps) {
  const auto key_of = [](std::uint32_t digit) { return digit * 0x9e3779b9U; };
  for (const std::int32_t zero : {INT32_MIN, -1, 19'000}) {
    for (const std::uint32_t radix : {1U, 30U, UINT32_MAX}) {
      ExpectFollowsRule<std::uint32_t>(
          Integers<std::int32_t>(),
          [&](auto digits, auto keys) {
            std::ranges::transform(digits, keys.begin(), key_of);
            AppendDigits(digits, zero, radix, keys);
          },
          [&](std::int32_t digit) { return (Int128{key_of(digit)} * radix) + digit - zero; });
    }
  }
}

}  // namespace
}  // namespace partitiond::kernels
