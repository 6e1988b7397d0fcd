#include "partitiond/expr/registry.h"

#include <algorithm>
#include <utility>

#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::span<const Function> Functions() {
  static const std::vector<Function> kAll = [] {
    const std::pair<std::string_view, std::vector<Function>> families[] = {
        {"arithmetic", ArithmeticFunctions()},
        {"arrays", ArrayFunctions()},
        {"casts", CastFunctions()},
        {"comparisons", ComparisonFunctions()},
        {"conditions", ConditionFunctions()},
        {"context", ContextFunctions()},
        {"dates", DateFunctions()},
        {"encodings", EncodingFunctions()},
        {"fingerprints", FingerprintFunctions()},
        {"json", JsonFunctions()},
        {"lambdas", LambdaFunctions()},
        {"network", NetworkFunctions()},
        {"protobuf", ProtobufFunctions()},
        {"text", TextFunctions()},
        {"transforms", TransformFunctions()},
        {"urls", UrlFunctions()}};
    std::vector<Function> all;
    for (const auto& [family, functions] : families) {
      for (const Function& function : functions) all.emplace_back(function).family = family;
    }
    return all;
  }();
  return kAll;
}

const Function* FindFunction(std::string_view upper_case_name) {
  const std::span<const Function> all = Functions();
  const auto found = std::ranges::find_if(all, [&](const Function& function) {
    return std::ranges::count(function.names, upper_case_name) > 0;
  });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace partitiond::expr
