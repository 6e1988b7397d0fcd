#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "partitiond/base/int128.h"

// The rules for one value. They define what the SIMD kernels must give.
namespace partitiond::kernels {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint32_t Murmur3Scramble(std::uint32_t word) {
  return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

constexpr std::uint32_t Murmur3AddWord(std::uint32_t hash, std::uint32_t word) {
  return (std::rotl(hash ^ Murmur3Scramble(word), 13) * 5) + 0xe6546b64U;
}

constexpr std::uint32_t Murmur3Finish(std::uint32_t hash, std::uint32_t byte_count) {
  hash ^= byte_count;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

inline std::uint32_t Murmur3(std::string_view bytes, std::uint32_t seed) {
  const auto word_at = [&](std::size_t at, std::size_t count) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes.data() + at, count);
    return word;
  };
  std::uint32_t hash = seed;
  std::size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) hash = Murmur3AddWord(hash, word_at(at, 4));
  if (at < bytes.size()) hash ^= Murmur3Scramble(word_at(at, bytes.size() - at));
  return Murmur3Finish(hash, bytes.size());
}

// The shortest big-endian two's complement of a value.
class ShortestBigEndian {
 public:
  explicit ShortestBigEndian(Int128 value) {
    for (;; value >>= 8) {
      bytes_[--first_] = static_cast<char>(value);
      if (value >= -128 && value <= 127) break;
    }
  }
  std::string_view view() const { return {bytes_.data() + first_, bytes_.size() - first_}; }

 private:
  std::array<char, 16> bytes_{};
  std::size_t first_ = 16;
};

// `divisor` is positive.
template <class T>
constexpr T FloorDiv(T value, std::type_identity_t<T> divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}
template <class T>
constexpr T FloorMod(T value, std::type_identity_t<T> divisor) {
  const T remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

// A day of the proleptic Gregorian calendar, which has a year 0.
struct CivilDate {
  std::int64_t year;
  int month;  // 1 to 12
  int day;    // 1 to 31
  bool operator==(const CivilDate&) const = default;
};

// Years are counted from March, so that a leap day is the last of its year, its four years, its
// century and its 400-year era.
inline constexpr std::int64_t kDaysPerEra = 146'097;
inline constexpr std::int64_t kDaysFromMarchOfYear0ToEpoch = 719'468;

constexpr CivilDate DateOfDay(std::int64_t days_since_epoch) {
  const std::int64_t quarter_days = (4 * (days_since_epoch + kDaysFromMarchOfYear0ToEpoch)) + 3;
  const std::int64_t century = FloorDiv(quarter_days, kDaysPerEra);
  const std::int64_t in_century = FloorMod(quarter_days, kDaysPerEra) | 3;
  const auto day_of_year = static_cast<int>(in_century % 1461 / 4);
  const int month = ((5 * day_of_year) + 2) / 153;
  return {.year = (100 * century) + (in_century / 1461) + (month >= 10 ? 1 : 0),
          .month = ((month + 2) % 12) + 1,
          .day = day_of_year - (((153 * month) + 2) / 5) + 1};
}

constexpr std::int64_t DayOfDate(const CivilDate& date) {
  const std::int64_t year = date.year - (date.month <= 2 ? 1 : 0);
  const std::int64_t leap_days = FloorDiv(year, 4) - FloorDiv(year, 100) + FloorDiv(year, 400);
  const int day_of_year = (((153 * ((date.month + 9) % 12)) + 2) / 5) + date.day - 1;
  return (365 * year) + leap_days + day_of_year - kDaysFromMarchOfYear0ToEpoch;
}

constexpr bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }

// The first `count` code points of UTF-8 text.
constexpr std::string_view CodePointPrefix(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!IsContinuationByte(text[at]) && count-- == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace partitiond::kernels
