#pragma once

#include <string>

namespace partitiond {

// For a number that a person typed, before it goes to a parser that would take 010 for octal.
inline void DropLeadingZeros(std::string& text) {
  while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.erase(0, 1);
}

}  // namespace partitiond
