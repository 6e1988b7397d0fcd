// Up to four texts, parted by zero bytes, tried as every form of spec. The last is JSON rows.
#include <algorithm>
#include <array>

#include "partitiond/column/json_document.h"
#include "tests/fuzz/support.h"

namespace partitiond::fuzz {
namespace {

std::shared_ptr<const Plan> Try(const Spec& spec, std::string_view rows) {
  const auto plan = Plan::Compile(spec);
  if (!plan.ok()) {
    CheckRefusal(plan.status());
    return nullptr;
  }
  const auto result = (*plan)->Partition(JsonBatch{rows}, {.read = {.report_bad_rows = true}});
  if (result.ok()) CheckResult(*result);
  Require(Json::Parse((*plan)->description().partition_type_json, "type").ok(),
          "a description is JSON");
  return *plan;
}

void Run(std::string_view input) {
  std::array<std::string_view, 4> texts;
  for (std::string_view& text : texts) {
    text = input.substr(0, input.find('\0'));
    input.remove_prefix(std::min(text.size() + 1, input.size()));
  }
  const auto& [first, second, third, rows] = texts;
  Try(IcebergTable{first}, rows);
  Try(ShortForm{first, second}, rows);
  if (const auto plan = Try(IcebergParts{first, second, third}, rows)) {
    const std::string& canonical = plan->description().spec_json;
    const auto again = Try(IcebergParts{first, canonical, third}, "");
    Require(again != nullptr && again->description().spec_json == canonical,
            "canonical JSON is its own canonical form");
  }
}

}  // namespace
}  // namespace partitiond::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  partitiond::fuzz::Run(partitiond::fuzz::TextOf(data, size));
  return 0;
}
