#include "partitiond/kernels/scalar.h"

#include "absl/time/civil_time.h"
#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

using namespace std::string_view_literals;

std::int32_t IcebergHash(std::string_view bytes) { return Murmur3(bytes, 0); }

// Iceberg table specification, Appendix B.
TEST(Murmur3Test, GivesIcebergsPublishedHashes) {
  EXPECT_EQ(IcebergHash("\x22\0\0\0\0\0\0\0"sv), 2017239379);
  EXPECT_EQ(IcebergHash(ShortestBigEndian(1420).view()), -500754589);
  EXPECT_EQ(IcebergHash("iceberg"), 1210000089);
  EXPECT_EQ(IcebergHash("\xf7\x9c\x3e\x09\x67\x7c\x4b\xbd\xa4\x79\x3f\x34\x9c\xb7\x85\xe7"),
            1488055340);
  EXPECT_EQ(IcebergHash("\0\1\2\3"sv), -188683207);
}

// SMHasher's check hashes keys of 0 to 255 bytes, each with its own seed, and then their hashes.
TEST(Murmur3Test, GivesSmhashersVerificationValue) {
  std::string key;
  std::string hashes;
  for (int size = 0; size < 256; ++size) {
    const std::uint32_t hash = Murmur3(key, 256 - size);
    hashes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
    key += static_cast<char>(size);
  }
  EXPECT_EQ(Murmur3(hashes, 0), 0xb0f57ee3U);
}

TEST(ShortestBigEndianTest, KeepsOneSignBit) {
  EXPECT_EQ(ShortestBigEndian(0).view(), "\0"sv);
  EXPECT_EQ(ShortestBigEndian(-1).view(), "\xff");
  EXPECT_EQ(ShortestBigEndian(127).view(), "\x7f");
  EXPECT_EQ(ShortestBigEndian(128).view(), "\0\x80"sv);
  EXPECT_EQ(ShortestBigEndian(-128).view(), "\x80");
  EXPECT_EQ(ShortestBigEndian(-129).view(), "\xff\x7f");
  EXPECT_EQ(ShortestBigEndian(kMin<Int128>).view(), "\x80" + std::string(15, '\0'));
  EXPECT_EQ(ShortestBigEndian(kMax<Int128>).view(), "\x7f" + std::string(15, '\xff'));
}

TEST(FloorTest, RoundsDown) {
  EXPECT_EQ(FloorDiv(19, 10), 1);
  EXPECT_EQ(FloorDiv(-1, 10), -1);
  EXPECT_EQ(FloorDiv(-10, 10), -1);
  EXPECT_EQ(FloorDiv(-11, 10), -2);
  EXPECT_EQ(FloorMod(19, 10), 9);
  EXPECT_EQ(FloorMod(-1, 10), 9);
  EXPECT_EQ(FloorMod(-10, 10), 0);
  EXPECT_EQ(FloorMod(INT32_MIN, INT32_MAX), INT32_MAX - 1);
}

void ExpectDatesMatchAbseil(std::int64_t first, std::int64_t last, std::int64_t step) {
  for (std::int64_t day = first; day <= last; day += step) {
    const absl::CivilDay civil = absl::CivilDay(1970, 1, 1) + day;
    const CivilDate date{civil.year(), civil.month(), civil.day()};
    ASSERT_EQ(DateOfDay(day), date) << day;
    ASSERT_EQ(DayOfDate(date), day);
  }
}

TEST(CivilDateTest, MatchesAbseil) {
  ExpectDatesMatchAbseil(-kDaysPerEra / 2, kDaysPerEra / 2, 1);
  ExpectDatesMatchAbseil(-721'000, -718'000, 1);         // Around the year 0.
  ExpectDatesMatchAbseil(INT32_MIN, INT32_MAX, 65'537);  // A step that lands on both limits.
}

TEST(CodePointPrefixTest, CountsCodePointsAndNotBytes) {
  EXPECT_EQ(CodePointPrefix("iceberg", 3), "ice");
  EXPECT_EQ(CodePointPrefix("é氷🧊x", 1), "é");
  EXPECT_EQ(CodePointPrefix("é氷🧊x", 3), "é氷🧊");
  EXPECT_EQ(CodePointPrefix("é氷", 3), "é氷");
  EXPECT_EQ(CodePointPrefix("", 1), "");
}

}  // namespace
}  // namespace partitiond::kernels
