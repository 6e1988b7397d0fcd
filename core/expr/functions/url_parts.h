#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace partitiond::expr {

// A URL with a scheme and a host. Letters keep their case.
struct UrlParts {
  std::string_view scheme;
  std::string_view user;  // with its "@"
  std::string_view host;  // in ASCII, with no needless escape
  std::string_view port;
  // The path, query and fragment as written. Any bytes are valid here once they are escaped.
  std::string_view rest;

  bool operator==(const UrlParts&) const = default;
};

// Null for a URL that is not valid. The parts refer to `text`, and the host perhaps to `scratch`.
std::optional<UrlParts> SplitUrl(std::string_view text, std::string& scratch);

// SplitUrl's two routes. The first is quick, and gives null for all but the plainest URLs.
std::optional<UrlParts> SplitPlainUrl(std::string_view text);
std::optional<UrlParts> SplitAnyUrl(std::string_view text, std::string& scratch);

// Copies a path, query or user with each byte spelled one way: plain if it is unreserved, escaped
// in upper case if it was escaped or may not appear. Writes at most three bytes for one; gives the
// end.
char* NormalizeUrlEscapes(std::string_view text, char* out);

}  // namespace partitiond::expr
