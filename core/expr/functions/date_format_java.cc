// Formats such as "dd/MMM/uuuu[ HH:mm]", read as Java's DateTimeFormatter reads them.
#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "partitiond/base/error.h"
#include "partitiond/expr/functions/date_format.h"
#include "partitiond/expr/functions/date_zones.h"

namespace partitiond::expr::dates {
namespace java {
namespace {

using enum Field;

constexpr std::size_t kMostDigits = 19;
constexpr std::int64_t kMostOffset = std::int64_t{18} * 3600;

enum class Form : std::uint8_t {
  kLiteral,
  kUnsigned,
  kTwoDigitYear,
  kFraction,
  kSigned,      // may have a minus
  kPaddedYear,  // may have a minus, and has a sign if it is wider than its pattern
  kName,
  kOffsetDigits,
  kGmtOffset,
  kZone,
  kOptional,
};

struct Step {
  Form form = Form::kLiteral;
  Field field = kUnused;
  // A number's digits, or how many of hours, minutes and seconds an offset has.
  std::size_t least = 0;
  std::size_t most = 0;
  std::string text = {};  // a literal, or how an offset of zero is written
  bool colons = false;
  Names names = {};
  std::size_t reserved = 0;  // digits that a number leaves for the fixed ones straight after it
  std::size_t inner = 0;     // how many of the next steps are in an optional section

  bool is_number() const { return form >= Form::kUnsigned && form <= Form::kPaddedYear; }
  bool is_fixed_number() const { return is_number() && form < Form::kSigned && least == most; }
};

std::optional<Step> OffsetStep(std::size_t count, std::string zero) {
  if (count > 5) return std::nullopt;
  return Step{Form::kOffsetDigits, kOffset,         count == 1 ? 1U : 2U,
              count > 3 ? 3U : 2U, std::move(zero), count == 3 || count == 5};
}

std::optional<Step> NameStep(Field field, std::span<const std::string_view> words,
                             std::size_t count) {
  if (count > 5) return std::nullopt;
  Step step{.form = Form::kName, .field = field, .names = {words}};
  if (count != 4) step.names.letters = count == 5 ? 1 : 3;
  return step;
}

std::optional<Step> NumberStep(Form form, Field field, std::size_t least, std::size_t most) {
  if (least > most) return std::nullopt;
  return Step{form, field, least, most};
}

std::optional<Step> SmallNumberStep(Field field, std::size_t count, std::size_t most = 2) {
  return count == 1 ? NumberStep(Form::kSigned, field, 1, kMostDigits)
                    : NumberStep(Form::kUnsigned, field, count, most);
}

std::optional<Step> YearStep(Field field, std::size_t count) {
  if (count == 2) return NumberStep(Form::kTwoDigitYear, field, 2, 2);
  return NumberStep(count < 4 ? Form::kSigned : Form::kPaddedYear, field, count, kMostDigits);
}

std::optional<Step> StepOf(char letter, std::size_t count) {
  switch (letter) {
    case 'u':
      return YearStep(kYear, count);
    case 'y':
      return YearStep(kYearOfEra, count);
    case 'M':
      return count < 3 ? SmallNumberStep(kMonth, count) : NameStep(kMonth, kMonths, count);
    case 'd':
      return SmallNumberStep(kDay, count);
    case 'D':
      return SmallNumberStep(kDayOfYear, count, 3);
    case 'E':
      return NameStep(kWeekday, kWeekdays, count);
    case 'a':
      return count == 1 ? NameStep(kHalfOfDay, kHalvesOfDay, count) : std::nullopt;
    case 'H':
      return SmallNumberStep(kHour, count);
    case 'h':
      return SmallNumberStep(kClockHourOfHalf, count);
    case 'k':
      return SmallNumberStep(kClockHour, count);
    case 'K':
      return SmallNumberStep(kHourOfHalf, count);
    case 'm':
      return SmallNumberStep(kMinute, count);
    case 's':
      return SmallNumberStep(kSecond, count);
    case 'S':
      return NumberStep(Form::kFraction, kNanos, count, std::min<std::size_t>(count, 9));
    case 'n':
      return NumberStep(Form::kUnsigned, kNanos, count, kMostDigits);
    case 'X':
      return OffsetStep(count, "Z");
    case 'x':
      return OffsetStep(count, count == 1 ? "+00" : (count % 2 == 0 ? "+0000" : "+00:00"));
    case 'Z':
      if (count == 4) return Step{Form::kGmtOffset, kOffset};
      return count < 4 ? OffsetStep(2, "+0000") : OffsetStep(count, "Z");
    case 'V':
      return count == 2 ? std::optional(Step{Form::kZone}) : std::nullopt;
    default:
      return std::nullopt;
  }
}

// What follows an opening quote. Two quotes stand for one, inside quotes or on their own.
absl::StatusOr<Step> TakeQuoted(std::string_view& format) {
  Step step;
  while (format.starts_with("''") || !Take(format, "'")) {
    if (format.empty()) return absl::InvalidArgumentError("has a ' that is not closed");
    step.text += format.front();
    format.remove_prefix(format.front() == '\'' ? 2 : 1);
  }
  if (step.text.empty()) step.text += '\'';
  return step;
}

absl::StatusOr<Step> TakeStep(std::string_view& format) {
  if (Take(format, "'")) return TakeQuoted(format);
  if (Take(format, "[")) return Step{Form::kOptional};
  const char first = format.front();
  const bool is_letter = absl::ascii_isalpha(first);
  const std::string_view run =
      format.substr(0, is_letter ? format.find_first_not_of(first) : std::size_t{1});
  format.remove_prefix(run.size());
  if (!is_letter && first != '#' && first != '{' && first != '}')
    return Step{.text = std::string(run)};
  if (std::optional<Step> step = StepOf(first, run.size())) return *std::move(step);
  return absl::InvalidArgumentError(
      fmt::format("has {}, which is not a supported pattern; put text between single quotes", run));
}

absl::StatusOr<std::vector<Step>> StepsOf(std::string_view format) {
  constexpr std::size_t kNone = SIZE_MAX;
  std::vector<Step> steps;
  std::vector<std::size_t> open_sections;
  std::size_t leading_number = kNone;
  while (!format.empty()) {
    if (Take(format, "]")) {
      if (open_sections.empty()) return absl::InvalidArgumentError("has a ] with no [ before it");
      open_sections.pop_back();
      leading_number = kNone;
      continue;
    }
    PARTITIOND_ASSIGN_OR_RETURN(Step step, TakeStep(format));
    for (const std::size_t section : open_sections) ++steps[section].inner;
    if (step.form == Form::kOptional) open_sections.push_back(steps.size());
    if (leading_number != kNone && step.is_fixed_number()) {
      steps[leading_number].reserved += step.most;
    } else {
      if (leading_number != kNone && step.is_number()) steps[leading_number].reserved = 0;
      leading_number = step.is_number() ? steps.size() : kNone;
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

bool TakeNumberOf(const Step& step, std::string_view& text, std::int64_t& value) {
  const bool plus = step.form == Form::kPaddedYear && Take(text, "+");
  const bool minus = !plus && step.form >= Form::kSigned && Take(text, "-");
  const std::size_t available = CountDigits(text, step.most + step.reserved);
  if (available < step.least) return false;
  const std::size_t digits = std::max(available, step.least + step.reserved) - step.reserved;
  if (step.form == Form::kPaddedYear && !minus && plus != (digits > step.least)) return false;
  value = step.form == Form::kFraction ? FractionAt(text.data(), digits)
                                       : static_cast<std::int64_t>(NumberAt(text.data(), digits));
  text.remove_prefix(digits);
  if (value < 0 || (minus && value == 0)) return false;
  if (minus) value = -value;
  if (step.form == Form::kTwoDigitYear) value += 2000;
  return true;
}

// A sign, then from `least` to `most` of hours, minutes and seconds, none above `largest`.
bool TakeOffset(std::string_view& text, std::size_t least, std::size_t most, bool colons,
                std::int64_t& offset, std::int64_t largest = 59) {
  std::string_view rest = text;
  const bool west = Take(rest, "-");
  if (!west && !Take(rest, "+")) return false;
  std::int64_t seconds = 0;
  std::size_t parts = 0;
  for (std::int64_t unit = 3600; parts < most; ++parts, unit /= 60) {
    std::string_view after = rest;
    std::int64_t count = 0;
    if ((parts > 0 && colons && !Take(after, ":")) || !TakeNumber(after, 2, 2, count) ||
        count > largest)
      break;
    seconds += count * unit;
    rest = after;
  }
  if (parts < least) return false;
  offset = west ? -seconds : seconds;
  text = rest;
  return true;
}

struct Zone {
  const absl::TimeZone* region = nullptr;
  std::optional<std::int64_t> offset;
};

bool TakeZone(std::string_view& text, Zone& zone) {
  zone = {.offset = 0};
  if (Take(text, "GMT0")) return true;
  const bool has_prefix = Take(text, "UTC") || Take(text, "UT") || Take(text, "GMT");
  if (std::int64_t offset = 0; TakeOffset(text, 2, 3, /*colons=*/true, offset)) {
    zone.offset = offset;
    return std::abs(offset) <= kMostOffset;
  }
  if (has_prefix) return true;
  if (const absl::TimeZone* region = TakeZoneName(text)) {
    zone = {.region = region, .offset = std::nullopt};
    return true;
  }
  return Take(text, "Z");
}

// The reading of one text.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  Cause Read(std::span<const Step> steps, Tag result, Instant& instant) {
    const Cause mismatch = Match(steps);
    if (has_wild_offset_) return kNoSuchOffset;
    if (mismatch != nullptr) return mismatch;
    if (!text_.empty()) return kTextLeftOver;
    if (const Cause cause = ResolveDate()) return cause;
    if (const Cause cause = ResolveTime()) return cause;
    if (!days_ && result != Tag::kTime)
      return "the text does not give a whole date: a year, with a month and a day or a day of the "
             "year";
    constexpr Fields::Set kOfTime =
        Fields::SetOf(kHour, kHourOfHalf, kHalfOfDay, kMinute, kSecond, kNanos);
    if (!time_ &&
        (result == Tag::kTime || (result == Tag::kTimestamp && (fields_.present() & kOfTime) != 0)))
      return "the text does not give a whole time: an hour, with AM or PM for h and K, and no gap "
             "in the units below it";
    instant = time_.value_or(Instant{});
    instant.seconds += days_.value_or(0) * kSecondsPerDay;
    // With no time of day, an offset has nothing to shift.
    return !time_ && result == Tag::kDate ? nullptr : ShiftToUtc(instant.seconds);
  }

 private:
  // An optional section is kept if it matches, and never tried again, so each step runs once at
  // most.
  Cause Match(std::span<const Step> steps) {
    for (std::size_t at = 0; at < steps.size(); at += 1 + steps[at].inner) {
      const Step& step = steps[at];
      if (step.form == Form::kOptional) {
        MatchOrUndo(steps.subspan(at + 1, step.inner));
        continue;
      }
      std::int64_t value = 0;
      if (!TakeValue(step, value)) return kMismatch;
      if (step.field != kUnused && !fields_.Put(step.field, value)) return kFieldsDisagree;
    }
    return nullptr;
  }

  void MatchOrUndo(std::span<const Step> steps) {
    const std::string_view text = text_;
    const Fields::Set present = fields_.present();
    const Zone zone = zone_;
    if (Match(steps) == nullptr) return;
    text_ = text;
    fields_.KeepOnly(present);
    zone_ = zone;
  }

  bool TakeValue(const Step& step, std::int64_t& value) {
    switch (step.form) {
      case Form::kLiteral:
        return Take(text_, step.text);
      case Form::kName:
        return TakeName(text_, step.names, /*any_case=*/false, value);
      case Form::kOffsetDigits:
        if (Take(text_, step.text)) return true;
        if (!TakeOffset(text_, step.least, step.most, step.colons, value)) return false;
        has_wild_offset_ |= std::abs(value) >= kSecondsPerDay;
        return true;
      case Form::kGmtOffset:
        return Take(text_, "GMT") && (!(text_.starts_with('+') || text_.starts_with('-')) ||
                                      TakeOffset(text_, 2, 3, /*colons=*/true, value, 99));
      case Form::kZone:
        return TakeZone(text_, zone_);
      default:
        return TakeNumberOf(step, text_, value);
    }
  }

  Cause ResolveDate() {
    if (fields_.Has(kYearOfEra)) {
      if (!fields_.IsAbsentOrWithin(kYearOfEra, 1, 1'000'000'000)) return kNoSuchDate;
      const std::int64_t year = fields_.Get(kYearOfEra);
      if (!fields_.Put(kYear, fields_.Get(kYear, 1) > 0 ? year : 1 - year)) return kFieldsDisagree;
    }
    if (!fields_.Has(kYear) ||
        !(fields_.Has(kDayOfYear) || (fields_.Has(kMonth) && fields_.Has(kDay))))
      return nullptr;
    std::int64_t days = 0;
    if (const Cause cause = ResolveInYear(fields_, fields_.Get(kYear), days)) return cause;
    days_ = days;
    return fields_.Allows(kWeekday, WeekdayOf(days)) ? nullptr : kFieldsDisagree;
  }

  Cause ResolveHour() {
    if (!fields_.IsAbsentOrWithin(kClockHour, 0, 24) ||

        !fields_.IsAbsentOrWithin(kClockHourOfHalf, 0, 12))
      return kNoSuchTime;
    if ((fields_.Has(kClockHour) && !fields_.Put(kHour, fields_.Get(kClockHour) % 24)) ||
        (fields_.Has(kClockHourOfHalf) &&
         !fields_.Put(kHourOfHalf, fields_.Get(kClockHourOfHalf) % 12)))
      return kFieldsDisagree;
    if (!fields_.Has(kHalfOfDay) || !fields_.Has(kHourOfHalf)) return nullptr;
    if (!fields_.IsAbsentOrWithin(kHourOfHalf, 0, 11)) return kNoSuchTime;
    return fields_.Put(kHour, (12 * (fields_.Get(kHalfOfDay) - 1)) + fields_.Get(kHourOfHalf))
               ? nullptr
               : kFieldsDisagree;
  }

  Cause ResolveTime() {
    if (const Cause cause = ResolveHour()) return cause;
    if (!fields_.IsAbsentOrWithin(kNanos, 0, kNanosPerSecond - 1)) return kNoSuchTime;
    if (!fields_.Has(kHour)) {
      return fields_.IsAbsentOrWithin(kHourOfHalf, 0, 11) &&
                     fields_.IsAbsentOrWithin(kMinute, 0, 59) &&
                     fields_.IsAbsentOrWithin(kSecond, 0, 59)
                 ? nullptr
                 : kNoSuchTime;
    }
    // With a unit left out, Java neither makes a time nor checks the other units.
    if ((fields_.Has(kSecond) && !fields_.Has(kMinute)) ||
        (fields_.Has(kNanos) && !fields_.Has(kSecond)))
      return nullptr;
    Instant time{.nanos = fields_.Get(kNanos)};
    const bool ends_day = fields_.Get(kHour) == 24;
    const std::int64_t hour = ends_day ? 0 : fields_.Get(kHour);
    if (!ToSeconds(hour, fields_.Get(kMinute), fields_.Get(kSecond), time.seconds) ||
        (ends_day && (time.seconds != 0 || time.nanos != 0)))
      return kNoSuchTime;
    if (ends_day) time.seconds = kSecondsPerDay;
    time_ = time;
    return fields_.Allows(kHalfOfDay, (hour / 12) + 1) && fields_.Allows(kHourOfHalf, hour % 12)
               ? nullptr
               : kFieldsDisagree;
  }

  Cause ShiftToUtc(std::int64_t& seconds) const {
    if (fields_.Has(kOffset) || zone_.region == nullptr) {
      if (!fields_.IsAbsentOrWithin(kOffset, -kMostOffset, kMostOffset)) return kNoSuchOffset;
      seconds -= fields_.Get(kOffset, zone_.offset.value_or(0));
      return nullptr;
    }
    if (!days_)
      return "the text names a zone but gives no date, on which the zone's offset depends";
    // Where clocks skip or repeat the time, Java takes the offset from before the change.
    seconds = absl::ToUnixSeconds(zone_.region->At(absl::CivilSecond(1970) + seconds).pre);
    return nullptr;
  }

  std::string_view text_;
  Fields fields_;
  Zone zone_;
  bool has_wild_offset_ = false;  // which fails the text even from a section that is undone
  std::optional<std::int64_t> days_;
  std::optional<Instant> time_;
};

FixedLayout LayoutOf(std::span<const Step> steps, Tag result) {
  FixedLayout layout;
  for (const Step& step : steps) {
    if (step.form == Form::kLiteral) {
      layout.AddLiteral(step.text);
    } else if (step.form == Form::kPaddedYear) {
      layout.AddNumber(kYear, step.least);
    } else if (step.is_fixed_number() && (step.field != kNanos || step.form == Form::kFraction)) {
      layout.AddNumber(step.field, step.least);
    } else {
      layout.AddSomethingElse();
    }
  }
  layout.Finish(result);
  return layout;
}

}  // namespace
}  // namespace java

absl::StatusOr<Format> CompileJavaFormat(std::string_view format, Tag result) {
  PARTITIOND_ASSIGN_OR_RETURN(const std::vector<java::Step> steps, java::StepsOf(format));
  return Format{[steps, result](std::string_view text, Instant& instant) {
                  return java::Reader(text).Read(steps, result, instant);
                },
                java::LayoutOf(steps, result)};
}

}  // namespace partitiond::expr::dates
