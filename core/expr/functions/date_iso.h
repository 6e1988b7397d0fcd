#pragma once

#include <cstdint>
#include <string_view>

#include "partitiond/expr/functions/date_layout.h"

// The text that DATE, TIME and TIMESTAMP read. It is inline so that it joins their loops.
namespace partitiond::expr::dates {

inline std::int64_t TwoDigitsAt(std::string_view text, std::size_t at) {
  return static_cast<std::int64_t>(NumberAt(text.data() + at, 2));
}

// Whatever follows the date is ignored.
[[gnu::always_inline]] inline Cause ReadIsoDate(std::string_view text, Instant& instant) {
  constexpr WordShape kHead("00001001");
  constexpr WordShape kTail("00100100");
  const auto separates = [](char c) { return c == '-' || c == '/'; };
  if (text.size() < 10 || (kHead.Misfits(text.data()) | kTail.Misfits(text.data() + 2)) != 0 ||
      !separates(text[4]) || !separates(text[7]))
    return "the text does not start with a date written as YYYY-MM-DD; TO_DATE and TO_TIMESTAMP "
           "read other formats";
  std::int64_t days = 0;
  if (!ToDays(static_cast<std::int64_t>(NumberAt(text.data(), 4)), TwoDigitsAt(text, 5),
              TwoDigitsAt(text, 8), days))
    return kNoSuchDate;
  instant.seconds = days * kSecondsPerDay;
  return nullptr;
}

inline constexpr Cause kNotIsoTime =
    "the time is not written as HH:MI[:SS[.fraction]], with an optional Z, +HH or +HH:MM; TO_TIME "
    "and TO_TIMESTAMP read other formats";

// Of all the text that follows a time.
inline Cause ReadIsoOffset(std::string_view text, std::int64_t& offset) {
  const bool west = Take(text, "-");
  std::int64_t hours = 0;
  std::int64_t minutes = 0;
  if ((!west && !Take(text, "+")) || !TakeNumber(text, 2, 2, hours) ||
      (Take(text, ":") && !TakeNumber(text, 2, 2, minutes)) || !text.empty())
    return kNotIsoTime;
  if (!ToSeconds(hours, minutes, 0, offset)) return kNoSuchOffset;
  if (west) offset = -offset;
  return nullptr;
}

// Adds the time to `instant`, which is a midnight.
[[gnu::always_inline]] inline Cause ReadIsoTime(std::string_view text, Instant& instant) {
  constexpr WordShape kWithSeconds("00:00:00");
  const bool has_seconds = text.size() >= 8 && kWithSeconds.Misfits(text.data()) == 0;
  if (!has_seconds && (text.size() < 5 || CountDigits(text, 2) != 2 || text[2] != ':' ||
                       CountDigits(text.substr(3), 2) != 2))
    return kNotIsoTime;
  std::int64_t seconds = 0;
  if (!ToSeconds(TwoDigitsAt(text, 0), TwoDigitsAt(text, 3), has_seconds ? TwoDigitsAt(text, 6) : 0,
                 seconds))
    return kNoSuchTime;
  instant.seconds += seconds;
  text.remove_prefix(has_seconds ? 8 : 5);
  if (has_seconds && Take(text, ".")) {
    const std::size_t digits = CountDigits(text, 9);
    if (digits == 0) return kNotIsoTime;
    instant.nanos = FractionAt(text.data(), digits);
    text.remove_prefix(digits);
  }
  if (text.empty() || text == "Z") return nullptr;
  std::int64_t offset = 0;
  const Cause cause = ReadIsoOffset(text, offset);
  instant.seconds -= offset;
  return cause;
}

[[gnu::always_inline]] inline Cause ReadIsoTimestamp(std::string_view text, Instant& instant) {
  if (const Cause cause = ReadIsoDate(text, instant)) return cause;
  if (text.size() == 10 || (text[10] != 'T' && text[10] != ' '))
    return "the date is not followed by T or a space, and a time; TIMESTAMP(DATE(x)) gives "
           "midnight";
  text.remove_prefix(11);
  return ReadIsoTime(text, instant);
}

}  // namespace partitiond::expr::dates
