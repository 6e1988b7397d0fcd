#pragma once

#include <array>
#include <string_view>

#include "partitiond/handler/handler.h"

namespace partitiond::server {

inline constexpr std::string_view kHealthService = "grpc.health.v1.Health";
// The two versions have the same wire format. Only the first is listed and described.
inline constexpr std::array<std::string_view, 2> kReflectionServices = {
    "grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection"};

const Method& ReflectionMethod();

}  // namespace partitiond::server
