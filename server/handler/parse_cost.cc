#include "partitiond/handler/parse_cost.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdint>

namespace partitiond::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormat;
using Wire = google::protobuf::internal::WireFormatLite;

// A 16-byte entry in a vector that doubles, and the string or the set that it points to.
constexpr std::size_t kUnknownFieldBytes = (3 * 16) + 48;
// A string holds this much within itself. A longer one has a block, with malloc's overhead.
constexpr int kShortString = 15;
constexpr std::size_t kBlockOverhead = 32;
// The parser reserves no more than this for a string, and then doubles it, copying each time.
constexpr int kTrustedLength = 50'000'000;

class Scanner {
 public:
  explicit Scanner(google::protobuf::io::ZeroCopyInputStream& bytes) : input_(&bytes) {}

  const ParseCost& cost() const { return cost_; }

  // Reads to the end of a message, or of a group, whose `type` is null.
  bool Fields(const Descriptor* type) {
    std::uint32_t last_tag = 0;
    const FieldDescriptor* field = nullptr;
    while (const std::uint32_t tag = input_.ReadTag()) {
      if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_END_GROUP) return type == nullptr;
      if (tag != last_tag) field = Find(type, tag);
      last_tag = tag;
      if (field == nullptr) cost_.kept += kUnknownFieldBytes;
      if (!Value(tag, field)) return false;
    }
    return type != nullptr && input_.ConsumedEntireMessage();
  }

 private:
  // A known number with the wrong wire type is an unknown field too.
  static const FieldDescriptor* Find(const Descriptor* type, std::uint32_t tag) {
    const FieldDescriptor* field =
        type == nullptr ? nullptr : type->FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (field == nullptr) return nullptr;
    const Wire::WireType sent = Wire::GetTagWireType(tag);
    const bool fits = sent == WireFormat::WireTypeForFieldType(field->type()) ||
                      (sent == Wire::WIRETYPE_LENGTH_DELIMITED && field->is_packable());
    return fits ? field : nullptr;
  }

  bool Value(std::uint32_t tag, const FieldDescriptor* field) {
    const Wire::WireType sent = Wire::GetTagWireType(tag);
    if (sent == Wire::WIRETYPE_START_GROUP) return Nested(nullptr);
    if (sent != Wire::WIRETYPE_LENGTH_DELIMITED) return Wire::SkipField(&input_, tag);
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length)) return false;
    if (field != nullptr && field->type() == FieldDescriptor::TYPE_MESSAGE) {
      const auto outer = input_.PushLimit(length);
      const bool whole = Nested(field->message_type()) && input_.BytesUntilLimit() == 0;
      input_.PopLimit(outer);
      return whole;
    }
    if (field == nullptr || !field->is_packable()) String(length);
    return input_.Skip(length);
  }

  bool Nested(const Descriptor* type) {
    const bool valid = input_.IncrementRecursionDepth() && Fields(type);
    input_.DecrementRecursionDepth();
    return valid;
  }

  void String(int length) {
    if (length > kShortString) cost_.kept += length + kBlockOverhead;
    std::int64_t copied = 0;
    for (std::int64_t held = kTrustedLength; held < length; held *= 2) copied = held;
    const std::int64_t excess = (2 * copied) - length;
    if (excess > 0) cost_.passing = std::max<std::size_t>(cost_.passing, excess);
  }

  google::protobuf::io::CodedInputStream input_;
  ParseCost cost_;
};

}  // namespace

std::optional<ParseCost> CostOfParsing(google::protobuf::io::ZeroCopyInputStream& bytes,
                                       const Descriptor& type) {
  Scanner scanner(bytes);
  if (!scanner.Fields(&type)) return std::nullopt;
  return scanner.cost();
}

}  // namespace partitiond::server
