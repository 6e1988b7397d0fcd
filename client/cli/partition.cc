#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "commands.h"
#include "console.h"
#include "input.h"
#include "partitiond/base/error.h"
#include "partitiond/client/group_merger.h"
#include "print_groups.h"
#include "watchdog.h"

namespace partitiond::cli {
namespace {

using client::GroupMerger;

void ReportBadRows(const v1::BadRows& bad, const Lines& batch) {
  LineFinder finder(batch);
  for (int i = 0; i < bad.rows_size(); ++i) {
    const std::uint64_t line = finder.LineOf(bad.rows(i));
    PrintMessage(i < bad.faults_size()
                     ? AtLine(line, bad.faults(i).column(), bad.faults(i).cause())
                     : AtLine(line, "", "not placed (too many bad rows to give each a cause)"));
  }
}

// What the batches answered so far add up to.
class Tally {
 public:
  Tally(GroupMerger::Keep keep, std::vector<std::string> expected_columns)
      : merger_(keep), unseen_columns_(std::move(expected_columns)) {}

  absl::Status Add(const v1::PartitionResult& result, const Lines& batch) {
    absent_columns_.insert(result.absent_columns().begin(), result.absent_columns().end());
    std::erase_if(unseen_columns_, [&](const std::string& column) {
      return std::ranges::count(result.absent_columns(), column) == 0 &&
             std::ranges::count(result.undecided_columns(), column) == 0;
    });
    ReportBadRows(result.bad_rows(), batch);
    bad_rows_ += result.bad_rows().rows_size();
    lacks_sort_order_ = result.has_sort_order_id() && result.sort_order_id() == 0;
    bytes_ += batch.text.size();
    return merger_.Add(result);
  }

  void ShowProgress(std::uint64_t input_bytes) const {
    const std::string amount = input_bytes < bytes_ || input_bytes == 0
                                   ? fmt::format("{} MiB", WithCommas(bytes_ >> 20))
                                   : fmt::format("{}%", 100 * bytes_ / input_bytes);
    cli::ShowProgress(fmt::format("{} read: {} in {}", amount, Counted(merger_.row_count(), "row"),
                                  Counted(merger_.group_count(), "partition")));
  }

  // A misspelt name must not send every row to the null partition.
  absl::Status CheckColumnsSeen() const {
    const auto missing = std::ranges::find_first_of(unseen_columns_, absent_columns_);
    if (missing == unseen_columns_.end()) return absl::OkStatus();
    return Error(Reason::kMissingColumn,
                 "no row has it: check its spelling, or allow that with --may-be-absent", *missing);
  }

  absl::Status CheckAllPlaced() const {
    if (bad_rows_ == 0) return absl::OkStatus();
    return Error(Reason::kBadRow, fmt::format("{} of {} could not be placed", WithCommas(bad_rows_),
                                              Counted(merger_.row_count(), "row")));
  }

  const std::deque<client::MergedGroup>& groups() { return merger_.groups(); }
  bool lacks_sort_order() const { return lacks_sort_order_; }

 private:
  GroupMerger merger_;
  std::vector<std::string> unseen_columns_;
  std::set<std::string> absent_columns_;  // from any one batch
  std::uint64_t bad_rows_ = 0;
  std::uint64_t bytes_ = 0;
  bool lacks_sort_order_ = false;
};

// The needed columns that some row must have.
std::vector<std::string> ExpectedColumns(const v1::Description& description, const RowFlags& rows) {
  std::vector<std::string> columns;
  for (const v1::InputColumn& column : description.input_columns()) {
    std::string name = fmt::format("{}", fmt::join(column.path(), "."));
    if (std::ranges::count(rows.may_be_absent, name) == 0) columns.push_back(std::move(name));
  }
  return columns;
}

v1::PartitionOptions OptionsFor(const v1::Spec& spec, const Flags& flags,
                                const std::vector<std::string>& expected) {
  v1::PartitionOptions options;
  options.set_packed(!flags.json);  // the table needs only paths and counts
  options.set_sort_keys(flags.json && spec.has_order());
  v1::ReadOptions& read = *options.mutable_read();
  read.set_zone(flags.rows.zone);
  if (flags.rows.report_bad_rows) read.set_bad_rows(v1::BAD_ROW_POLICY_REPORT);
  // Any one batch may lack any column. Only the whole input can show that one is missing.
  for (const std::string& column : flags.rows.may_be_absent) read.add_may_be_absent(column);
  for (const std::string& column : expected) read.add_may_be_absent(column);
  return options;
}

// Keeps one batch with the server while it tallies the one before and reads the one after.
// Empty input still sends a batch, which has the server check the spec and the options.
absl::Status StreamRows(LineReader& reader, client::PartitionStream& stream, Tally& tally,
                        double timeout_seconds) {
  // Any step may write, since any may have to send a batch again.
  const auto watched = [&](const auto& step) {
    const Watchdog watchdog(timeout_seconds);
    return step();
  };
  const auto send = [&](const Lines& batch) {
    return watched([&] { return stream.Send(client::JsonLines{batch.text}); });
  };
  Lines sent;
  Lines next;
  PARTITIOND_RETURN_IF_ERROR(reader.Next(sent));
  absl::Status progress = send(sent);
  for (bool more = true; more && progress.ok(); std::swap(sent, next)) {
    progress = reader.Next(next);
    const auto result = watched([&] { return stream.Receive(); });
    if (!result.ok()) return WithLineNumber(result.status(), sent);
    more = progress.ok() && !next.text.empty();
    if (more) progress = send(next);
    PARTITIOND_RETURN_IF_ERROR(tally.Add(*result, sent));
    tally.ShowProgress(reader.file().size());
  }
  ClearProgress();
  return progress.ok() ? stream.Finish() : progress;
}

}  // namespace

absl::Status RunPartition(const client::Client& client, const v1::Spec& spec, const Flags& flags) {
  PARTITIOND_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(flags.rows.input));
  PARTITIOND_ASSIGN_OR_RETURN(const v1::Description description, client.Describe(spec));
  const std::vector<std::string> expected = ExpectedColumns(description, flags.rows);
  PARTITIOND_ASSIGN_OR_RETURN(auto stream,
                              client.OpenStream(spec, OptionsFor(spec, flags, expected)));

  if (flags.rows.input == "-" && isatty(STDIN_FILENO) != 0) {
    PrintMessage("reading JSON rows from the terminal; end them with Ctrl-D");
  }
  LineReader reader(std::move(input), flags.rows.batch_bytes);
  Tally tally(flags.json ? GroupMerger::Keep::kRows : GroupMerger::Keep::kCounts, expected);
  PARTITIOND_RETURN_IF_ERROR(StreamRows(reader, stream, tally, flags.timeout_seconds));
  PARTITIOND_RETURN_IF_ERROR(tally.CheckColumnsSeen());
  if (tally.lacks_sort_order())
    PrintMessage("the table has no sort order, so rows keep their order");

  if (flags.json) {
    PrintGroupsAsJson(tally.groups());
  } else {
    constexpr std::size_t kScreenful = 40;
    PrintGroupsAsTable(tally.groups(),
                       flags.top.value_or(isatty(STDOUT_FILENO) != 0 ? kScreenful : 0));
  }
  return tally.CheckAllPlaced();
}

}  // namespace partitiond::cli
