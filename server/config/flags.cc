#include "partitiond/config/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "partitiond/base/error.h"

namespace partitiond::server {
namespace {

// Protocol Buffers and Arrow's 32-bit offsets both stop short of 2 GiB.
constexpr std::size_t kMaxBufferBytes = (std::size_t{1} << 31) - 1;
constexpr std::size_t kMaxMemoryBytes = std::size_t{1} << 40;

bool IsHostAndPort(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return false;
  std::uint16_t port = 0;
  const char* end = address.data() + address.size();
  const auto [stop, error] = std::from_chars(address.data() + colon + 1, end, port);
  return error == std::errc() && stop == end &&
         std::ranges::all_of(address.substr(0, colon), [](char letter) {
           return absl::ascii_isalnum(letter) ||
                  std::string_view(".-_:[]%").find(letter) != std::string_view::npos;
         });
}

std::string CheckAddress(const std::string& address) {
  const bool valid = address.starts_with("unix:") ? address != "unix:" : IsHostAndPort(address);
  return valid ? "" : Quoted(address) + " is neither host:port nor unix:PATH";
}

// Adds flags under one heading of the help.
class FlagGroup {
 public:
  FlagGroup(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  template <class T>
  CLI::Option* Add(const std::string& name, T& value, const std::string& help) {
    return app_.add_option("--" + name, value, help)
        ->envname("PARTITIOND_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}})))
        ->capture_default_str()
        ->group(heading_);
  }

  void Count(const std::string& name, unsigned& value, std::int64_t least, std::int64_t most,
             const std::string& help) {
    Add(name, value, help)->type_name("N")->check(CLI::Range(least, most).description(""));
  }

  void Size(const std::string& name, std::size_t& value, std::size_t least, std::size_t most,
            const std::string& help) {
    CLI::Option* option = Add(name, value, help)
                              ->type_name("SIZE")
                              ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
                              ->check(CLI::Range(least, most).description(""));
    if (value % Settings::kMiB == 0) {
      option->default_str(std::to_string(value / Settings::kMiB) + "MiB");
    }
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

void AddServingFlags(FlagGroup flags, Settings& settings) {
  flags.Add("listen", settings.listen, "Where to serve gRPC: host:port or unix:PATH; repeatable")
      ->type_name("ADDR")
      ->delimiter(',')
      ->check(CheckAddress);
  flags.Add("metrics-listen", settings.metrics_listen, "Where to serve /metrics, or \"off\"")
      ->type_name("ADDR")
      ->check([](const std::string& text) { return text == "off" ? "" : CheckAddress(text); });
  flags.Add("log-level", settings.log_level, "The least severe messages to log")
      ->transform(CLI::IsMember({"debug", "info", "warning", "error", "off"}, CLI::ignore_case));
  flags.Add("simd-target", settings.simd_target,
            "The widest instruction set to use, such as AVX2; by default the processor's best");
  flags.Count("drain-seconds", settings.drain_seconds, 0, 3600,
              "How long calls may go on after SIGTERM");
  flags.Count("workers", settings.workers, 1, 1024, "Threads for large batches");
  flags.Size("max-inline-bytes", settings.max_inline_bytes, 0, kMaxBufferBytes,
             "The largest request that is answered without waiting for a worker");
  flags.Size("max-idle-inline-bytes", settings.max_idle_inline_bytes, 0, kMaxBufferBytes,
             "The same while no other batch is being worked on");
  flags.Size("plan-cache-bytes", settings.plan_cache_bytes, 0, kMaxMemoryBytes,
             "Memory for compiled specs");
}

void AddLimitFlags(FlagGroup flags, Settings& settings) {
  Limits& limits = settings.limits;
  flags.Size("max-message-bytes", settings.max_message_bytes, 1, kMaxBufferBytes, "One request");
  flags.Size("max-reply-bytes", settings.max_reply_bytes, 1, kMaxBufferBytes, "One reply");
  flags.Size("max-spec-bytes", limits.max_spec_bytes, 1, kMaxBufferBytes, "The text of a spec");
  flags.Count("max-rows", limits.max_rows, 1, std::int64_t{1} << 31, "Rows in a batch");
  flags.Count("max-columns", limits.max_columns, 1, 1 << 20,
              "Columns in a batch, and fields in a spec");
  flags.Count("max-nesting", limits.max_nesting, 1, 100,
              "Levels of structs in a schema or a batch");
  flags.Size("max-column-bytes", limits.max_column_bytes, 1, kMaxBufferBytes,
             "One column's values, once dictionaries and views are resolved");
  flags.Size("max-batch-memory", settings.max_batch_memory, 1, kMaxMemoryBytes,
             "Memory to work on one batch, its request and reply included");
  flags.Size("max-working-memory", settings.max_working_memory, 1, kMaxMemoryBytes,
             "The same for all batches together");
  flags.Size("max-transport-memory", settings.max_transport_memory, 1, kMaxMemoryBytes,
             "gRPC's own buffers; past this it resets streams");
  flags.Count("max-queued-batches", settings.max_queued_batches, 1, 1 << 20,
              "Batches that wait for a worker");
}

void CheckTogether(const Settings& settings) {
  // Otherwise a batch that can never fit would be told to try again.
  if (settings.max_batch_memory > settings.max_working_memory) {
    throw CLI::ValidationError("--max-batch-memory", "must not be above --max-working-memory");
  }
  if (settings.max_message_bytes > settings.max_transport_memory) {
    throw CLI::ValidationError("--max-message-bytes", "must not be above --max-transport-memory");
  }
}

}  // namespace

std::variant<Settings, Exit> ParseFlags(int argc, const char* const* argv, std::ostream& out,
                                        std::ostream& err) {
  Settings settings;
  CLI::App app("Tells a table's writers, over gRPC, which partition each row belongs in.",
               "partitiond");
  app.footer("A SIZE is a number of bytes, or has a unit: 512KiB, 64MiB, 1GB.");
  app.set_version_flag("--version", "partitiond " PARTITIOND_VERSION);
  AddServingFlags({app, "Serving"}, settings);
  AddLimitFlags({app, "Limits"}, settings);
  try {
    app.parse(argc, argv);
    CheckTogether(settings);
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error, out, err) == 0 ? 0 : 2};
  }
  return settings;
}

}  // namespace partitiond::server
