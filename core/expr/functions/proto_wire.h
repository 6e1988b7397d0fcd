#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace partitiond::expr {

// Levels of messages and groups below the outermost, as in protobuf's own parsers.
inline constexpr int kMaxProtoDepth = 100;

enum class WireType : std::uint8_t { kVarint, kFixed64, kBytes, kGroup, kGroupEnd, kFixed32 };

// One occurrence of a field.
struct WireRecord {
  std::uint32_t number = 0;
  WireType wire = WireType::kVarint;
  std::uint64_t value = 0;
  std::string_view bytes;  // of a group, those between its tags
};

// Goes through protobuf's encoding without a schema. Any bytes are safe to give it.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes, int depth_left = kMaxProtoDepth)
      : at_(bytes.data()), end_(at_ + bytes.size()), depth_left_(depth_left) {}

  bool done() const { return at_ == end_; }
  // How many records it has read, with those in groups.
  std::size_t steps() const { return steps_; }

  // These give false for what is malformed, and at the end.
  bool Read(WireRecord& record) { return ReadTag(record) && ReadPayload(record); }

  bool ReadNumber(WireType wire, std::uint64_t& value) {
    if (wire == WireType::kVarint) return ReadVarint(value, 10);
    return wire == WireType::kFixed64
               ? ReadFixed<std::uint64_t>(value)
               : wire == WireType::kFixed32 && ReadFixed<std::uint32_t>(value);
  }

 private:
  bool ReadVarint(std::uint64_t& value, int most_bytes) {
    value = 0;
    for (int shift = 0; shift < 7 * most_bytes && !done(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at_++);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return true;
    }
    return false;
  }

  template <class Word>
  bool ReadFixed(std::uint64_t& value) {
    Word word = 0;
    if (static_cast<std::size_t>(end_ - at_) < sizeof word) return false;
    std::memcpy(&word, at_, sizeof word);
    at_ += sizeof word;
    value = word;
    return true;
  }

  bool ReadTag(WireRecord& record) {
    std::uint64_t tag = 0;
    if (!ReadVarint(tag, 5)) return false;
    ++steps_;
    record.number = static_cast<std::uint32_t>(tag) >> 3;
    record.wire = static_cast<WireType>(tag & 7);
    return record.number != 0;
  }

  bool ReadPayload(WireRecord& record) {
    if (record.wire == WireType::kGroup) return ReadGroup(record);
    if (record.wire != WireType::kBytes) return ReadNumber(record.wire, record.value);
    std::uint64_t size = 0;
    if (!ReadVarint(size, 5) || size > static_cast<std::size_t>(end_ - at_)) return false;
    record.bytes = {at_, size};
    at_ += size;
    return true;
  }

  // Kept out of line, so that its recursion does not stop the rest from being inlined.
  [[gnu::noinline]] bool ReadGroup(WireRecord& group) {
    if (--depth_left_ < 0) return false;
    const char* const begin = at_;
    for (WireRecord inner;;) {
      group.bytes = {begin, at_};
      if (!ReadTag(inner)) return false;
      if (inner.wire == WireType::kGroupEnd) {
        ++depth_left_;
        return inner.number == group.number;
      }
      if (!ReadPayload(inner)) return false;
    }
  }

  const char* at_;
  const char* end_;
  int depth_left_;
  std::size_t steps_ = 0;
};

}  // namespace partitiond::expr
