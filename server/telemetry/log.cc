#include "partitiond/telemetry/log.h"

#include <fmt/format.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <string_view>

namespace partitiond::server {
namespace {

// gRPC can quote a peer's headers, so its text is escaped.
void LogForGrpc(gpr_log_func_args* entry) {
  spdlog::log(entry->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::err : spdlog::level::debug,
              "grpc: {}", fmt::format("{:?}", std::string_view(entry->message)));
}

// Short of a crash, Protocol Buffers only complains of requests, and their senders get the error.
void LogForProtobuf(google::protobuf::LogLevel level, const char* file, int line,
                    const std::string& message) {
  if (level == google::protobuf::LOGLEVEL_FATAL) {
    spdlog::critical("protobuf: {}:{}: {}", file, line, message);
  }
}

}  // namespace

void StartLogging(const std::string& level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("partitiond"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(level));
  gpr_set_log_function(LogForGrpc);
  google::protobuf::SetLogHandler(LogForProtobuf);
}

}  // namespace partitiond::server
