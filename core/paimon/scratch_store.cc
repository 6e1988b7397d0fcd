#include "partitiond/paimon/scratch_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <system_error>

#include "partitiond/base/error.h"

namespace partitiond::paimon {
namespace {

constexpr std::string_view kFolderPrefix = "partitiond-index-";
constexpr std::size_t kMiB = std::size_t{1} << 20;
// Two write buffers, the block cache, and the Bloom filters of a young store's few files.
constexpr std::size_t kStartingMemory = 32 * kMiB;
// The filters of all the files that it may come to have open.
constexpr std::size_t kGrowingMemory = 32 * kMiB;
// What LevelDB adds to a key.
constexpr std::size_t kEntryOverhead = sizeof(PlaceId) + 12;

std::string LastError() { return std::generic_category().message(errno); }

absl::Status ScratchFailure(std::string_view cause) {
  return Error(
      {.reason = Reason::kLimitExceeded,
       .cause = fmt::format("the scratch directory cannot be used (--scratch-dir): {}", cause),
       .limit = "scratch-dir"});
}

absl::Status Checked(const leveldb::Status& status) {
  return status.ok() ? absl::OkStatus() : ScratchFailure(status.ToString());
}

class UnmappedFile final : public leveldb::RandomAccessFile {
 public:
  explicit UnmappedFile(int descriptor) : descriptor_(descriptor) {}
  ~UnmappedFile() override { close(descriptor_); }

  leveldb::Status Read(std::uint64_t offset, std::size_t size, leveldb::Slice* result,
                       char* buffer) const override {
    const ssize_t count = pread(descriptor_, buffer, size, offset);
    if (count < 0) return leveldb::Status::IOError(LastError());
    *result = leveldb::Slice(buffer, count);
    return leveldb::Status::OK();
  }

 private:
  int descriptor_;
};

// LevelDB would map its files, which would put all of them in the process's resident memory.
class UnmappedEnv final : public leveldb::EnvWrapper {
 public:
  UnmappedEnv() : EnvWrapper(Env::Default()) {}

  leveldb::Status NewRandomAccessFile(const std::string& name,
                                      leveldb::RandomAccessFile** file) override {
    const int descriptor = open(name.c_str(), O_RDONLY | O_CLOEXEC);
    *file = descriptor < 0 ? nullptr : new UnmappedFile(descriptor);
    return descriptor < 0 ? leveldb::Status::IOError(name, LastError()) : leveldb::Status::OK();
  }
};

absl::StatusOr<std::string> MakeFolder(const std::string& scratch_dir) {
  std::string folder = fmt::format("{}/{}XXXXXX", scratch_dir, kFolderPrefix);
  if (mkdtemp(folder.data()) == nullptr) return ScratchFailure(LastError());
  return folder;
}

class LevelStore final : public ScratchStore {
 public:
  explicit LevelStore(std::shared_ptr<MemoryBudget> disk) : disk_(std::move(disk)) {}

  ~LevelStore() override {
    database_.reset();
    if (!folder_.empty()) leveldb::DestroyDB(folder_, {});
    if (disk_ != nullptr) disk_->Release(disk_bytes_);
  }

  absl::Status Open(const std::string& scratch_dir) {
    PARTITIOND_ASSIGN_OR_RETURN(folder_, MakeFolder(scratch_dir));
    leveldb::Options options;
    options.create_if_missing = true;
    options.env = &environment_;
    options.block_cache = cache_.get();
    options.filter_policy = filter_.get();
    options.compression = leveldb::kNoCompression;
    options.write_buffer_size = 8 * kMiB;
    options.max_file_size = 4 * kMiB;
    options.max_open_files = 128;
    leveldb::DB* database = nullptr;
    const leveldb::Status status = leveldb::DB::Open(options, folder_, &database);
    database_.reset(database);
    return Checked(status);
  }

  void ReserveToGrow() override {
    if (growing_memory_) return;
    const WorkScope scope(budget_);
    growing_memory_.emplace(kGrowingMemory);
  }

  absl::StatusOr<PlaceId> Get(std::string_view key) const override {
    std::string value;
    const leveldb::Status status = database_->Get({}, {key.data(), key.size()}, &value);
    if (status.IsNotFound()) return kNoPlace;
    PARTITIOND_RETURN_IF_ERROR(Checked(status));
    PlaceId place = 0;
    value.copy(reinterpret_cast<char*>(&place), sizeof place);
    return place;
  }

  absl::Status Put(std::span<const Entry> entries) override {
    std::size_t bytes = 0;
    std::size_t new_bytes = 0;
    for (const Entry& entry : entries) {
      bytes += entry.key.size() + kEntryOverhead;
      new_bytes += entry.is_new ? entry.key.size() + kEntryOverhead : 0;
    }
    // The batch, and its copy in the write buffer, which takes it whole.
    const Reservation copies(4 * bytes);
    if (disk_ != nullptr)
      PARTITIOND_RETURN_IF_ERROR(disk_->Charge(new_bytes, "the disk space needed"));
    disk_bytes_ += new_bytes;
    leveldb::WriteBatch batch;
    for (const auto& [key, place, is_new] : entries) {
      batch.Put({key.data(), key.size()}, {reinterpret_cast<const char*>(&place), sizeof place});
    }
    return Checked(database_->Write({}, &batch));
  }

 private:
  std::shared_ptr<MemoryBudget> budget_ = WorkScope::CurrentBudget();
  Reservation starting_memory_{kStartingMemory};
  std::optional<Reservation> growing_memory_;
  std::shared_ptr<MemoryBudget> disk_;
  std::size_t disk_bytes_ = 0;
  std::string folder_;
  UnmappedEnv environment_;
  std::unique_ptr<leveldb::Cache> cache_{leveldb::NewLRUCache(4 * kMiB)};
  std::unique_ptr<const leveldb::FilterPolicy> filter_{leveldb::NewBloomFilterPolicy(10)};
  std::unique_ptr<leveldb::DB> database_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ScratchStore>> ScratchStore::Create(const IndexRoom& room) {
  const WorkScope scope(room.scratch_memory);
  auto store = std::make_unique<LevelStore>(room.scratch_bytes);
  PARTITIOND_RETURN_IF_ERROR(store->Open(room.scratch_dir));
  return store;
}

absl::Status ScratchStore::DeleteAbandoned(const std::string& scratch_dir) {
  // The new folder proves that the directory can be written, and goes with the others.
  PARTITIOND_RETURN_IF_ERROR(MakeFolder(scratch_dir).status());
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(scratch_dir, error)) {
    if (entry.path().filename().string().starts_with(kFolderPrefix) && !entry.is_symlink())
      leveldb::DestroyDB(entry.path(), {});
  }
  return error ? ScratchFailure(error.message()) : absl::OkStatus();
}

}  // namespace partitiond::paimon
