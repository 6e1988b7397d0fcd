#include "partitiond/expr/functions/date_fields.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace partitiond::expr::dates {

bool TakeName(std::string_view& text, const Names& names, bool any_case, std::int64_t& number) {
  if (text.empty()) return false;
  const char initial = absl::ascii_toupper(text.front());
  std::size_t longest = 0;
  for (std::size_t at = 0; at < names.words.size(); ++at) {
    const std::string_view name = names.words[at].substr(0, names.letters);
    if (name.front() != initial || name.size() < longest) continue;
    if (any_case
            ? absl::StartsWithIgnoreCase({text.data(), text.size()}, {name.data(), name.size()})
            : text.starts_with(name)) {
      longest = name.size();
      number = static_cast<std::int64_t>(at) + 1;
    }
  }
  text.remove_prefix(longest);
  return longest != 0;
}

Cause ResolveInYear(const Fields& fields, std::int64_t year, std::int64_t& days) {
  if (!fields.Has(Field::kDayOfYear)) {
    return ToDays(year, fields.Get(Field::kMonth, 1), fields.Get(Field::kDay, 1), days)
               ? nullptr
               : kNoSuchDate;
  }
  if (!fields.IsAbsentOrWithin(Field::kDayOfYear, 1, 366) || !ToDays(year, 1, 1, days))
    return kNoSuchDate;
  days += fields.Get(Field::kDayOfYear) - 1;
  const kernels::CivilDate date = kernels::DateOfDay(days);
  if (date.year != year) return kNoSuchDate;
  return fields.Allows(Field::kMonth, date.month) && fields.Allows(Field::kDay, date.day)
             ? nullptr
             : kFieldsDisagree;
}

}  // namespace partitiond::expr::dates
