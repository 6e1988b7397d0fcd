#include "partitiond/expr/functions/letter_case.h"

#include <unicase.h>
#include <unictype.h>

#include <new>

#include "partitiond/expr/functions/code_points.h"

namespace partitiond::expr {
namespace {

constexpr ucs4_t kCapitalSigma = 0x3a3;
constexpr ucs4_t kFinalSigma = 0x3c2;

// Unicode's Final_Sigma. libunistring departs from it by ending a word at an apostrophe.
bool EndsWord(std::string_view before, std::string_view after) {
  ucs4_t previous = 0;
  do {
    if (before.empty()) return false;
    std::string_view last = before.substr(before.size() - BytesOfLast(before, 1));
    before.remove_suffix(last.size());
    previous = TakeCodePoint(last);
  } while (uc_is_property_case_ignorable(previous));
  if (!uc_is_property_cased(previous)) return false;
  while (!after.empty()) {
    const ucs4_t next = TakeCodePoint(after);
    if (!uc_is_property_case_ignorable(next)) return !uc_is_property_cased(next);
  }
  return true;
}

// MayExpand covers the code points that map to several.
struct ToUpperCase {
  static constexpr char kFirstChanged = 'a';
  static constexpr bool kHasFinalSigma = false;
  static constexpr auto kMapOne = uc_toupper;
  static constexpr auto kMapText = u8_toupper;
  static bool MayExpand(ucs4_t c) {
    return c == 0xdf || c == 0x149 || c == 0x1f0 || c == 0x390 || c == 0x3b0 || c == 0x587 ||
           (c >= 0x1e96 && c <= 0x1e9a) || (c >= 0x1f50 && c <= 0x1ffc) ||
           (c >= 0xfb00 && c <= 0xfb17);
  }
};

struct ToLowerCase {
  static constexpr char kFirstChanged = 'A';
  static constexpr bool kHasFinalSigma = true;
  static constexpr auto kMapOne = uc_tolower;
  static constexpr auto kMapText = u8_tolower;
  static bool MayExpand(ucs4_t c) { return c == 0x130; }
};

template <class Mapping>
char MapAsciiLetter(char byte) {
  const bool changes = static_cast<std::uint8_t>(byte - Mapping::kFirstChanged) < 26;
  return static_cast<char>(byte ^ (changes ? 0x20 : 0));
}

// Gives the bytes written. With room enough, the library allocates nothing.
template <class Mapping>
std::size_t MapUnicodeLetters(std::string_view text, char* room, std::size_t room_size) {
  char* next = room;
  for (std::string_view rest = text; !rest.empty();) {
    if (IsAsciiByte(rest.front())) {
      *next++ = MapAsciiLetter<Mapping>(rest.front());
      rest.remove_prefix(1);
      continue;
    }
    const char* const begin = rest.data();
    const ucs4_t code_point = TakeCodePoint(rest);
    if (Mapping::MayExpand(code_point)) {
      std::size_t size = room + room_size - next;
      if (Mapping::kMapText(reinterpret_cast<const std::uint8_t*>(begin), rest.data() - begin,
                            nullptr, nullptr, reinterpret_cast<std::uint8_t*>(next),
                            &size) == nullptr)
        throw std::bad_alloc();
      next += size;
    } else if (Mapping::kHasFinalSigma && code_point == kCapitalSigma &&
               EndsWord({text.data(), begin}, rest)) {
      next = PutCodePoint(kFinalSigma, next);
    } else {
      next = PutCodePoint(Mapping::kMapOne(code_point), next);
    }
  }
  return next - room;
}

template <class Mapping>
void WriteInCase(TextWriter& out, std::string_view text) {
  char* room = out.Extend(text.size());
  if (room == nullptr) return;
  char seen = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    seen = static_cast<char>(seen | text[at]);
    room[at] = MapAsciiLetter<Mapping>(text[at]);
  }
  if (IsAsciiByte(seen)) return;

  out.Unwrite(text.size());
  // Unicode promises that no mapping more than triples a text.
  const std::size_t most = 3 * text.size();
  room = out.Extend(most);
  if (room != nullptr) out.Unwrite(most - MapUnicodeLetters<Mapping>(text, room, most));
}

}  // namespace

void WriteUpperCase(TextWriter& out, std::string_view text) { WriteInCase<ToUpperCase>(out, text); }
void WriteLowerCase(TextWriter& out, std::string_view text) { WriteInCase<ToLowerCase>(out, text); }

}  // namespace partitiond::expr
