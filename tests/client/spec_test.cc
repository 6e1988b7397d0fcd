#include "partitiond/client/spec.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "partitiond/base/error.h"

namespace partitiond::client {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kSchema = R"({"type":"struct","fields":[]})";
const std::string kSpec = R"({"spec-id":0,"fields":[]})";
const std::string kReply = R"({"metadata-location":"CANARY","config":{"token":"CANARY"},
  "metadata":{"format-version":2,"properties":{"schemas":"CANARY"},"schemas":[1],
    "snapshots":[{"summary":{"k":"CANARY]}\""}}],"default-spec-id":3},
  "storage-credentials":[{"config":{"key":"CANARY"}}]})";

std::string Stripped(const std::string& json) {
  const auto spec = IcebergTableSpec(json);
  return spec.ok() ? spec->iceberg_table().json() : spec.status().ToString();
}

void ExpectRefusal(const absl::StatusOr<v1::Spec>& spec, const std::string& words) {
  ASSERT_FALSE(spec.ok()) << words;
  EXPECT_EQ(FaultOf(spec.status())->reason, Reason::kInvalidSpec);
  EXPECT_THAT(spec.status().ToString(), HasSubstr(words));
  EXPECT_THAT(spec.status().ToString(), Not(HasSubstr("CANARY")));
}

TEST(Spec, KeepsOnlyWhatPartitioningNeedsOfARestReply) {
  EXPECT_EQ(Stripped(kReply), R"({"format-version":2,"schemas":[1],"default-spec-id":3})");
}

TEST(Spec, KeepsEveryNeededMemberWithNumbersAsWritten) {
  const std::string json =
      R"({"format-version":1,"schema":{"write-default":{"1":[1.10,-0.0,1e40]}},)"
      R"("schemas":[],"current-schema-id":0,"partition-spec":[],"partition-specs":[],)"
      R"("default-spec-id":0,"sort-orders":[],"default-sort-order-id":0})";
  EXPECT_EQ(Stripped(json), json);
}

TEST(Spec, ReadsAByteOrderMarkCrlfAndEscapedKeys) {
  EXPECT_EQ(Stripped("\xEF\xBB\xBF{\r\n\"sch\\u0065mas\": []}\r\n"), R"({"schemas":[]})");
}

TEST(Spec, SetsTheSpecIdOnlyWhenGiven) {
  EXPECT_FALSE(IcebergTableSpec(kReply)->iceberg_table().has_spec_id());
  EXPECT_TRUE(IcebergTableSpec(kReply, 0)->iceberg_table().has_spec_id());
}

TEST(Spec, StripsParts) {
  const auto spec = IcebergPartsSpec(R"({"fields":[{"doc":"CANARY"}],"options":{"k":"CANARY"}})",
                                     R"([{"name":"p","config":"CANARY"}])",
                                     R"({"order-id":1,"config":"CANARY"})");
  ASSERT_TRUE(spec.ok()) << spec.status();
  EXPECT_EQ(spec->iceberg_parts().schema_json(), R"({"fields":[{}]})");
  EXPECT_EQ(spec->iceberg_parts().spec_json(), R"([{"name":"p"}])");
  EXPECT_EQ(spec->iceberg_parts().sort_order_json(), R"({"order-id":1})");
}

TEST(Spec, RefusesARestReplyGivenAsAPart) {
  ExpectRefusal(IcebergPartsSpec(kReply, kSpec), "the schema must be");
  ExpectRefusal(IcebergPartsSpec(kSchema, kReply), "the partition spec must be");
  ExpectRefusal(IcebergPartsSpec(kSchema, kSpec, kReply), "the sort order must be");
}

TEST(Spec, RefusesOtherTextWithoutQuotingIt) {
  ExpectRefusal(IcebergTableSpec(" \n"), "is empty");
  ExpectRefusal(IcebergTableSpec("CANARY"), "JSON");
  ExpectRefusal(IcebergTableSpec(R"(["CANARY"])"), "must be JSON");
  ExpectRefusal(IcebergTableSpec(R"({"error":"CANARY"})"), "must be JSON");
  ExpectRefusal(IcebergTableSpec(kReply + kReply), "not valid JSON");
  ExpectRefusal(IcebergTableSpec("\xFF\xFE{"), "not UTF-8");
}

TEST(Spec, RefusesEveryTruncation) {
  for (std::size_t size = 0; size < kReply.size(); ++size) {
    ExpectRefusal(IcebergTableSpec(kReply.substr(0, size)), "the table metadata");
  }
}

}  // namespace
}  // namespace partitiond::client
