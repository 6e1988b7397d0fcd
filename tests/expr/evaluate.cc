#include "tests/expr/evaluate.h"

#include <fmt/core.h>

namespace partitiond::testing {

std::vector<std::string> Evaluated(const Derivation& derivation, const Batch& batch,
                                   const Limits& limits) {
  Spec spec(NoTable{});
  spec.derivation = derivation;
  const auto plan = Plan::Compile(spec, limits);
  const auto result =
      plan.ok() ? (*plan)->Evaluate(batch, {.read = {.report_bad_rows = true}, .json = true})
                : plan.status();
  if (!result.ok()) return {fmt::format("!!{}", std::string(result.status().message()))};
  const Column& json = result->returned_columns.front().values.column();
  std::vector<std::string> texts(json.size());
  for (std::uint32_t row = 0; row < json.size(); ++row) {
    const std::uint32_t source =
        result->source_rows ? result->source_rows->values<std::uint32_t>()[row] : row;
    texts[row] = json.IsNull(row) ? fmt::format("!{}", result->bad_rows.faults().at(source).cause)
                                  : json.bytes()[row];
  }
  return texts;
}

std::vector<std::string> Evaluated(std::string_view expression, std::string_view columns,
                                   std::string_view rows, const Limits& limits) {
  return Evaluated({.input_columns = columns, .columns = {{expression}}}, JsonBatch{rows}, limits);
}

}  // namespace partitiond::testing
