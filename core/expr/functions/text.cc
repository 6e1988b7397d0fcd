#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> TextFunctions() {
  return {
      Scalar(
          {"LEFT"}, "LEFT(s CHAR, n BIGINT) -> CHAR", {Tag::kChar, Tag::kBigInt}, Tag::kChar,
          [](std::string_view text, std::int64_t count) { return Slice{text.substr(0, count)}; }),
      Scalar({"CONCAT"}, "CONCAT(a CHAR, b CHAR) -> CHAR", {Tag::kChar, Tag::kChar}, Tag::kChar,
             [](TextWriter& out, std::string_view left, std::string_view right) {
               out.Append(left);
               out.Append(right);
             }),
  };
}

}  // namespace partitiond::expr
