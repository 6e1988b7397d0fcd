#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace partitiond::cli {

// A file, a pipe or, for the path "-", standard input.
class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::string& path);

  // Appends `count` bytes to `text`, or fewer at the end of the file. False if there were none.
  absl::StatusOr<bool> Append(std::string& text, std::size_t count);
  bool ended() const { return std::feof(file_.get()) != 0; }
  bool is_terminal() const;
  // Zero if it is not known.
  std::uint64_t size() const { return size_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  absl::Status ReadError(int error) const;

  std::string name_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::uint64_t size_ = 0;
};

absl::StatusOr<std::string> ReadWholeFile(const std::string& path);
// The same, for a file that defines a table.
absl::StatusOr<std::string> ReadTableFile(const std::string& path);

// Consecutive whole lines of the input.
struct Lines {
  std::string text;
  std::uint64_t first_line = 1;
};

// Cuts the input at line ends into batches of about `batch_bytes`, or of one longer line.
class LineReader {
 public:
  LineReader(InputFile file, std::size_t batch_bytes, std::size_t max_line_bytes)
      : file_(std::move(file)), batch_bytes_(batch_bytes), max_line_bytes_(max_line_bytes) {}

  // Fills `lines`, reusing its memory. Its text is empty at the end of the input.
  absl::Status Next(Lines& lines);
  const InputFile& file() const { return file_; }

 private:
  InputFile file_;
  std::size_t batch_bytes_;
  std::size_t max_line_bytes_;
  std::string partial_line_;
  std::uint64_t next_line_ = 1;
};

// A reader of a table's rows. At a terminal, it says that it waits for them.
LineReader ReadRows(InputFile file, std::size_t batch_bytes);

// Finds the input's line number for rows of one batch, in which blank lines are not rows.
class LineFinder {
 public:
  explicit LineFinder(const Lines& lines) : rest_(lines.text), line_(lines.first_line - 1) {}

  // Rows must be asked for in ascending order.
  std::uint64_t LineOf(std::uint32_t row);

 private:
  std::string_view rest_;
  std::uint64_t line_;
  std::uint64_t rows_passed_ = 0;
};

// "line 3, column "id": `cause`".
std::string AtLine(std::uint64_t line, std::string_view column, std::string_view cause);
// The server counts rows within a batch, which the user never sees.
absl::Status WithLineNumber(const absl::Status& status, const Lines& batch);

}  // namespace partitiond::cli
