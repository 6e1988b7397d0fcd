#include "partitiond/iceberg/path.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <string>
#include <vector>

#include "partitiond/column/builder.h"
#include "partitiond/column/format.h"
#include "partitiond/kernels/scalar.h"

namespace partitiond::iceberg {
namespace {

using kernels::FloorDiv;
using kernels::FloorMod;

constexpr std::int64_t kEpochYear = 1970;

// As java.net.URLEncoder.
void AppendEscaped(std::string_view text, std::string& out) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const unsigned char byte : text) {
    if (absl::ascii_isalnum(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '*') {
      out += static_cast<char>(byte);
    } else if (byte == ' ') {
      out += '+';
    } else {
      out += {'%', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
}

void AppendPart(std::int64_t part, std::string& out) {
  out += '-';
  AppendPadded(part, 2, out);
}

// Unlike ISO 8601, the year is C's "%04d".
void AppendDay(std::int64_t days, std::string& out) {
  const kernels::CivilDate date = kernels::DateOfDay(days);
  AppendPadded(date.year, 4, out);
  AppendPart(date.month, out);
  AppendPart(date.day, out);
}

void AppendPeriod(Transform::Op op, std::int64_t periods, std::string& out) {
  if (op == Transform::Op::kYear) {
    AppendPadded(kEpochYear + periods, 4, out);
  } else if (op == Transform::Op::kMonth) {
    AppendPadded(kEpochYear + FloorDiv(periods, 12), 4, out);
    AppendPart(FloorMod(periods, 12) + 1, out);
  } else {
    AppendDay(FloorDiv(periods, 24), out);
    AppendPart(FloorMod(periods, 24), out);
  }
}

// As java.math.BigDecimal.toString.
void AppendJavaDecimal(Int128 unscaled, int scale, std::string& out) {
  int digits = 1;
  while (digits < kMaxDecimalPrecision && unscaled / PowerOfTen(digits) != 0) ++digits;
  const int exponent = digits - 1 - scale;
  if (exponent >= -6) return AppendDecimal(unscaled, scale, out);
  AppendDecimal(unscaled, digits - 1, out);
  out += 'E';
  AppendInteger(exponent, out);
}

// The value is not null.
void AppendEscapedValue(Transform::Op op, const Column& column, std::size_t row, std::string& out) {
  const Type& type = column.type();
  if (op == Transform::Op::kYear || op == Transform::Op::kMonth || op == Transform::Op::kHour) {
    return AppendPeriod(op, column.values<std::int32_t>()[row], out);
  }
  std::string text;
  switch (type.kind) {
    case Kind::kInt:
    case Kind::kLong:
      return AppendText(column, row, out);
    case Kind::kDate:
      return AppendDay(column.values<std::int32_t>()[row], out);
    case Kind::kString:
      return AppendEscaped(column.bytes()[row], out);
    case Kind::kDecimal:
      return AppendJavaDecimal(column.values<Int128>()[row], type.scale, out);
    case Kind::kTime:
      AppendJavaTime(column.values<std::int64_t>()[row], type.unit, text);
      break;
    case Kind::kFixed:
    case Kind::kBinary:
      absl::Base64Escape({column.bytes()[row].data(), column.bytes()[row].size()}, &text);
      break;
    default:
      AppendText(column, row, text);
  }
  AppendEscaped(text, out);
}

}  // namespace

Column PartitionPaths(const PartitionSpec& spec, std::span<const Column> tuples,
                      std::size_t count) {
  std::vector<std::string> prefixes;
  for (const PartitionField& field : spec.fields) {
    std::string& prefix = prefixes.emplace_back(prefixes.empty() ? "" : "/");
    AppendEscaped(field.name, prefix);
    prefix += '=';
  }
  return BuildText({Kind::kString}, count, [&](std::size_t row, std::string& path) {
    for (std::size_t field = 0; field < tuples.size(); ++field) {
      path += prefixes[field];
      if (tuples[field].IsNull(row)) {
        path += "null";
      } else {
        AppendEscapedValue(spec.fields[field].term.transform.op, tuples[field], row, path);
      }
    }
  });
}

}  // namespace partitiond::iceberg
