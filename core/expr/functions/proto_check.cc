// Whether bytes are a valid protobuf message.
#include <algorithm>
#include <span>
#include <tuple>

#include "partitiond/expr/functions/proto_schema.h"
#include "partitiond/kernels/text.h"

namespace partitiond::expr {
namespace {

bool IsWellPacked(WireType wire, std::string_view bytes) {
  if (wire != WireType::kVarint) return bytes.size() % (wire == WireType::kFixed64 ? 8 : 4) == 0;
  std::uint64_t value = 0;
  for (WireReader reader(bytes); !reader.done();) {
    if (!reader.ReadNumber(wire, value)) return false;
  }
  return true;
}

bool IsWellFormedMessage(Frame& frame, const ProtoMessage& message, std::string_view bytes,
                         int depth_left) {
  if (depth_left < 0) return false;
  WireReader reader(bytes, depth_left);
  bool is_good = true;
  for (WireRecord record; is_good && !reader.done();) {
    is_good = reader.Read(record);
    if (!is_good || (record.wire != WireType::kBytes && record.wire != WireType::kGroup)) continue;
    const ProtoField* field = message.Find(record.number);
    if (field == nullptr) continue;
    if (field->wire != record.wire) {
      is_good = !field->IsPackedIn(record) || IsWellPacked(field->wire, record.bytes);
    } else if (field->message != nullptr) {
      is_good = IsWellFormedMessage(frame, *field->message, record.bytes, depth_left - 1);
    } else if (field->kind == ProtoKind::kString && field->is_proto3) {
      is_good = kernels::IsUtf8(record.bytes);
    }
  }
  frame.Spend(reader.steps());
  return is_good;
}

struct FieldOccurrence {
  const ProtoField* field;
  std::string_view bytes;
  std::size_t turn;
};

// Of the well-formed message that `pieces` merge into. Only the merged value counts, so a later
// piece may supply a required field, or replace the member of a oneof that lacks one.
bool HasRequiredFields(Frame& frame, const ProtoMessage& message,
                       std::span<const FieldOccurrence> pieces) {
  Vector<FieldOccurrence> found;
  for (const FieldOccurrence& piece : pieces) {
    WireReader reader(piece.bytes);
    for (WireRecord record; reader.Read(record);) {
      const ProtoField* field = message.Find(record.number);
      if (field != nullptr && field->Takes(record))
        found.push_back({field, record.bytes, found.size()});
    }
    frame.Spend(reader.steps());
  }
  const auto place = [](const FieldOccurrence& one) {
    return std::tuple(one.field->oneof, one.field->oneof < 0 ? one.field->number : 0, one.turn);
  };
  std::ranges::sort(found, {}, place);
  std::size_t required = 0;
  // From the back, since the last member of a oneof is the one that is set.
  for (std::size_t end = found.size(); end > 0;) {
    const ProtoField& field = *found[end - 1].field;
    std::size_t begin = end - 1;
    while (!field.is_repeated && begin > 0 && found[begin - 1].field == &field) --begin;
    required += field.is_required ? 1 : 0;
    if (field.message != nullptr && field.message->reaches_required &&
        !HasRequiredFields(frame, *field.message, std::span(found).subspan(begin, end - begin)))
      return false;
    while (field.oneof >= 0 && begin > 0 && found[begin - 1].field->oneof == field.oneof) --begin;
    end = begin;
  }
  return required == message.required_fields;
}

}  // namespace

bool ParsesAs(Frame& frame, const ProtoMessage& message, std::string_view bytes) {
  const FieldOccurrence whole{nullptr, bytes, 0};
  return IsWellFormedMessage(frame, message, bytes, kMaxProtoDepth) &&
         (!message.reaches_required || HasRequiredFields(frame, message, {&whole, 1}));
}

}  // namespace partitiond::expr
