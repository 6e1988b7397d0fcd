#include "partitiond/expr/functions/json_members.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "partitiond/base/array.h"
#include "partitiond/column/names.h"
#include "partitiond/expr/functions/code_points.h"
#include "partitiond/expr/functions/digit_table.h"

namespace partitiond::expr {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr int kMaxJsonDepth = 256;

// Removes an escape such as \u00e9.
std::optional<ucs4_t> TakeEscapedUnit(std::string_view& text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  const int unit = (HexPairValue(&text[2]) * 256) | HexPairValue(&text[4]);
  text.remove_prefix(6);
  return unit < 0 ? std::nullopt : std::optional<ucs4_t>(unit);
}

constexpr std::uint64_t kJsonOnes = 0x0101010101010101;

std::uint64_t JsonWordAt(const char* at) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof(word));
  return word;
}

// Each Skip gives the end of what starts at `at`, or null if that is malformed. They check no
// bounds, because every text ends in a bracket, which stops them, and padding follows.
const char* SkipJsonBlanks(const char* at) {
  while (*at <= ' ' && IsBlank(*at)) ++at;
  return at;
}

const char* SkipJsonDigits(const char* at) {
  const char* const begin = at;
  std::uint64_t stops = 0;
  for (; stops == 0; at += std::countr_zero(stops) / 8) {
    const std::uint64_t values = JsonWordAt(at) ^ (kJsonOnes * '0');
    stops = (values | (values + (kJsonOnes * (0x80 - 10)))) & (kJsonOnes << 7);
  }
  return at == begin ? nullptr : at;
}

// A number, true, false or null. simdjson would refuse a number that no machine type holds.
[[gnu::always_inline]] inline const char* SkipJsonBare(const char* at) {
  if (*at > '9') {
    if (std::memcmp(at, "true", 4) == 0 || std::memcmp(at, "null", 4) == 0) return at + 4;
    return std::memcmp(at, "false", 5) == 0 ? at + 5 : nullptr;
  }
  if (*at == '-') ++at;
  at = *at == '0' ? at + 1 : SkipJsonDigits(at);
  if (at != nullptr && *at == '.') at = SkipJsonDigits(at + 1);
  if (at != nullptr && (*at == 'e' || *at == 'E'))
    at = SkipJsonDigits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1));
  return at;
}

// Reads an object that has no escapes in one pass. For a row's worth of text, that takes less than
// simdjson needs to start. Whatever it gives up on is left to simdjson.
class PlainJsonReader {
 public:
  PlainJsonReader(const char* end, Vector<JsonMembers::Member>& members)
      : end_(end), members_(members) {}

  template <bool kIsTop>
  const char* SkipObject(const char* at, int depth) {
    if (depth > kMaxJsonDepth) return nullptr;
    at = SkipJsonBlanks(at + 1);
    if (*at == '}') return at + 1;
    while (*at == '"') {
      const char* const key = at;
      const char* const key_end = SkipKey(key);
      if (key_end == nullptr) return nullptr;
      at = SkipJsonBlanks(key_end);
      if (*at != ':') return nullptr;
      const char* const value = SkipJsonBlanks(at + 1);
      at = SkipValue(value, depth);
      if (at == nullptr || at == end_) return nullptr;
      if constexpr (kIsTop) {
        const int quotes = *value == '"' ? 1 : 0;
        JsonMembers::Member& member = members_.emplace_back();
        member.key = {key + 1, key_end - 1};
        member.value = {value + quotes, at - quotes};
        member.is_null = *value == 'n';
      }
      at = SkipJsonBlanks(at);
      if (*at != ',') return *at == '}' ? at + 1 : nullptr;
      at = SkipJsonBlanks(at + 1);
    }
    return nullptr;
  }

 private:
  const char* SkipArray(const char* at, int depth) {
    if (depth > kMaxJsonDepth) return nullptr;
    at = SkipJsonBlanks(at + 1);
    if (*at == ']') return at + 1;
    while (true) {
      at = SkipValue(at, depth);
      if (at == nullptr || at == end_) return nullptr;
      at = SkipJsonBlanks(at);
      if (*at != ',') return *at == ']' ? at + 1 : nullptr;
      at = SkipJsonBlanks(at + 1);
    }
  }

  [[gnu::always_inline]] const char* SkipValue(const char* at, int depth) {
    if (*at == '"') return SkipString(at);
    if (*at == '{') return SkipObject<false>(at, depth + 1);
    return *at == '[' ? SkipArray(at, depth + 1) : SkipJsonBare(at);
  }

  // Keys are short and the same in most rows, so a loop's branch foretells where they end.
  [[gnu::always_inline]] const char* SkipKey(const char* at) const {
    for (++at; at < end_; ++at) {
      if (*at == '"') return at + 1;
      if (*at == '\\' || static_cast<unsigned char>(*at) < ' ') break;
    }
    return nullptr;
  }

  // Looks at eight bytes at once for the first quote, backslash or control character.
  [[gnu::always_inline]] const char* SkipString(const char* at) const {
    for (++at; at < end_; at += 8) {
      const std::uint64_t word = JsonWordAt(at);
      const std::uint64_t stops =
          (((word ^ (kJsonOnes * '"')) - kJsonOnes) | ((word ^ (kJsonOnes * '\\')) - kJsonOnes) |
           (word - kJsonOnes * ' ')) &
          ~word & (kJsonOnes << 7);
      if (stops == 0) continue;
      at += std::countr_zero(stops) / 8;
      return at < end_ && *at == '"' ? at + 1 : nullptr;
    }
    return nullptr;
  }

  const char* end_;
  Vector<JsonMembers::Member>& members_;
};

}  // namespace

char* ResolveJsonEscapes(std::string_view text, char* out) {
  static constexpr DigitTable kLetters{"\"\\/bfnrt"};
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  while (!text.empty()) {
    if (text.front() != '\\') {
      *out++ = text.front();
      text.remove_prefix(1);
    } else if (text.size() > 1 && kLetters.Has(text[1])) {
      *out++ = kMeanings[kLetters[text[1]]];
      text.remove_prefix(2);
    } else {
      std::optional<ucs4_t> code_point = TakeEscapedUnit(text);
      if (!code_point) return nullptr;
      if (IsSurrogate(*code_point)) {
        const ucs4_t low = TakeEscapedUnit(text).value_or(0);
        if (!IsSurrogatePair(*code_point, low)) return nullptr;
        code_point = JoinSurrogates(*code_point, low);
      }
      out = PutCodePoint(*code_point, out);
    }
  }
  return out;
}

// simdjson takes the byte after a text that ends too soon for one more token. In a column that is
// the next row's, so a walk must finish exactly at the end, and all damage has the same cause.
class JsonMembers::Walker {
 public:
  explicit Walker(std::span<const char> buffer) : buffer_end_(buffer.data() + buffer.size()) {}

  Cause Read(std::string_view text) {
    members_.clear();
    text = Trimmed(WithoutBom(text));
    is_object_ = text.starts_with('{') && text.ends_with('}');
    if (!is_object_ || static_cast<std::size_t>(buffer_end_ - text.data()) <
                           text.size() + simdjson::SIMDJSON_PADDING)
      text = PaddedCopy(text);
    end_ = text.data() + text.size();
    if (is_object_ && PlainJsonReader(end_, members_).SkipObject<true>(text.data(), 1) == end_)
      return nullptr;

    members_.clear();
    Reserve(text.size());
    has_escapes_ = text.find('\\') != std::string_view::npos;
    next_unescaped_ = unescaped_.data();
    if (WalkDocument(text)) return nullptr;
    return "the text is not valid JSON, or nests deeper than the limit of 256 levels";
  }

  bool is_object() const { return is_object_; }
  std::span<const Member> members() const { return members_; }

 private:
  void Reserve(std::size_t bytes) {
    if (bytes <= unescaped_.size()) return;
    bytes = std::bit_ceil(bytes);
    // simdjson takes four bytes of index and under two of strings for each byte.
    memory_.emplace(6 * bytes);
    if (parser_.allocate(bytes) != simdjson::SUCCESS) throw std::bad_alloc();
    unescaped_.resize(bytes);
  }

  // What is not an object is put in brackets, to be walked like any other value.
  std::string_view PaddedCopy(std::string_view text) {
    copy_.clear();
    if (!is_object_) copy_.push_back('[');
    copy_.insert(copy_.end(), text.begin(), text.end());
    if (!is_object_) copy_.push_back(']');
    const std::size_t size = copy_.size();
    copy_.resize(size + simdjson::SIMDJSON_PADDING, ' ');
    return {copy_.data(), size};
  }

  bool WalkDocument(std::string_view text) {
    if (parser_.iterate(text, text.size() + simdjson::SIMDJSON_PADDING).get(document_))
      return false;
    const bool is_whole = is_object_ ? WalkObject<true>(document_.get_object(), 1)
                                     : WalkArray(document_.get_array(), 0) == 1;
    return is_whole && document_.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

  template <bool kIsTop>
  bool WalkObject(simdjson::simdjson_result<ondemand::object> opened, int depth) {
    if (depth > kMaxJsonDepth || opened.error()) return false;
    ondemand::object object = opened.value_unsafe();
    for (auto next : object) {
      ondemand::field field;
      if (std::move(next).get(field)) return false;
      std::string_view value = field.value().raw_json_token();
      std::string_view key;
      if (kIsTop || has_escapes_) {
        const char* key_end = value.data();
        while (*--key_end != '"') {
        }
        key = {field.key().raw(), key_end};
        if (!Unescape(key)) return false;
      }
      const char* const begin = value.data();
      if (!WalkValue(field.value(), value, depth)) return false;
      if constexpr (kIsTop) {
        if (*begin == '{' || *begin == '[') {
          const char* after = nullptr;
          if (document_.current_location().get(after) || after < begin) return false;
          value = Trimmed({begin, after});
        }
        members_.push_back({key, value, *begin == 'n'});
      }
    }
    return true;
  }

  // Gives the number of elements, or -1. Returning an optional stalls the processor here.
  std::ptrdiff_t WalkArray(simdjson::simdjson_result<ondemand::array> opened, int depth) {
    if (depth > kMaxJsonDepth || opened.error()) return -1;
    ondemand::array array = opened.value_unsafe();
    std::ptrdiff_t count = 0;
    for (auto next : array) {
      ondemand::value element;
      if (std::move(next).get(element)) return -1;
      std::string_view token = element.raw_json_token();
      if (!WalkValue(element, token, depth)) return -1;
      ++count;
    }
    return count;
  }

  // Turns the value's first token into its text, unless it is an object or an array.
  [[gnu::always_inline]] bool WalkValue(ondemand::value& value, std::string_view& token,
                                        int depth) {
    if (token.data() >= end_) return false;
    if (token.front() == '{') return WalkObject<false>(value.get_object(), depth + 1);
    if (token.front() == '[') return WalkArray(value.get_array(), depth + 1) >= 0;
    while (IsBlank(token.back())) token.remove_suffix(1);
    if (token.front() != '"') return SkipJsonBare(token.data()) == token.data() + token.size();
    token = {token.data() + 1, token.size() - 2};
    return value.get_raw_json_string().error() == simdjson::SUCCESS && Unescape(token);
  }

  bool Unescape(std::string_view& text) {
    if (!has_escapes_ || text.find('\\') == std::string_view::npos) return true;
    char* const end = ResolveJsonEscapes(text, next_unescaped_);
    if (end == nullptr) return false;
    text = {std::exchange(next_unescaped_, end), end};
    return true;
  }

  const char* buffer_end_;
  ondemand::parser parser_;
  std::optional<Reservation> memory_;
  ondemand::document document_;
  Vector<char> copy_;
  Vector<char> unescaped_;
  char* next_unescaped_ = nullptr;
  const char* end_ = nullptr;
  bool has_escapes_ = false;
  bool is_object_ = false;
  Vector<Member> members_;
};

JsonMembers::JsonMembers(std::span<const char> buffer)
    : walker_(std::make_unique<Walker>(buffer)) {}
JsonMembers::~JsonMembers() = default;

Cause JsonMembers::Read(std::string_view text) { return walker_->Read(text); }
bool JsonMembers::is_object() const { return walker_->is_object(); }
std::span<const JsonMembers::Member> JsonMembers::members() const { return walker_->members(); }

}  // namespace partitiond::expr
