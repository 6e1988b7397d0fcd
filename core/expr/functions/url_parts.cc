#include "partitiond/expr/functions/url_parts.h"

#include <idn2.h>
#include <uriparser/Uri.h>

#include <algorithm>
#include <memory>
#include <new>

#include "partitiond/expr/functions/code_points.h"
#include "partitiond/expr/functions/digit_table.h"

namespace partitiond::expr {
namespace {

// Of all before the path. uriparser recurses for each byte, and IDNA takes more than linear time.
constexpr std::size_t kMaxUrlHeadBytes = 4096;
constexpr std::size_t kMaxInternationalHostBytes = 1024;

constexpr std::string_view kUrlLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kUnreservedOthers = "0123456789-._~";
constexpr std::string_view kSubDelimiters = "!$&'()*+,;=";
constexpr DigitTable kUrlLetter{kUrlLetters};
constexpr DigitTable kUrlDigit{"0123456789"};
constexpr DigitTable kUnreserved{kUrlLetters, kUnreservedOthers};
constexpr DigitTable kAllowedInHost{kUrlLetters, kUnreservedOthers, kSubDelimiters};
constexpr DigitTable kAllowedInQuery{kUrlLetters, kUnreservedOthers, kSubDelimiters, ":@/?"};
constexpr std::string_view kAuthorityEnds = "/?#";

std::string_view TakeRun(std::string_view& text, const DigitTable& allowed) {
  std::size_t size = 0;
  while (size < text.size() && allowed.Has(text[size])) ++size;
  const std::string_view run(text.data(), size);
  text.remove_prefix(size);
  return run;
}

// The byte that is escaped there, or a negative number.
int EscapedByteAt(std::string_view text, std::size_t at) {
  return text[at] == '%' && at + 2 < text.size() ? HexPairValue(&text[at + 1]) : -1;
}

// Replaces the text of `name` with its IDNA form.
bool ToPunycode(std::string& name) {
  if (name.size() > kMaxInternationalHostBytes || name.find('\0') != std::string::npos)
    return false;
  std::uint8_t* made = nullptr;
  const int error = idn2_lookup_u8(reinterpret_cast<const std::uint8_t*>(name.c_str()), &made,
                                   IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
  const std::unique_ptr<std::uint8_t, decltype(&idn2_free)> owner(made, idn2_free);
  if (error == IDN2_MALLOC) throw std::bad_alloc();
  if (error != IDN2_OK) return false;
  name = reinterpret_cast<const char*>(made);
  // Some characters map to delimiters.
  return std::ranges::all_of(name, [](char byte) { return kAllowedInHost.Has(byte); });
}

bool ConvertHost(std::string_view host, std::string& converted) {
  converted.clear();
  for (std::size_t at = 0; at < host.size(); ++at) {
    const int escaped = EscapedByteAt(host, at);
    if (host[at] == '%' && escaped < 0) return false;
    const bool decodes =
        !host.starts_with('[') &&
        (escaped >= 0x80 || (escaped >= 0 && kUnreserved.Has(static_cast<char>(escaped))));
    converted += decodes ? static_cast<char>(escaped) : host[at];
    if (decodes) at += 2;
  }
  return (std::ranges::all_of(converted, IsAsciiByte) || ToPunycode(converted)) &&
         !converted.empty();
}

bool IsRfc3986Uri(std::string_view text) {
  UriUriA uri;
  const int error = uriParseSingleUriExA(&uri, text.data(), text.data() + text.size(), nullptr);
  if (error == URI_ERROR_MALLOC) throw std::bad_alloc();
  if (error == URI_SUCCESS) uriFreeUriMembersA(&uri);
  return error == URI_SUCCESS;
}

}  // namespace

std::optional<UrlParts> SplitPlainUrl(std::string_view text) {
  const std::size_t size = text.size();
  UrlParts url;
  url.scheme = TakeRun(text, kUrlLetter);
  if (url.scheme.empty() || !text.starts_with("://")) return std::nullopt;
  text.remove_prefix(3);
  url.host = TakeRun(text, kUnreserved);
  if (text.starts_with(':')) {
    text.remove_prefix(1);
    url.port = TakeRun(text, kUrlDigit);
  }
  url.rest = text;
  static constexpr DigitTable kStartsRest{kAuthorityEnds};
  if (url.host.empty() || (!text.empty() && !kStartsRest.Has(text.front())) ||
      size - text.size() > kMaxUrlHeadBytes)
    return std::nullopt;
  return url;
}

std::optional<UrlParts> SplitAnyUrl(std::string_view text, std::string& scratch) {
  const std::size_t colon = text.find_first_of(":/?#");
  if (colon == 0 || colon == std::string_view::npos || text.substr(colon, 3) != "://")
    return std::nullopt;
  const std::size_t user_begin = colon + 3;
  const std::size_t head_size =
      std::min(text.find_first_of(kAuthorityEnds, user_begin), text.size());
  if (head_size > kMaxUrlHeadBytes) return std::nullopt;

  std::string_view authority = text.substr(user_begin, head_size - user_begin);
  UrlParts url{.scheme = text.substr(0, colon),
               .user = authority.substr(0, authority.rfind('@') + 1),
               .rest = text.substr(head_size)};
  authority.remove_prefix(url.user.size());
  const std::size_t host_size = std::min(
      authority.find(':', authority.starts_with('[') ? authority.find(']') : 0), authority.size());
  if (host_size < authority.size()) url.port = authority.substr(host_size + 1);
  if (!ConvertHost(authority.substr(0, host_size), scratch)) return std::nullopt;

  const std::size_t converted_size = scratch.size();
  const std::size_t host_begin = user_begin + url.user.size();
  scratch.insert(0, text.substr(0, host_begin)).append(authority.substr(host_size));
  if (!IsRfc3986Uri(scratch)) return std::nullopt;
  url.host = std::string_view(scratch).substr(host_begin, converted_size);
  return url;
}

std::optional<UrlParts> SplitUrl(std::string_view text, std::string& scratch) {
  const auto is_trimmed = [](char byte) { return static_cast<std::uint8_t>(byte) <= ' '; };
  while (!text.empty() && is_trimmed(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_trimmed(text.back())) text.remove_suffix(1);
  std::optional<UrlParts> url = SplitPlainUrl(text);
  if (!url) url = SplitAnyUrl(text, scratch);
  return url;
}

char* NormalizeUrlEscapes(std::string_view text, char* out) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    char byte = text[at];
    bool is_plain = kAllowedInQuery.Has(byte);
    if (const int escaped = EscapedByteAt(text, at); escaped >= 0) {
      byte = static_cast<char>(escaped);
      is_plain = kUnreserved.Has(byte);
      at += 2;
    }
    if (is_plain) {
      *out++ = byte;
    } else {
      *out++ = '%';
      *out++ = kUpperHexAlphabet[(byte >> 4) & 15];
      *out++ = kUpperHexAlphabet[byte & 15];
    }
  }
  return out;
}

}  // namespace partitiond::expr
