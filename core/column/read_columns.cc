#include "partitiond/column/read_columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "partitiond/base/error.h"
#include "partitiond/column/arrow_import.h"
#include "partitiond/column/names.h"

namespace partitiond {
namespace {

absl::StatusOr<std::uint32_t> CountRows(const ColumnBatch& batch, const Limits& limits) {
  if (batch.columns.size() > limits.max_columns) {
    return LimitError("the number of columns", limits.max_columns, "max-columns");
  }
  if (batch.columns.empty() && !batch.row_count) {
    return Error(Reason::kMalformedBatch, "a batch with no columns needs a row count");
  }
  const std::uint64_t rows = batch.row_count ? *batch.row_count : batch.columns.front().length;
  if (rows > limits.max_rows) return LimitError("the number of rows", limits.max_rows, "max-rows");
  for (const ArrowView& column : batch.columns) {
    if (column.length == rows) continue;
    return Error(Reason::kMalformedBatch,
                 fmt::format("column {} has {} values, but the batch has {} rows",
                             Quoted(column.name), column.length, rows));
  }
  return rows;
}

// Null if there is none.
absl::StatusOr<const ArrowView*> FindArray(std::span<const ArrowView> arrays, const PathStep& step,
                                           const Limits& limits) {
  if (arrays.size() > limits.max_columns) {
    return LimitError("the number of fields in a struct", limits.max_columns, "max-columns");
  }
  std::vector<const ArrowView*> fitting;
  const auto collect = [&](const auto& fits) {
    for (const ArrowView& array : arrays) {
      if (fits(array.name, step.name)) fitting.push_back(&array);
    }
  };
  collect(std::equal_to<std::string_view>());
  if (fitting.empty() && !step.has_twin) collect(SameButForCase);
  if (fitting.size() <= 1) return fitting.empty() ? nullptr : fitting.front();
  return Error(Reason::kMalformedBatch, "the name is ambiguous: two columns of the batch fit it");
}

// So that no later stage spends time or memory on bytes that lie under a null.
Column WithEmptyNulls(const Column& column) {
  if (column.validity().empty()) return column;
  const kernels::ByteRanges values = column.bytes();
  const std::uint8_t* const valid = column.validity().data();
  Vector<std::uint32_t> ends(column.size());
  for (std::size_t row = 0; row < ends.size(); ++row) {
    ends[row] = values.begins[row] + ((values.ends[row] - values.begins[row]) * valid[row]);
  }
  return column.WithEnds(std::move(ends));
}

absl::Status CheckResolvedSize(const Column& column, const Limits& limits) {
  const std::size_t resolved = column.TotalBytes();
  if (resolved > limits.max_column_bytes) {
    return LimitError("the size of its values in bytes", limits.max_column_bytes,
                      "max-column-bytes");
  }
  // A dictionary can take little memory and yet long to hash. Claiming some memory for a moment
  // keeps it from passing for a small job.
  constexpr std::size_t kMostClaimed = std::size_t{8} << 20;
  const std::size_t repeated = resolved - std::min(resolved, column.bytes().data.size());
  const Reservation claim(std::min(repeated, kMostClaimed));
  return absl::OkStatus();
}

// Reads one input by walking down the structs around it.
class InputReader {
 public:
  InputReader(std::size_t index, const ReadContext& context, InputBatch& batch)
      : input_(context.inputs[index]), context_(context), batch_(batch) {}

  absl::StatusOr<Conformed> Read(std::span<const ArrowView> arrays) {
    std::size_t first = 0;
    for (std::size_t depth = 0;; ++depth) {
      const PathStep& step = input_.path[depth];
      PARTITIOND_ASSIGN_OR_RETURN(const ArrowView* array, FindArray(arrays, step, context_.limits));
      if (array == nullptr) return FillAbsent(depth);
      const ArrowRows rows{.array = *array, .first = first, .count = batch_.row_count};
      if (depth + 1 == input_.path.size()) return ReadLeaf(rows);

      PARTITIOND_ASSIGN_OR_RETURN(const Validity validity, ImportValidity(rows));
      Enter(step, validity);
      if (NoneValid(validity, rows.count))
        return Conformed{.values = Column::Nulls(input_.type, rows.count), .converted = true};
      if (array->format != "+s") {
        return Error(Reason::kTypeMismatch,
                     fmt::format("{} is a struct in the table, but has format {} in the batch",
                                 Quoted(step.name), Quoted(array->format)));
      }

      first += array->offset;
      arrays = array->children;
    }
  }

 private:
  void RejectNulls(const Validity& validity, Cause cause) {
    for (std::size_t row = 0; row < validity.size(); ++row) {
      if (validity[row] == 0 && (present_.empty() || present_[row] != 0)) {
        batch_.bad_rows.Add(row, input_.name, cause);
      }
    }
  }

  void Enter(const PathStep& step, const Validity& validity) {
    if (step.required) RejectNulls(validity, kNullInRequired);
    present_ = Intersect(present_, validity);
  }

  absl::StatusOr<Conformed> ReadLeaf(const ArrowRows& rows) {
    const bool is_float = input_.type.kind == Kind::kFloat || input_.type.kind == Kind::kDouble;
    PARTITIOND_ASSIGN_OR_RETURN(
        Column column, ImportArrow(rows, is_float ? kMaxDecimalPrecision : input_.type.scale));
    Enter(input_.path.back(), column.validity());
    column = column.WithValidity(present_);
    if (column.type().holds_bytes()) {
      column = WithEmptyNulls(column);
      PARTITIOND_RETURN_IF_ERROR(CheckResolvedSize(column, context_.limits));
    }
    return ConvertColumn(column, input_.type, context_.zone, [&](std::size_t row, Cause cause) {
      batch_.bad_rows.Add(row, input_.name, cause);
    });
  }

  Conformed FillAbsent(std::size_t depth) {
    const std::size_t rows = batch_.row_count;
    if (rows > 0) batch_.absent.push_back(input_.name);
    const InputColumn::Fallback fallback = input_.FallbackAt(depth);
    if (fallback == InputColumn::Fallback::kDefault) {
      const Column filled = input_.write_default.Take(Vector<std::uint32_t>(rows, 0));
      return {.values = filled.WithValidity(present_), .converted = true, .changed = true};
    }
    const Column nulls = Column::Nulls(input_.type, rows);
    if (fallback == InputColumn::Fallback::kRefuse) RejectNulls(nulls.validity(), kMissingRequired);
    return {.values = nulls, .converted = true};
  }

  const InputColumn& input_;
  const ReadContext& context_;
  InputBatch& batch_;
  Validity present_;  // where no struct so far is null
};

}  // namespace

absl::StatusOr<InputBatch> ReadColumns(const ColumnBatch& batch, const ReadContext& context) {
  InputBatch read;
  PARTITIOND_ASSIGN_OR_RETURN(read.row_count, CountRows(batch, context.limits));
  for (std::size_t index = 0; index < context.inputs.size(); ++index) {
    WorkScope::Checkpoint();
    absl::StatusOr<Conformed> column = InputReader(index, context, read).Read(batch.columns);
    if (!column.ok()) {
      Fault fault = *FaultOf(column.status());
      fault.field = context.inputs[index].name;
      return Error(fault);
    }
    read.columns.push_back(*std::move(column));
  }
  return read;
}

}  // namespace partitiond
