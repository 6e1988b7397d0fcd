#include "partitiond/wire/bytes.h"

#include <algorithm>

#include "partitiond/kernels/scalar.h"
#include "partitiond/kernels/text.h"

namespace partitiond::wire {

std::string Excerpt(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view kEllipsis = "...";
  std::string excerpt(text.substr(0, max_bytes));
  if (text.size() > max_bytes) {
    std::size_t kept = max_bytes - kEllipsis.size();
    while (kept > 0 && kernels::IsContinuationByte(text[kept])) --kept;
    excerpt.replace(kept, std::string::npos, kEllipsis);
  }
  if (!kernels::IsUtf8(excerpt)) {
    std::ranges::replace_if(excerpt, [](char byte) { return (byte & 0x80) != 0; }, '?');
  }
  return excerpt;
}

}  // namespace partitiond::wire
