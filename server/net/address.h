#pragma once

#include <string>
#include <string_view>

// An address is host:port or unix:PATH.
namespace partitiond::net {

inline constexpr std::string_view kUnixPrefix = "unix:";

inline bool IsUnix(std::string_view address) { return address.starts_with(kUnixPrefix); }
bool IsAddress(std::string_view text);

// Without the brackets of an IPv6 address.
std::string HostOf(std::string_view address);
std::string PortOf(std::string_view address);
// Leaves a Unix address as it is.
std::string WithPort(const std::string& address, int port);

// Whether only this machine can reach it. No name but "localhost" is taken on trust.
bool IsLocal(std::string_view address);

}  // namespace partitiond::net
