#include "partitiond/column/names.h"

#include <absl/strings/ascii.h>
#include <unicase.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace partitiond {

bool SameButForCase(std::string_view left, std::string_view right) {
  for (std::size_t at = 0; at < left.size() && at < right.size(); ++at) {
    if (((left[at] | right[at]) & 0x80) != 0) return FoldCase(left) == FoldCase(right);
    if (absl::ascii_tolower(left[at]) != absl::ascii_tolower(right[at])) return false;
  }
  return left.size() == right.size();
}

std::string FoldCase(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isascii))
    return absl::AsciiStrToLower(std::string(text));
  std::size_t size = 0;
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> folded(
      u8_casefold(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), nullptr, nullptr,
                  nullptr, &size),
      std::free);
  return {folded.get(), folded.get() + size};
}

}  // namespace partitiond
