#include "partitiond/net/address.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace partitiond::net {

bool IsAddress(std::string_view text) {
  if (IsUnix(text)) return text != kUnixPrefix;
  const std::size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return false;
  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, port);
  return error == std::errc() && stop == end &&
         std::ranges::all_of(text.substr(0, colon), [](char letter) {
           return absl::ascii_isalnum(letter) ||
                  std::string_view(".-_:[]%").find(letter) != std::string_view::npos;
         });
}

std::string HostOf(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  return std::string(bracketed ? host.substr(1, host.size() - 2) : host);
}

std::string PortOf(std::string_view address) {
  return std::string(address.substr(address.rfind(':') + 1));
}

std::string WithPort(const std::string& address, int port) {
  if (IsUnix(address)) return address;
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

bool IsLocal(std::string_view address) {
  if (IsUnix(address)) return true;
  const std::string host = absl::AsciiStrToLower(HostOf(address));
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

}  // namespace partitiond::net
