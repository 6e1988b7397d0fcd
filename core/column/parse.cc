#include "partitiond/column/parse.h"

#include <absl/strings/ascii.h>
#include <absl/strings/charconv.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "partitiond/column/names.h"
#include "partitiond/kernels/scalar.h"

namespace partitiond {
namespace {

constexpr Cause kNotANumber =
    "the value is not a number; write digits with no separators, and a point before any fraction";

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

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
    std::size_t digits = 0;
    for (number = 0; digits < max_digits && digits < rest_.size() && IsDigit(rest_[digits]);
         ++digits) {
      number = (number * 10) + (rest_[digits] - '0');
    }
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

bool ParseMoment(std::string_view text, Moment& moment, bool& rounded) {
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

template <class Integer>
Cause AppendInteger(std::string_view text, ColumnBuilder& builder) {
  Integer value = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
      error != std::errc() || end != text.end()) {
    Int128 wide = 0;
    if (const Cause cause = ParseScaled(text, 0, wide)) return cause;
    value = static_cast<Integer>(wide);
    if (value != wide) return kOutOfRange;
  }
  builder.Append(value);
  return nullptr;
}

template <class Float>
Cause AppendFloat(std::string_view text, ColumnBuilder& builder) {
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

Cause AppendDecimal(std::string_view text, const Type& type, ColumnBuilder& builder) {
  Int128 unscaled = 0;
  if (const Cause cause = ParseScaled(text, type.scale, unscaled)) return cause;
  if ((unscaled < 0 ? -unscaled : unscaled) >= PowerOfTen(type.precision)) return kOutOfRange;
  builder.Append(unscaled);
  return nullptr;
}

Cause AppendBoolean(std::string_view text, ColumnBuilder& builder) {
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

Cause TextParser::AppendTime(std::string_view text, ColumnBuilder& builder) {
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

Cause TextParser::AppendMoment(std::string_view text, ColumnBuilder& builder) {
  const bool is_date = type_.kind == Kind::kDate;
  Moment moment;
  if (!ParseMoment(text, moment, rounded_)) {
    return is_date ? "the value is not a real date written year first, such as 2017-11-16"
                   : "the value is not a real timestamp written year first, such as "
                     "2017-11-16T22:31:08";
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

Cause TextParser::AppendHex(std::string_view text, ColumnBuilder& builder) {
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
