#include "output_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "console.h"

namespace partitiond::cli {
namespace {

namespace fs = std::filesystem;

absl::Status CannotWrite(const std::string& path, std::string_view why) {
  return UsageError(fmt::format("cannot write \"{}\": {}", path, why));
}

mode_t ModeFor(const fs::path& path) {
  if (struct stat old = {}; stat(path.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::At(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) return CannotWrite(path, error.message());
  const fs::file_status status = fs::status(target, error);
  if (path == "-" || !target.has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    return CannotWrite(path, "it must be a regular file");
  if (access(target.parent_path().c_str(), W_OK | X_OK) != 0 ||
      (fs::exists(status) && access(target.c_str(), W_OK) != 0)) {
    return CannotWrite(path, std::strerror(errno));
  }
  return OutputFile(target);
}

absl::Status OutputFile::Replace(absl::FunctionRef<void(std::FILE*)> write) const {
  std::string draft = path_.parent_path() / ".partitionctl-XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return CannotWrite(path_, std::strerror(errno));
  std::FILE* file = fdopen(descriptor, "wb");
  if (file != nullptr) write(file);
  const bool replaced = file != nullptr && std::fflush(file) == 0 && std::ferror(file) == 0 &&
                        fchmod(descriptor, ModeFor(path_)) == 0 && fsync(descriptor) == 0 &&
                        std::rename(draft.c_str(), path_.c_str()) == 0;
  absl::Status status = replaced ? absl::OkStatus() : CannotWrite(path_, std::strerror(errno));
  if (!replaced) unlink(draft.c_str());
  if (file != nullptr) std::fclose(file);
  return status;
}

}  // namespace partitiond::cli
