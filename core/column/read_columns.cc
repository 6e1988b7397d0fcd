#include "partitiond/column/read_columns.h"

#include <fmt/core.h>

#include "partitiond/base/error.h"
#include "partitiond/column/arrow_import.h"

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
  const ArrowView* best = nullptr;
  int best_fit = 0;
  bool tied = false;
  for (const ArrowView& array : arrays) {
    const int fit = step.Fit(array.name);
    if (fit == 0 || fit < best_fit) continue;
    tied = fit == best_fit;
    best = &array;
    best_fit = fit;
  }
  if (!tied) return best;
  return Error(Reason::kMalformedBatch, "the name is ambiguous: two columns of the batch fit it");
}

// Reads one input by walking down the structs around it.
class InputReader {
 public:
  InputReader(std::size_t index, const ReadContext& context, InputBatch& batch)
      : index_(index), input_(context.inputs[index]), context_(context), batch_(batch) {}

  absl::StatusOr<Conformed> Read(std::span<const ArrowView> arrays) {
    std::size_t first = 0;
    for (std::size_t depth = 0;; ++depth) {
      const PathStep& step = input_.path[depth];
      PARTITIOND_ASSIGN_OR_RETURN(const ArrowView* array, FindArray(arrays, step, context_.limits));
      if (array == nullptr) return FillAbsent(depth);
      const ArrowRows rows{.array = *array, .first = first, .count = batch_.row_count};
      if (depth + 1 == input_.path.size()) return ReadLeaf(rows);

      if (array->format != "+s" && array->format != "n") {
        return Error(Reason::kTypeMismatch,
                     fmt::format("{} is a struct in the table, but has format {} in the batch",
                                 Quoted(step.name), Quoted(array->format)));
      }
      PARTITIOND_ASSIGN_OR_RETURN(const Validity validity, ImportValidity(rows));
      Enter(step, validity);
      if (array->format == "n") return Conformed{Column::Nulls(input_.type, batch_.row_count)};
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
    PARTITIOND_ASSIGN_OR_RETURN(Column column, ImportArrow(rows, input_.type.scale));
    Enter(input_.path.back(), column.validity());
    column = column.WithValidity(present_);
    if (column.type().holds_bytes() && column.TotalBytes() > context_.limits.max_column_bytes) {
      return LimitError("the size of its values in bytes", context_.limits.max_column_bytes,
                        "max-column-bytes");
    }
    return ConvertColumn(column, input_.type, context_.zone, [&](std::size_t row, Cause cause) {
      batch_.bad_rows.Add(row, input_.name, cause);
    });
  }

  Conformed FillAbsent(std::size_t depth) {
    const std::size_t rows = batch_.row_count;
    if (rows > 0) batch_.absent.push_back(index_);
    const InputColumn::Fallback fallback = input_.FallbackAt(depth);
    if (fallback == InputColumn::Fallback::kDefault) {
      const Column filled = input_.write_default.Take(Vector<std::uint32_t>(rows, 0));
      return {.values = filled.WithValidity(present_), .converted = true, .changed = true};
    }
    const Column nulls = Column::Nulls(input_.type, rows);
    if (fallback == InputColumn::Fallback::kRefuse) RejectNulls(nulls.validity(), kMissingRequired);
    return {.values = nulls, .converted = true};
  }

  std::size_t index_;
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
