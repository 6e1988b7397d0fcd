#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "partitiond/expr/driver.h"
#include "partitiond/expr/registry.h"

// The conversions that Cast chooses among. Those that give a NodePtr give null for a type that they
// do not convert.
namespace partitiond::expr {

inline bool IsBytes(const DataType& type) {
  return type == Tag::kBinary || type.tag() == Tag::kHash;
}

// The entry of a function that casts its one argument.
Function PlainCast(std::vector<std::string_view> names, std::string_view signature, Tag tag);

// Like Call::ForEachElement, but no lambda was written, so it takes none of a row's steps.
Bound ConvertElements(Call& call, const NodePtr& arrays,
                      absl::FunctionRef<Bound(const NodePtr&)> convert);

// casts_number.cc: from numbers and text.
inline constexpr Cause kDoesNotFit = "the value is out of the range of the type";
NodePtr CastToNumber(const NodePtr& node, const DataType& type);
NodePtr CastToBoolean(const NodePtr& node);
Maybe<double> DoubleOfText(std::string_view text);

// byte_numbers.cc
struct ByteLayout {
  bool is_little_endian = false;
  bool is_unsigned = false;
};
// `type` is an integer, FLOAT or DOUBLE.
NodePtr NumberOfBytes(const NodePtr& bytes, const DataType& type, ByteLayout layout);
// The same, laid out as the call's words after the first argument say.
Bound BindNumberOfBytes(Call& call, const NodePtr& bytes, const DataType& type);
// DECIMAL(b, layout, p, s[, sign]).
Bound BindDecimalOfBytes(Call& call, const DataType& type);

// casts_char.cc
Bound CastToChar(Call& call, const NodePtr& node);

// casts_delimited.cc: text to an array or tuple of text, split as deeply as `type` nests.
Bound SplitAs(Call& call, const NodePtr& text, const DataType& type);
Function ParseDelimitedArrayFunction();
Cause CheckArrayPunctuation(std::string_view delimiter, std::string_view brackets);
// Whether an element must be quoted to be read back from between commas and brackets.
bool NeedsQuotes(std::string_view element);

// casts_point.cc
NodePtr PointOf(const NodePtr& longitude, const NodePtr& latitude);
NodePtr PointOfText(const NodePtr& text);
void AppendPoint(std::string_view point, std::string& out);

// network.cc
NodePtr CastToAddress(const NodePtr& node, const DataType& type);
NodePtr TextOfAddress(const NodePtr& address);

}  // namespace partitiond::expr
