#include "row_audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "console.h"
#include "partitiond/base/error.h"

namespace partitiond::cli {
namespace {

void ReportBadRows(const v1::BadRows& bad, const Lines& batch) {
  LineFinder finder(batch);
  for (int i = 0; i < bad.rows_size(); ++i) {
    const std::uint64_t line = finder.LineOf(bad.rows(i));
    PrintMessage(i < bad.faults_size()
                     ? AtLine(line, bad.faults(i).column(), bad.faults(i).cause())
                     : AtLine(line, "", "not placed (too many bad rows to give each a cause)"));
  }
}

}  // namespace

RowAudit::RowAudit(const v1::Description& description, const RowFlags& flags) {
  read_options_.set_zone(flags.zone);
  if (flags.report_bad_rows) read_options_.set_bad_rows(v1::BAD_ROW_POLICY_REPORT);
  for (const std::string& column : flags.may_be_absent) read_options_.add_may_be_absent(column);
  for (const v1::InputColumn& column : description.input_columns()) {
    std::string name = fmt::format("{}", fmt::join(column.path(), "."));
    if (std::ranges::count(flags.may_be_absent, name) > 0) continue;
    // Any one batch may lack any column.
    read_options_.add_may_be_absent(name);
    unseen_columns_.push_back(std::move(name));
  }
}

template <class Reply>
void RowAudit::AddReply(const Reply& result, const Lines& batch) {
  absent_columns_.insert(result.absent_columns().begin(), result.absent_columns().end());
  std::erase_if(unseen_columns_, [&](const std::string& column) {
    return std::ranges::count(result.absent_columns(), column) == 0 &&
           std::ranges::count(result.undecided_columns(), column) == 0;
  });
  ReportBadRows(result.bad_rows(), batch);
  rows_ += result.row_count();
  bad_rows_ += result.bad_rows().rows_size();
  bytes_ += batch.text.size();
}

void RowAudit::Add(const v1::PartitionResult& result, const Lines& batch) {
  AddReply(result, batch);
}
void RowAudit::Add(const v1::Evaluation& evaluation, const Lines& batch) {
  AddReply(evaluation, batch);
}

std::string RowAudit::Progress(std::uint64_t input_bytes) const {
  const std::string amount = input_bytes < bytes_ || input_bytes == 0
                                 ? fmt::format("{} MiB", WithCommas(bytes_ >> 20))
                                 : fmt::format("{}%", 100 * bytes_ / input_bytes);
  return fmt::format("{} read: {}", amount, Counted(rows_, "row"));
}

absl::Status RowAudit::CheckColumnsSeen() const {
  const auto missing = std::ranges::find_first_of(unseen_columns_, absent_columns_);
  if (missing == unseen_columns_.end()) return absl::OkStatus();
  return Error(Reason::kMissingColumn,
               "no row has it: check its spelling, or allow that with --may-be-absent", *missing);
}

absl::Status RowAudit::CheckNoneBad(std::string_view done) const {
  if (bad_rows_ == 0) return absl::OkStatus();
  return Error(Reason::kBadRow, fmt::format("{} of {} could not be {}", WithCommas(bad_rows_),
                                            Counted(rows_, "row"), done));
}

}  // namespace partitiond::cli
