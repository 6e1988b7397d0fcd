#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "partitiond/base/limits.h"

namespace partitiond::expr {

// A piece of an expression as it was written. Each comment gives its text and its children.
struct Syntax {
  enum class Form : std::uint8_t {
    kNumber,      // its digits
    kText,        // its value
    kName,        // a parameter, a function, or a word such as NULL
    kQuotedName,  // its value
    kField,       // a name, a quoted name or a number
    kMember,      // the member's name; a struct
    kElements,    // an array
    kCall,        // a function or an operator; its arguments
    kType,        // the type's name or "[]"; its numbers or types
    kCast,        // a type, and the arguments
    kCastAs,      // a value and a type
    kParameter,   // its name; its type
    kLambda,      // the parameters, and the body
    kNamed,       // the name after AS; an expression
  };

  Form form = Form::kName;
  std::string text;
  std::vector<Syntax> children;
  std::string_view source;   // all of it, within the text that was parsed
  const char* at = nullptr;  // where an error about it points
  std::uint32_t depth = 1;
};

// Expressions parted by commas, each with an optional `AS name`. They point into `text`.
absl::StatusOr<std::vector<Syntax>> ParseList(std::string_view text, const Limits& limits);
// Exactly one of those.
absl::StatusOr<Syntax> ParseExpression(std::string_view text, const Limits& limits);
// Names and types, as between a lambda's brackets.
absl::StatusOr<std::vector<Syntax>> ParseParameters(std::string_view text, const Limits& limits);
absl::StatusOr<Syntax> ParseType(std::string_view text, const Limits& limits);

// Counted from 1.
std::size_t CharacterAt(std::string_view text, const char* at);

// An error that points at `at` within `text`.
absl::Status ErrorAt(std::string_view text, const char* at, std::string_view complaint);

}  // namespace partitiond::expr
