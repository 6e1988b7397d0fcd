#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "partitiond/expr/call.h"

namespace partitiond::expr {

struct Arity {
  static constexpr std::size_t kAny = SIZE_MAX;

  Arity(std::size_t exactly) : least(exactly), most(exactly) {}
  Arity(std::size_t at_least, std::size_t at_most) : least(at_least), most(at_most) {}

  std::size_t least;
  std::size_t most;
};

// A built-in function or operator.
struct Function {
  std::vector<std::string_view> names;  // in upper case
  std::string_view signature;           // "LEFT(s CHAR, n BIGINT) -> CHAR"
  Arity arity;
  std::function<Bound(Call&)> bind;
  std::string_view family;  // set by the registry
};

std::span<const Function> Functions();

// Null if there is none.
const Function* FindFunction(std::string_view upper_case_name);

}  // namespace partitiond::expr
