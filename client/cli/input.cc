#include "input.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "console.h"
#include "partitiond/base/error.h"
#include "partitiond/client/row_count.h"

namespace partitiond::cli {
namespace {

constexpr std::size_t kMebibyte = 1 << 20;
constexpr std::size_t kMaxLineBytes = 16 * kMebibyte;
constexpr std::size_t kMaxWholeFileBytes = 512 * kMebibyte;

absl::Status TooLong(std::string_view what, std::size_t limit) {
  return Error(Reason::kLimitExceeded,
               fmt::format("{} is over the limit of {} MiB", what, limit / kMebibyte));
}

}  // namespace

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  InputFile input;
  input.name_ = path == "-" ? "standard input" : fmt::format("\"{}\"", path);
  input.file_.reset(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  struct stat facts = {};
  if (!input.file_ || fstat(fileno(input.file_.get()), &facts) != 0) return input.ReadError(errno);
  if (S_ISDIR(facts.st_mode)) return input.ReadError(EISDIR);
  if (S_ISREG(facts.st_mode)) input.size_ = facts.st_size;
  return input;
}

absl::StatusOr<bool> InputFile::Append(std::string& text, std::size_t count) {
  // A terminal would wait for more after its user has ended the input.
  if (ended()) return false;
  const std::size_t start = text.size();
  text.resize(start + count);
  text.resize(start + std::fread(text.data() + start, 1, count, file_.get()));
  if (std::ferror(file_.get()) != 0) return ReadError(errno);
  return text.size() > start;
}

bool InputFile::is_terminal() const { return isatty(fileno(file_.get())) != 0; }

absl::Status InputFile::ReadError(int error) const {
  return UsageError(fmt::format("cannot read {}: {}", name_, std::strerror(error)));
}

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  PARTITIOND_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  std::string text;
  while (std::max<std::uint64_t>(file.size(), text.size()) <= kMaxWholeFileBytes) {
    PARTITIOND_ASSIGN_OR_RETURN(const bool more, file.Append(text, kMebibyte / 16));
    if (!more) return text;
  }
  return TooLong(Quoted(path), kMaxWholeFileBytes);
}

absl::StatusOr<std::string> ReadTableFile(const std::string& path) {
  if (path == "-") return UsageError("a table's definition must be a file, not standard input");
  return ReadWholeFile(path);
}

absl::Status LineReader::Next(Lines& lines) {
  std::string& text = lines.text;
  text = partial_line_;
  partial_line_.clear();
  lines.first_line = next_line_;

  std::size_t first_end = std::string::npos;
  while (first_end == std::string::npos) {
    const std::size_t searched = text.size();
    PARTITIOND_ASSIGN_OR_RETURN(const bool more, file_.Append(text, batch_bytes_));
    if (!more) return absl::OkStatus();
    first_end = text.find('\n', searched);
    if (std::min(first_end, text.size()) > max_line_bytes_) {
      return TooLong(fmt::format("line {}", next_line_), max_line_bytes_);
    }
  }
  const std::size_t end = file_.ended() ? text.size() : text.rfind('\n') + 1;
  partial_line_.assign(text, end);
  text.resize(end);
  next_line_ += std::ranges::count(text, '\n');
  return absl::OkStatus();
}

LineReader ReadRows(InputFile file, std::size_t batch_bytes) {
  if (file.is_terminal()) PrintMessage("reading JSON rows from the terminal; end them with Ctrl-D");
  return {std::move(file), batch_bytes, kMaxLineBytes};
}

std::uint64_t LineFinder::LineOf(std::uint32_t row) {
  while (rows_passed_ <= row && !rest_.empty()) {
    ++line_;
    if (!client::IsBlankLine(client::TakeLine(rest_))) ++rows_passed_;
  }
  return line_;
}

std::string AtLine(std::uint64_t line, std::string_view column, std::string_view cause) {
  return fmt::format("line {}{}: {}", line, column.empty() ? "" : ", column " + Quoted(column),
                     cause);
}

absl::Status WithLineNumber(const absl::Status& status, const Lines& batch) {
  const std::optional<Fault> fault = FaultOf(status);
  if (!fault || !fault->row) return status;
  return {status.code(), AtLine(LineFinder(batch).LineOf(*fault->row), fault->field, fault->cause)};
}

}  // namespace partitiond::cli
