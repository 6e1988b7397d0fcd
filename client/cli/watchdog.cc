#include "watchdog.h"

#include <unistd.h>

#include <cmath>
#include <csignal>
#include <string_view>

#include "flags.h"

namespace partitiond::cli {
namespace {

void GiveUp(int /*signal*/) {
  constexpr std::string_view kMessage = "\npartitionctl: the server stopped reading (--timeout)\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(static_cast<int>(ExitCode::kUnreachable));
}

}  // namespace

Watchdog::Watchdog(double timeout_seconds) {
  std::signal(SIGALRM, GiveUp);
  alarm(static_cast<unsigned>(std::ceil(timeout_seconds)) + 1);
}

Watchdog::~Watchdog() { alarm(0); }

}  // namespace partitiond::cli
