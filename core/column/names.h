#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Forgiving comparisons of what people type.
namespace partitiond {

// By Unicode's case folding.
bool SameButForCase(std::string_view left, std::string_view right);

// Text that is equal exactly for texts that are SameButForCase.
std::string FoldCase(std::string_view text);

// "; did you mean X?" for the nearest of `known`, or empty if none is near.
std::string Suggestion(std::string_view name, std::span<const std::string> known);

// The position of the only name that equals `name`, or else of the only one in another letter case.
std::optional<std::size_t> FindAsTyped(std::string_view name, std::span<const std::string> known);

constexpr bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

constexpr std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view WithoutBom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

}  // namespace partitiond
