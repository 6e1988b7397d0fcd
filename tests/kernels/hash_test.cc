#include "partitiond/kernels/hash.h"

#include "partitiond/kernels/scalar.h"
#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(HashTest);

constexpr std::uint32_t kSeeds[] = {0, 42, UINT32_MAX};

template <class In, class Kernel, class Encode>
void ExpectHashesOfEncoding(const std::vector<In>& all, Kernel kernel, const Encode& encode) {
  for (const std::uint32_t seed : kSeeds) {
    ExpectFollowsRule<std::uint32_t>(
        all, [&](auto values, auto hashes) { kernel(values, seed, hashes); },
        [&](In value) { return Murmur3(encode(value), seed); });
  }
}

std::string LittleEndian(std::int64_t value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

TEST_P(HashTest, Longs) {
  ExpectHashesOfEncoding(Integers<std::int64_t>(), HashLongs, LittleEndian);
}

TEST_P(HashTest, Ints) {
  ExpectHashesOfEncoding(Integers<std::int32_t>(), HashIntsAsLongs, LittleEndian);
}

TEST_P(HashTest, AWordAtATime) {
  ExpectHashesOfEncoding(
      Integers<std::int64_t>(),
      [](std::span<const std::int64_t> values, std::uint32_t seed,
         std::span<std::uint32_t> hashes) {
        const std::span words(reinterpret_cast<const std::uint64_t*>(values.data()), values.size());
        std::ranges::fill(hashes, seed);
        MixWords(words, hashes);
        MixWords(words, hashes);
        FinishHashes(std::vector<std::uint32_t>(values.size(), 16), hashes);
      },
      [](std::int64_t value) { return LittleEndian(value) + LittleEndian(value); });
}

TEST_P(HashTest, Decimals) {
  ExpectHashesOfEncoding(Integers<Int128>(), HashDecimals,
                         [](Int128 value) { return std::string(ShortestBigEndian(value).view()); });
}

void ExpectHashes(const Strings& strings) {
  for (const std::uint32_t seed : kSeeds) {
    ExpectStringsFollowRule(
        strings, [&](const ByteRanges& values, auto hashes) { HashBytes(values, seed, hashes); },
        [&](const ByteRanges& values, std::size_t row) { return Murmur3(values[row], seed); });
    const auto padded = [](std::string_view value) {
      return std::string(value.size() < 8 ? "" : value) +
             std::string(value.size() < 8 ? 0 : -value.size() % 8, '\0');
    };
    ExpectStringsFollowRule(
        strings,
        [&](const ByteRanges& values, auto hashes) {
          std::vector<std::uint32_t> sizes(values.size());
          for (std::size_t row = 0; row < sizes.size(); ++row)
            sizes[row] = padded(values[row]).size();
          std::ranges::fill(hashes, seed);
          MixLongValues(values, hashes);
          FinishHashes(sizes, hashes);
        },
        [&](const ByteRanges& values, std::size_t row) {
          return Murmur3(padded(values[row]), seed);
        });
  }
}

TEST_P(HashTest, StringsOfOneLength) {
  for (std::size_t size = 0; size <= 36; ++size) {
    Strings strings;
    for (int row = 0; row < 33; ++row) strings.Append(Bytes(size));
    ExpectHashes(strings);
  }
}

TEST_P(HashTest, UuidsWithOneOutOfStep) {
  for (const std::size_t odd : {5, 31, 46}) {
    Strings strings;
    for (int row = 0; row < 70; ++row) strings.Append(Bytes(16));
    ++strings.begins[odd];
    ExpectHashes(strings);
    strings.begins[odd] = 1;
    strings.ends[odd] = 17;
    ExpectHashes(strings);
  }
}

TEST_P(HashTest, StringsOfMixedLengths) {
  for (const std::size_t longest : {3, 16, 40, 300}) {
    Strings strings;
    for (int row = 0; row < 500; ++row) strings.Append(Bytes(Below(longest + 1)));
    ExpectHashes(strings);
  }
}

TEST_P(HashTest, LongStringsAmongShortOnes) {
  Strings strings;
  for (int row = 0; row < 500; ++row) strings.Append(Bytes(Below(Below(12) == 0 ? 2000 : 20)));
  ExpectHashes(strings);
}

TEST_P(HashTest, ScatteredRanges) {
  for (const std::size_t size : {0, 1, 15, 16, 17, 33, 1000}) {
    ExpectHashes(Scattered(Bytes(size), 100));
  }
}

TEST_P(HashTest, EmptyStringsWithoutABuffer) {
  const std::vector<std::uint32_t> zeros(40);
  std::vector<std::uint32_t> hashes(40);
  HashBytes({.begins = zeros, .ends = zeros}, 42, hashes);
  EXPECT_THAT(hashes, testing::Each(Murmur3("", 42)));
}

}  // namespace
}  // namespace partitiond::kernels
