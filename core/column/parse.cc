#include "partitiond/column/parse.h"

#include <absl/strings/ascii.h>
#include <absl/strings/charconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "partitiond/column/names.h"
#include "partitiond/kernels/scalar.h"

namespace partitiond {
namespace {

constexpr Cause kNotANumber =
    "the value is not a number; write digits with no separators, and a point before any fraction";

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
constexpr std::array<std::uint32_t, 10> kTens = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

// Eight bytes, each less its byte of `form`, which has '0' where a digit belongs.
std::uint64_t Against(std::string_view form, const char* text) {
  std::uint64_t wanted = 0;
  std::uint64_t given = 0;
  std::memcpy(&wanted, form.data(), sizeof wanted);
  std::memcpy(&given, text, sizeof given);
  return given ^ wanted;
}

// Has a bit in the first byte that is above 9, and none before it.
std::uint64_t NonDigits(std::uint64_t bytes) {
  return (bytes | (bytes + (0x76 * kEachByte))) & (0x80 * kEachByte);
}

// Each byte becomes the number that it and the next one spell.
std::uint64_t PairsOf(std::uint64_t digits) { return (digits * 10) + (digits >> 8); }

std::uint64_t NumberOf(std::uint64_t digits) {
  const std::uint64_t pairs = PairsOf(digits) & 0x00ff'00ff'00ff'00ff;
  const std::uint64_t fours = ((pairs * 100) + (pairs >> 16)) & 0x0000'ffff'0000'ffff;
  return ((fours * 10'000) + (fours >> 32)) & 0xffff'ffff;
}

// From 1 to 19 digits and nothing else, eight at a time.
[[gnu::always_inline]] inline bool ParseDigits(std::string_view text, std::uint64_t& number) {
  constexpr std::string_view kForm = "00000000";
  number = 0;
  bool all_digits = !text.empty() && text.size() < 20;
  if (text.size() >= 4 && text.size() < kForm.size()) {
    // Two halves that overlap, so that no branch depends on the size.
    std::uint32_t front = 0;
    std::uint32_t back = 0;
    std::memcpy(&front, text.data(), sizeof front);
    std::memcpy(&back, text.end() - sizeof back, sizeof back);
    constexpr std::uint32_t kZeros = 0x3030'3030;
    const std::uint64_t digits = (std::uint64_t{front ^ kZeros} << (64 - (8 * text.size()))) |
                                 (std::uint64_t{back ^ kZeros} << 32);
    number = NumberOf(digits);
    return NonDigits(digits) == 0;
  }
  if (text.size() < kForm.size() || !all_digits) {
    for (const char digit : text) {
      all_digits &= IsDigit(digit);
      number = (number * 10) + (digit - '0');
    }
    return all_digits;
  }
  const std::size_t rest = ((text.size() - 1) % 8) + 1;
  for (std::size_t at = 0; at + rest < text.size(); at += 8) {
    const std::uint64_t digits = Against(kForm, &text[at]);
    all_digits &= NonDigits(digits) == 0;
    number = (number * kTens[8]) + NumberOf(digits);
  }
  const std::uint64_t last =
      Against(kForm, text.end() - 8) & (~std::uint64_t{0} << (64 - (8 * rest)));
  number = (number * kTens[rest]) + NumberOf(last);
  return all_digits && NonDigits(last) == 0;
}

// Consumes text from the front.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  bool Take(char wanted) {
    if (done() || rest_.front() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }
  // Takes any sign, and says whether it is a minus.
  bool TakeMinus() { return !Take('+') && Take('-'); }
  std::string_view TakeDigits() {
    const std::string_view digits(rest_.begin(), std::ranges::find_if_not(rest_, IsDigit));
    rest_.remove_prefix(digits.size());
    return digits;
  }
  bool TakeNumber(std::size_t min_digits, std::size_t max_digits, int& number) {
    const std::string_view front = rest_.substr(0, max_digits);
    std::size_t digits = 0;
    int sum = 0;  // Text could alias `number`, which would then be stored at each step.
    for (; digits < front.size() && IsDigit(front[digits]); ++digits) {
      sum = (sum * 10) + (front[digits] - '0');
    }
    number = sum;
    rest_.remove_prefix(digits);
    return digits >= min_digits;
  }

 private:
  std::string_view rest_;
};

// Only year-first dates: 01/02/2024 means different days to different people.
bool TakeDate(Scanner& in, std::int64_t& days) {
  const bool negative = in.TakeMinus();
  int year = 0;
  kernels::CivilDate date{};
  if (!in.TakeNumber(4, 9, year)) return false;
  const char separator = in.rest().starts_with('/') ? '/' : '-';
  if (!in.Take(separator) || !in.TakeNumber(1, 2, date.month) || !in.Take(separator) ||
      !in.TakeNumber(1, 2, date.day) || date.month < 1 || date.month > 12 || date.day < 1) {
    return false;
  }
  date.year = negative ? -year : year;
  days = kernels::DayOfDate(date);
  return date.day <= 28 || kernels::DateOfDay(days) == date;
}

// Sets `rounded` if there are digits other than 0 past the nanosecond.
bool TakeClock(Scanner& in, Moment& clock, bool& rounded) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!in.TakeNumber(1, 2, hour) || !in.Take(':') || !in.TakeNumber(2, 2, minute)) return false;
  if (in.Take(':')) {
    if (!in.TakeNumber(2, 2, second)) return false;
    if (in.Take('.') || in.Take(',')) {
      const std::size_t before = in.rest().size();
      if (!in.TakeNumber(1, 9, clock.nanos)) return false;
      clock.nanos *= static_cast<int>(PowerOfTen(9 - (before - in.rest().size())));
      rounded |= in.TakeDigits().find_first_not_of('0') != std::string_view::npos;
    }
  }
  clock.seconds = (hour * 3600) + (minute * 60) + second;
  return hour < 24 && minute < 60 && second < 60;
}

[[gnu::noinline]] bool ParseMoment(std::string_view text, Moment& moment, bool& rounded) {
  Scanner in(text);
  std::int64_t days = 0;
  if (!TakeDate(in, days)) return false;
  if (!in.done() &&
      !((in.Take('T') || in.Take(' ') || in.Take('t')) && TakeClock(in, moment, rounded))) {
    return false;
  }
  moment.seconds += days * kSecondsPerDay;
  if (in.done()) return true;
  in.Take(' ');
  const std::optional<int> offset = ParseOffset(in.rest());
  moment.seconds -= offset.value_or(0);
  moment.zoned = true;
  return offset.has_value();
}

// Reads at once what programs write: 2017-11-16T22:31:08, up to nine digits of a fraction, and any
// offset. Every other text, and a leap day, is left to ParseMoment.
[[gnu::always_inline]] inline bool ParseUsualMoment(std::string_view text, Moment& moment) {
  // A month's days, and those since the March before it, as in kernels::DayOfDate.
  static constexpr std::array<std::uint8_t, 13> kDaysIn = {0,  31, 28, 31, 30, 31, 30,
                                                           31, 31, 30, 31, 30, 31};
  static constexpr std::array<std::uint16_t, 13> kDaysBefore = {0,   306, 337, 0,   31,  61, 92,
                                                                122, 153, 184, 214, 245, 275};
  constexpr std::size_t kSecondsEnd = 19;
  constexpr std::uint64_t kSeparators = 0x0000'ff00'00ff'0000;
  if (text.size() < kSecondsEnd || (text[10] != 'T' && text[10] != ' ')) return false;
  const std::uint64_t front = Against("0000-00-", text.data());
  const std::uint64_t date = Against("00-00-00", &text[2]);
  const std::uint64_t clock = Against("00:00:00", &text[11]);
  if ((NonDigits(front) | NonDigits(date) | NonDigits(clock) | ((date | clock) & kSeparators)) != 0)
    return false;
  const auto pair = [](std::uint64_t digits, int at) -> std::uint32_t {
    return (PairsOf(digits) >> (8 * at)) & 0xff;
  };
  const std::uint32_t month = pair(date, 3);
  const std::uint32_t days_gone = pair(date, 6) - 1;
  if (month > 12 || days_gone >= kDaysIn[month] || pair(clock, 0) > 23 || pair(clock, 3) > 59 ||
      pair(clock, 6) > 59)
    return false;
  // One era later, so that no year is negative.
  const std::uint32_t year = (100 * pair(front, 0)) + pair(date, 0) + 400 - (month <= 2);
  const std::int64_t days = (365 * year) + (year / 4) - (year / 100) + (year / 400) +
                            kDaysBefore[month] + days_gone - kernels::kDaysPerEra -
                            kernels::kDaysFromMarchOfYear0ToEpoch;
  moment.seconds =
      (days * kSecondsPerDay) + ((pair(clock, 0) * 3600) + (pair(clock, 3) * 60) + pair(clock, 6));

  std::size_t at = kSecondsEnd;
  if (at + 1 < text.size() && text[at] == '.') {
    // The eight bytes after the point, or as many as there are.
    const std::size_t last = std::min(++at, text.size() - 8);
    const std::uint64_t bytes = Against("00000000", &text[last]) >> (8 * (at - last));
    const std::size_t count =
        std::min<std::size_t>(std::countr_zero(NonDigits(bytes)) / 8, text.size() - at);
    if (count == 0) return false;
    moment.nanos = 10 * NumberOf(bytes & (~std::uint64_t{0} >> (64 - (8 * count))));
    at += count;
    if (at < text.size() && IsDigit(text[at])) moment.nanos += text[at++] - '0';
  }
  const std::string_view zone(text.begin() + at, text.end());
  moment.zoned = !zone.empty();
  if (zone.empty() || zone == "Z" || zone == "+00:00") return true;
  const std::optional<int> offset = ParseOffset(zone);
  moment.seconds -= offset.value_or(0);
  return offset.has_value();
}

template <class Integer>
[[gnu::noinline]] Cause AppendInteger(std::string_view text, ColumnBuilder& builder) {
  const bool negative = text.front() == '-';
  std::uint64_t magnitude = 0;
  Integer value = 0;
  if (ParseDigits({text.begin() + negative, text.end()}, magnitude) &&
      std::in_range<Integer>(magnitude)) {
    value = static_cast<Integer>(negative ? -magnitude : magnitude);
  } else {
    Int128 wide = 0;
    if (const Cause cause = ParseScaled(text, 0, wide)) return cause;
    value = static_cast<Integer>(wide);
    if (value != wide) return kOutOfRange;
  }
  builder.Append(value);
  return nullptr;
}

template <class Float>
[[gnu::noinline]] Cause AppendFloat(std::string_view text, ColumnBuilder& builder) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  // Abseil would read hexadecimal.
  if (text.find_first_of("xX") != std::string_view::npos) return kNotANumber;
  Float value = 0;
  const auto [end, error] = absl::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return kNotANumber;
  // Abseil also reports underflow as out of range, having given the nearest value, which is zero.
  if (error != std::errc() && std::abs(value) > 1) return kOutOfRange;
  builder.Append(value);
  return nullptr;
}

// Reads at once a number of up to 19 digits that has just `scale` of them after its point.
bool ParseAtScale(std::string_view text, std::size_t scale, Int128& unscaled) {
  const bool negative = text.front() == '-';
  text.remove_prefix(negative);
  if (scale >= kTens.size() || text.size() <= scale || text.size() > 20) return false;
  const std::size_t point = text.size() - scale - 1;
  std::uint64_t whole = 0;
  std::uint64_t fraction = 0;
  if (text[point] != '.' || !ParseDigits(text.substr(0, point), whole) ||
      !ParseDigits(text.substr(point + 1), fraction)) {
    return false;
  }
  unscaled = Int128{(whole * kTens[scale]) + fraction} * (negative ? -1 : 1);
  return true;
}

[[gnu::noinline]] Cause AppendDecimal(std::string_view text, const Type& type,
                                      ColumnBuilder& builder) {
  Int128 unscaled = 0;
  if (!ParseAtScale(text, type.scale, unscaled)) {
    if (const Cause cause = ParseScaled(text, type.scale, unscaled)) return cause;
  }
  if ((unscaled < 0 ? -unscaled : unscaled) >= PowerOfTen(type.precision)) return kOutOfRange;
  builder.Append(unscaled);
  return nullptr;
}

[[gnu::noinline]] Cause AppendBoolean(std::string_view text, ColumnBuilder& builder) {
  const bool value = SameButForCase(text, "true");
  if (!value && !SameButForCase(text, "false")) return "the value is not true or false";
  builder.Append(static_cast<std::uint8_t>(value));
  return nullptr;
}

bool DecodeHex(std::string_view digits, std::string& bytes) {
  const auto value_of = [](char digit) { return (digit & 15) + (digit > '9' ? 9 : 0); };
  if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, absl::ascii_isxdigit)) return false;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>((value_of(digits[at]) << 4) | value_of(digits[at + 1]));
  }
  return true;
}

bool DecodeUuid(std::string_view text, std::string& bytes) {
  if (text.size() == 32) return DecodeHex(text, bytes);
  if (text.size() != 36) return false;
  for (const std::size_t digits : {8, 4, 4, 4}) {
    if (!DecodeHex(text.substr(0, digits), bytes) || text[digits] != '-') return false;
    text.remove_prefix(digits + 1);
  }
  return DecodeHex(text, bytes);
}

}  // namespace

Cause ParseScaled(std::string_view text, int scale, Int128& unscaled) {
  Scanner in(text);
  const bool negative = in.TakeMinus();
  const std::string_view whole = in.TakeDigits();
  const std::string_view fraction = in.Take('.') ? in.TakeDigits() : std::string_view();
  int exponent = 0;
  if (in.Take('e') || in.Take('E')) {
    const bool below_one = in.TakeMinus();
    if (!in.TakeNumber(1, 9, exponent)) return kNotANumber;
    if (below_one) exponent = -exponent;
  }
  if (!in.done() || (whole.empty() && fraction.empty())) return kNotANumber;

  // How many digits still stand before the point once it has moved by the scale and the exponent.
  std::int64_t places = std::ssize(whole) + exponent + scale;
  const Int128 full = PowerOfTen(kMaxDecimalPrecision - 1);
  unscaled = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (places-- > 0) {
        if (unscaled >= full) return kOutOfRange;
        unscaled = (unscaled * 10) + (digit - '0');
      } else if (digit != '0') {
        return kLostFraction;
      }
    }
  }
  for (; places > 0 && unscaled != 0; --places) {
    if (unscaled >= full) return kOutOfRange;
    unscaled *= 10;
  }
  if (negative) unscaled = -unscaled;
  return nullptr;
}

std::optional<int> ParseOffset(std::string_view text) {
  if (text == "Z" || text == "z" || SameButForCase(text, "UTC")) return 0;
  Scanner in(text);
  const bool west = in.Take('-');
  int hours = 0;
  if ((!west && !in.Take('+')) || !in.TakeNumber(2, 2, hours) || hours > 23) return std::nullopt;
  int seconds = hours * 3600;
  for (const int unit : {60, 1}) {
    if (in.done()) break;
    in.Take(':');
    int count = 0;
    if (!in.TakeNumber(2, 2, count) || count > 59) return std::nullopt;
    seconds += count * unit;
  }
  if (!in.done()) return std::nullopt;
  return west ? -seconds : seconds;
}

// What it calls stays out of line, so that choosing costs no more than a jump.
Cause TextParser::Append(std::string_view text, ColumnBuilder& builder) {
  if (type_.kind != Kind::kString) text = Trimmed(text);
  if (text.empty() && !type_.holds_bytes())
    return "the value is empty text; write null for no value";
  switch (type_.kind) {
    case Kind::kNull:
      return "the column's type is unknown, so it holds only null";
    case Kind::kBoolean:
      return AppendBoolean(text, builder);
    case Kind::kInt:
      return AppendInteger<std::int32_t>(text, builder);
    case Kind::kLong:
      return AppendInteger<std::int64_t>(text, builder);
    case Kind::kFloat:
      return AppendFloat<float>(text, builder);
    case Kind::kDouble:
      return AppendFloat<double>(text, builder);
    case Kind::kDecimal:
      return AppendDecimal(text, type_, builder);
    case Kind::kTime:
      return AppendTime(text, builder);
    case Kind::kDate:
    case Kind::kTimestamp:
      return AppendMoment(text, builder);
    case Kind::kUuid:
    case Kind::kFixed:
    case Kind::kBinary:
      return AppendHex(text, builder);
    case Kind::kString:
      break;
  }
  builder.Append(text);
  return nullptr;
}

[[gnu::noinline]] Cause TextParser::AppendTime(std::string_view text, ColumnBuilder& builder) {
  Scanner in(text);
  Moment clock;
  if (!TakeClock(in, clock, rounded_) || !in.done()) {
    return "the value is not a time of day such as 22:31:08.25, with no zone";
  }
  std::int64_t ticks = 0;
  moments_.Convert(clock, ticks);
  builder.Append(ticks);
  return nullptr;
}

[[gnu::noinline]] Cause TextParser::AppendMoment(std::string_view text, ColumnBuilder& builder) {
  const bool is_date = type_.kind == Kind::kDate;
  Moment moment;
  if (ParseUsualMoment(text, moment)) {
    // With a year of four digits, whole microseconds need no conversion and cannot overflow.
    if (!is_date && type_.unit == TimeUnit::kMicros && type_.zoned == moment.zoned &&
        moment.nanos % 1000 == 0) {
      builder.Append((moment.seconds * TicksPerSecond(TimeUnit::kMicros)) + (moment.nanos / 1000));
      return nullptr;
    }
  } else {
    Moment unusual;
    if (!ParseMoment(text, unusual, rounded_)) {
      return is_date ? "the value is not a real date written year first, such as 2017-11-16"
                     : "the value is not a real timestamp written year first, such as "
                       "2017-11-16T22:31:08";
    }
    moment = unusual;
  }
  std::int64_t value = 0;
  if (const Cause cause = moments_.Convert(moment, value)) return cause;
  if (is_date) {
    builder.Append(static_cast<std::int32_t>(value));
  } else {
    builder.Append(value);
  }
  return nullptr;
}

[[gnu::noinline]] Cause TextParser::AppendHex(std::string_view text, ColumnBuilder& builder) {
  bytes_.clear();
  if (type_.kind == Kind::kUuid) {
    if (!DecodeUuid(text, bytes_)) return "the value is not a UUID of 8-4-4-4-12 hex digits";
  } else {
    if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
    if (!DecodeHex(text, bytes_)) return "the value is not bytes written as pairs of hex digits";
    if (type_.kind == Kind::kFixed && std::ssize(bytes_) != type_.length) return kWrongLength;
  }
  builder.Append<std::string_view>(bytes_);
  return nullptr;
}

}  // namespace partitiond
