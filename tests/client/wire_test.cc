#include "partitiond/client/wire.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <array>
#include <string>

namespace partitiond::client {
namespace {

std::string Joined(const WireMessage& message) {
  std::string bytes;
  for (const WireMessage::Piece& piece : message.pieces()) {
    std::visit(
        [&](const auto& part) {
          bytes.append(reinterpret_cast<const char*>(part.data()), part.size());
        },
        piece);
  }
  return bytes;
}

TEST(Wire, ProtobufReadsBackNestedColumns) {
  const std::array<std::int32_t, 2> offsets = {0, 2};
  const std::array<std::int32_t, 2> indexes = {0, 0};
  const std::array<std::uint8_t, 1> validity = {1};
  Column city = IntColumn("city", indexes);
  city.length = 1;
  city.offset = 1;
  city.extension = "x";
  city.dictionary = std::make_shared<Column>(StringColumn("", offsets, "ab"));
  const WireMessage message = EncodeBatch(std::vector{StructColumn("geo", {city}, validity)});

  v1::Batch expected;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"(columns { columns { name: "geo" arrow {
           format: "+s" length: 1 buffers { data: "\1" }
           children { name: "city" arrow {
             format: "i" length: 1 offset: 1 extension: "x"
             buffers { data: "" } buffers { data: "\0\0\0\0\0\0\0\0" }
             dictionary {
               format: "u" length: 1
               buffers { data: "" } buffers { data: "\0\0\0\0\2\0\0\0" } buffers { data: "ab" }
         } } } } } })",
      &expected));
  v1::Batch parsed;
  ASSERT_TRUE(parsed.ParseFromString(Joined(message)));
  EXPECT_EQ(parsed.DebugString(), expected.DebugString());
  EXPECT_EQ(message.size(), expected.ByteSizeLong());
}

TEST(Wire, BorrowsValues) {
  const std::vector<std::int64_t> values(100'000);
  const WireMessage message = EncodeBatch(std::vector{LongColumn("id", values)});
  ASSERT_EQ(message.pieces().size(), 2);
  EXPECT_EQ(std::get<WireMessage::Borrowed>(message.pieces()[1]).data(),
            std::as_bytes(std::span(values)).data());
}

TEST(Wire, AnEmptyBatchKeepsItsForm) {
  v1::Batch parsed;
  ASSERT_TRUE(parsed.ParseFromString(Joined(EncodeBatch(JsonLines{}))));
  EXPECT_EQ(parsed.form_case(), v1::Batch::kJsonLines);
}

TEST(Wire, UnreadableDetailsLeaveTheCodeAndMessage) {
  EXPECT_EQ(DecodeStatus(absl::StatusCode::kInternal, "why", "\xff"), absl::InternalError("why"));
}

}  // namespace
}  // namespace partitiond::client
