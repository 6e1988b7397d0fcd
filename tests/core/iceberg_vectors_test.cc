// Expected results in these vectors come from Iceberg's Java.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tests/core/support.h"

namespace partitiond::testing {
namespace {

TEST(IcebergVectors, TuplesAndPaths) {
  for (const Json& vector : ReadVectors("iceberg-tuples")) {
    SCOPED_TRACE(MemberJson(vector, "name"));
    const std::string schema = MemberJson(vector, "schema");
    const std::string spec = MemberJson(vector, "spec");
    const std::string rows = JsonLines(vector, "rows");
    const auto plan = Plan::Compile(IcebergParts{schema, spec}).value();
    const PartitionResult result = plan->Partition(JsonBatch{rows}, {.group_ids = true}).value();

    const std::vector<Json> tuples = vector.GetArray("tuples").value();
    const std::vector<Json> paths = vector.GetArray("paths").value();
    ASSERT_EQ(result.row_count, tuples.size());
    for (std::size_t field = 0; field < result.tuples.size(); ++field) {
      const Texts values = JsonOf(result.tuples[field]);
      const std::string& name = plan->description().fields[field].name;
      for (std::size_t row = 0; row < tuples.size(); ++row) {
        EXPECT_TRUE(SameValue(result.tuples[field].type(), values[result.group_ids[row]],
                              MemberJson(tuples[row], name)))
            << name << " of row " << row;
      }
    }
    std::set<std::string> distinct;
    for (std::size_t row = 0; row < tuples.size(); ++row) {
      EXPECT_EQ(result.paths.bytes()[result.group_ids[row]], paths[row].AsString().value());
      distinct.insert(tuples[row].Minified());
    }
    EXPECT_EQ(result.groups.size(), distinct.size());
  }
}

TEST(IcebergVectors, DisputedValuesAndPaths) {
  for (const Json& vector : ReadVectors("iceberg-disputed")) {
    const std::string_view kind = vector.GetString("kind").value();
    if (kind != "value" && kind != "path") continue;
    SCOPED_TRACE(vector.Minified());
    const std::string schema =
        fmt::format(R"({{"fields":[{{"id":1,"name":"v","required":false,"type":{}}}]}})",
                    MemberJson(vector, "type"));
    const std::string spec = fmt::format(R"([{{"source-id":1,"name":"p","transform":{}}}])",
                                         MemberJson(vector, "transform"));
    const std::string row = fmt::format(R"({{"v":{}}})", MemberJson(vector, "value"));
    const auto result = Partition(IcebergParts{schema, spec}, JsonBatch{row});
    const std::string_view advice = vector.GetString("writer_should").value();
    if (advice == "reject") {
      EXPECT_EQ(ReasonOf(result), Reason::kBadRow);
    } else if (kind == "path") {
      EXPECT_EQ(fmt::format("use {}", result.value().paths.bytes()[0]), advice);
    } else {
      EXPECT_EQ(JsonOf(result.value().tuples[0])[0], MemberJson(vector, "spec_says"));
    }
  }
}

std::string WithoutSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

TEST(IcebergVectors, Specs) {
  // Where Java and the specification disagree: whether the spec loads, and can be written.
  const std::map<std::string_view, std::pair<bool, bool>> decisions = {
      {"type-variant-void", {true, true}},
      {"duplicate-field-ids", {false, false}},
      {"source-ids-single", {true, true}},
      {"source-ids-multi-unknown-transform", {true, false}},
      {"source-ids-multi-bucket", {true, false}},
      {"source-id-and-conflicting-source-ids", {false, false}},
      {"dropped-source-void", {true, true}},
      {"dropped-source-v1-bare", {true, false}},
      {"void-of-struct", {false, false}},
      {"void-of-list-element", {false, false}}};
  for (const Json& vector : ReadVectors("iceberg-specs")) {
    const std::string_view name = vector.GetString("name").value();
    SCOPED_TRACE(name);
    const bool disputed = vector.Find("disputed").has_value();
    const auto [loads, writable] = disputed ? decisions.at(name)
                                            : std::pair(vector.GetBool("ok").value(),
                                                        MemberJson(vector, "writable") == "true");
    const std::string schema = MemberJson(vector, "schema");
    const std::string spec = MemberJson(vector, "spec");
    const auto plan = Plan::Compile(IcebergParts{schema, spec});
    ASSERT_EQ(plan.ok(), loads) << plan.status();
    if (!loads) {
      EXPECT_EQ(ReasonOf(plan), Reason::kInvalidSpec);
      continue;
    }
    const Description& description = (*plan)->description();
    EXPECT_EQ(description.unwritable_reason.empty(), writable);
    EXPECT_EQ((*plan)->Partition(JsonBatch{}, {}).ok(), writable);
    if (!disputed) {
      EXPECT_EQ(WithoutSpaces(description.partition_type_json),
                WithoutSpaces(MemberJson(vector, "partition_type")));
    }
  }
}

}  // namespace
}  // namespace partitiond::testing
