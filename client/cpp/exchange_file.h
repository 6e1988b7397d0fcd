#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include "partitiond/client/wire.h"

// The library's own.
namespace partitiond::client {

// A file in the exchange directory. It is locked while it lives, and is removed when it is
// destroyed or the process exits, though never by a forked child.
class ExchangeFile {
 public:
  static absl::StatusOr<std::unique_ptr<ExchangeFile>> Create(const std::string& directory);
  // Removes the files that no client holds.
  static void RemoveAbandoned(const std::string& directory);

  ExchangeFile(const ExchangeFile&) = delete;
  ExchangeFile& operator=(const ExchangeFile&) = delete;
  ~ExchangeFile();

  std::string name() const { return path_.filename(); }
  // Whether it is this process's, and is still in the directory.
  bool IsUsable() const;
  // False if there is no room.
  bool Write(const FileContent& content);
  // Puts it back, under its name and with its content. False unless it had been removed.
  bool Restore();

 private:
  explicit ExchangeFile(std::filesystem::path path);
  static void RemoveAllAtExit();
  absl::Status Open();
  void Remove() const;
  void SpeedUpIfBusy(std::size_t written);

  const std::filesystem::path path_;
  const pid_t owner_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
  std::size_t sped_up_size_ = 0;
  int slow_writes_ = 0;  // large ones that went past `sped_up_size_`
};

}  // namespace partitiond::client
