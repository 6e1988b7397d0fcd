#include "partitiond/expr/functions/letter_case.h"

#include <unicase.h>

#include <new>

#include "partitiond/expr/functions/code_points.h"

namespace partitiond::expr {
namespace {

// IsSpecial covers the code points that map to several, or by their neighbours.
struct ToUpperCase {
  static constexpr char kFirstChanged = 'a';
  static constexpr auto kMapOne = uc_toupper;
  static constexpr auto kMapText = u8_toupper;
  static bool IsSpecial(ucs4_t c) {
    return c == 0xdf || c == 0x149 || c == 0x1f0 || c == 0x390 || c == 0x3b0 || c == 0x587 ||
           (c >= 0x1e96 && c <= 0x1e9a) || (c >= 0x1f50 && c <= 0x1ffc) ||
           (c >= 0xfb00 && c <= 0xfb17);
  }
};

struct ToLowerCase {
  static constexpr char kFirstChanged = 'A';
  static constexpr auto kMapOne = uc_tolower;
  static constexpr auto kMapText = u8_tolower;
  static bool IsSpecial(ucs4_t c) { return c == 0x130 || c == 0x3a3; }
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
    const ucs4_t code_point = TakeCodePoint(rest);
    if (Mapping::IsSpecial(code_point)) {
      if (Mapping::kMapText(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(),
                            nullptr, nullptr, reinterpret_cast<std::uint8_t*>(room),
                            &room_size) == nullptr)
        throw std::bad_alloc();
      return room_size;
    }
    next = PutCodePoint(Mapping::kMapOne(code_point), next);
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
