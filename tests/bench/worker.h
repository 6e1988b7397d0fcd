#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// The C++ side of the benchmarks. contenders.py drives it, and does the timing.
namespace partitiond::bench {

struct Setting {
  std::filesystem::path data;
  std::string server;
  std::string exchange_dir;
};

class Job {
 public:
  virtual ~Job() = default;
  // Does the work once, and keeps the result.
  virtual void Run() = 0;
  // The last result. Not timed.
  virtual std::vector<std::int32_t> Answer() const = 0;
};

using Jobs = std::map<std::string, std::function<std::unique_ptr<Job>(const Setting&)>>;

template <class SomeJob>
std::unique_ptr<Job> Make(const Setting& setting) {
  return std::make_unique<SomeJob>(setting);
}

// One for each suite.
Jobs ExpressionJobs();
Jobs IcebergJobs();
Jobs InterfaceJobs();
Jobs PaimonJobs();
Jobs RoundTripJobs();
Jobs ShapeJobs();
Jobs SortJobs();
Jobs TransformJobs();

template <class T>
std::vector<T> ReadValues(const std::filesystem::path& file) {
  std::vector<T> values(std::filesystem::file_size(file) / sizeof(T));
  std::ifstream(file, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <class T>
T ValueOrThrow(absl::StatusOr<T> result) {
  ThrowIfError(result.status());
  return *std::move(result);
}

}  // namespace partitiond::bench
