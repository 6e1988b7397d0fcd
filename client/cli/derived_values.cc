#include "derived_values.h"

#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>

#include "console.h"
#include "partitiond/client/packed_view.h"

namespace partitiond::cli {
namespace {

using Texts = std::vector<std::string>;

template <class Float>
std::string FloatJson(Float value) {
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

std::string DateText(absl::CivilDay day) {
  const char* sign = day.year() < 0 ? "-" : day.year() > 9999 ? "+" : "";
  return fmt::format("{}{:04}-{:02}-{:02}", sign, std::abs(day.year()), day.month(), day.day());
}

absl::Time SinceEpoch(std::int64_t count, v1::TimeUnit unit) {
  if (unit == v1::TIME_UNIT_NANOSECONDS) return absl::FromUnixNanos(count);
  if (unit == v1::TIME_UNIT_MICROSECONDS) return absl::FromUnixMicros(count);
  return unit == v1::TIME_UNIT_SECONDS ? absl::FromUnixSeconds(count) : absl::FromUnixMillis(count);
}

std::string ClockText(absl::Time time) {
  return absl::FormatTime("%H:%M:%E*S", time, absl::UTCTimeZone());
}

// Adds a member to each of the objects.
void AddMembers(std::string_view name, const Texts& values, std::span<std::string> objects) {
  const std::string key = JsonString(name);
  for (std::size_t row = 0; row < std::min(objects.size(), values.size()); ++row) {
    std::string& object = objects[row];
    if (!object.empty()) object.back() = ',';
    object += fmt::format("{}{}:{}}}", object.empty() ? "{" : "", key, values[row]);
  }
}

// Each value, spelled as in JSON rows.
Texts JsonOfList(const v1::ValueList& list) {
  Texts json;
  // All but one of the kinds are empty.
  const auto spell = [&](const auto& kind, const auto& to_json) {
    std::ranges::transform(kind.values(), std::back_inserter(json), to_json);
  };
  spell(list.booleans(), [](bool value) { return value ? "true" : "false"; });
  spell(list.longs(), [](std::int64_t value) { return std::to_string(value); });
  spell(list.floats(), FloatJson<float>);
  spell(list.doubles(), FloatJson<double>);
  spell(list.strings(), JsonString);
  spell(list.binaries(),
        [](const std::string& bytes) { return JsonString(absl::BytesToHexString(bytes)); });
  spell(list.dates(), [](int days) { return JsonString(DateText(absl::CivilDay(1970) + days)); });
  spell(list.times(), [&](std::int64_t count) {
    return JsonString(ClockText(SinceEpoch(count, list.times().unit())));
  });
  spell(list.timestamps(), [&](std::int64_t count) {
    const absl::Time time = SinceEpoch(count, list.timestamps().unit());
    return fmt::format(R"("{}T{}{}")", DateText(absl::ToCivilDay(time, absl::UTCTimeZone())),
                       ClockText(time), list.timestamps().with_zone() ? "+00:00" : "");
  });
  for (const v1::Column& field : list.structs().fields()) {
    const Texts values = JsonOfList(field.list());
    json.resize(values.size());
    AddMembers(field.name(), values, json);
  }
  if (list.has_lists()) {
    const Texts elements = JsonOfList(list.lists().elements().list());
    std::span rest(elements);
    for (const std::size_t size : list.lists().sizes()) {
      const auto own = rest.first(std::min(size, rest.size()));
      json.push_back(fmt::format("[{}]", fmt::join(own, ",")));
      rest = rest.subspan(own.size());
    }
  }
  for (const std::uint32_t row : list.null_rows()) {
    if (row < json.size()) json[row] = "null";
  }
  return json;
}

}  // namespace

DerivedValues::DerivedValues(const v1::Description& description)
    : names_(description.derived_columns_size()) {
  std::ranges::transform(description.derived_columns(), names_.begin(),
                         [](const v1::DerivedColumnType& column) { return column.name(); });
}

absl::Status DerivedValues::Add(const v1::PartitionResult& result) {
  const std::size_t count = client::RowsToWrite(result);
  if (names_.empty() || count == 0) return absl::OkStatus();
  rows_.resize(rows_.size() + count);
  for (const std::string& name : names_) {
    const auto& returned = result.returned_columns();
    const auto found = std::ranges::find(returned, name, [](const v1::ReturnedColumn& column) {
      return fmt::format("{}", fmt::join(column.path(), "."));
    });
    const Texts values = found == returned.end() ? Texts() : JsonOfList(found->column().list());
    if (values.size() != count) return absl::InternalError("the reply lacks a derived column");
    AddMembers(name, values, std::span(rows_).last(count));
  }
  return absl::OkStatus();
}

}  // namespace partitiond::cli
