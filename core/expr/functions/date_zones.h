#pragma once

#include <absl/time/time.h>

#include <string_view>

namespace partitiond::expr::dates {

// Takes the longest name of an IANA zone that the text starts with, or gives null. The names are
// listed once and each zone is read once, so no text can make it hold more than the database.
const absl::TimeZone* TakeZoneName(std::string_view& text);

}  // namespace partitiond::expr::dates
