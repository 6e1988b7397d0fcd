#include "partitiond/column/read_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <memory>

#include "partitiond/base/error.h"
#include "partitiond/column/builder.h"
#include "partitiond/column/json_scanner.h"
#include "partitiond/column/json_values.h"
#include "partitiond/column/names.h"
#include "partitiond/column/parse.h"

namespace partitiond {
namespace {

using Key = JsonScanner::Key;
using Token = JsonScanner::Token;

// Collects one input's values.
struct Sink {
  const InputColumn& input;
  const JsonScanner& scanner;
  std::vector<const Key*> keys;
  TextParser parser;
  ColumnBuilder builder;
  std::unique_ptr<JsonValuesBuilder> nested;  // takes the place of `builder`
  bool defaulted = false;
  bool ever_found = false;
  bool ever_missing = false;

  void AppendNull() { nested != nullptr ? nested->AppendNull() : builder.AppendNull(); }
};

class RowReader {
 public:
  RowReader(const ReadContext& context, BadRows& bad_rows) : bad_rows_(bad_rows) {
    sinks_.reserve(context.inputs.size());
    for (const InputColumn& input : context.inputs) {
      JsonScanner& scanner = ScannerFor(input);
      sinks_.push_back({.input = input,
                        .scanner = scanner,
                        .keys = scanner.Watch(input.path, input.nested != nullptr),
                        .parser = TextParser(input.type, context.zone),
                        .builder = ColumnBuilder(input.type)});
      if (input.nested == nullptr) continue;
      sinks_.back().nested = std::make_unique<JsonValuesBuilder>(*input.nested, context.zone,
                                                                 context.limits.max_array_size);
    }
  }

  // `readable` bytes can be read from the line's start.
  void Read(std::uint32_t row, std::string_view line, std::size_t readable) {
    Cause line_fault = nullptr;
    for (JsonScanner& scanner : scanners_) {
      if (line_fault == nullptr) line_fault = scanner.Scan(line, readable);
    }
    if (line_fault != nullptr) bad_rows_.Add(row, "", line_fault);
    for (Sink& sink : sinks_) {
      const Cause cause = line_fault != nullptr ? line_fault : Store(sink, row);
      if (cause == nullptr) continue;
      bad_rows_.Add(row, sink.input.name, cause);
      sink.AppendNull();
    }
  }

  void Finish(InputBatch& batch) && {
    for (Sink& sink : sinks_) {
      if (!sink.ever_found) {
        (sink.ever_missing ? batch.absent : batch.undecided).push_back(sink.input.name);
      }
      batch.columns.push_back({.values = std::move(sink.builder).Finish(),
                               .converted = true,
                               .changed = sink.defaulted || sink.parser.changed()});
      if (sink.nested == nullptr) continue;
      batch.columns.back().changed = sink.nested->changed();
      batch.columns.back().nested = std::move(*sink.nested).Finish();
    }
  }

 private:
  JsonScanner& ScannerFor(const InputColumn& input) {
    for (JsonScanner& scanner : scanners_) {
      if (scanner.CanWatch(input.path)) return scanner;
    }
    return scanners_.emplace_back();
  }

  // Appends the current row's value, or nothing if it is refused.
  Cause Store(Sink& sink, std::uint32_t row) {
    const Key* parent = &sink.scanner.root();
    for (std::size_t depth = 0;; ++depth) {
      const Key& key = *sink.keys[depth];
      const bool is_leaf = depth + 1 == sink.keys.size();
      if (key.found_in != parent->serial) return StoreFallback(sink, depth);
      sink.ever_found |= is_leaf;
      if (key.repeated) return kRepeatedKey;
      if (key.token.shape == Token::Shape::kNull) {
        if (sink.input.path[depth].required) return kNullInRequired;
        sink.AppendNull();
        return nullptr;
      }
      if (is_leaf && sink.nested != nullptr) {
        const Cause cause = sink.nested->Append(sink.scanner.NodeOf(key));
        if (cause != nullptr) bad_rows_.Add(row, sink.input.name, cause);
        return nullptr;
      }
      if (is_leaf) return AppendToken(key.token, sink.input.type, sink.parser, sink.builder);
      if (key.token.shape != Token::Shape::kObject) {
        return "a struct around this column is not a JSON object";
      }
      parent = &key;
    }
  }

  static Cause StoreFallback(Sink& sink, std::size_t depth) {
    sink.ever_missing = true;
    switch (sink.input.FallbackAt(depth)) {
      case InputColumn::Fallback::kDefault:
        sink.builder.AppendRow(sink.input.write_default, 0);
        sink.defaulted = true;
        return nullptr;
      case InputColumn::Fallback::kNull:
        sink.AppendNull();
        return nullptr;
      case InputColumn::Fallback::kRefuse:
        break;
    }
    return kMissingRequired;
  }

  BadRows& bad_rows_;
  std::vector<Sink> sinks_;
  std::deque<JsonScanner> scanners_ = std::deque<JsonScanner>(1);
};

}  // namespace

absl::StatusOr<InputBatch> ReadJsonLines(std::string_view lines, const ReadContext& context) {
  constexpr std::size_t kWorkPerCheckpoint = std::size_t{256} << 10;
  std::size_t work = 0;
  InputBatch batch;
  RowReader reader(context, batch.bad_rows);
  const char* const end = lines.data() + lines.size();
  while (!lines.empty()) {
    const std::size_t length = std::min(lines.find('\n'), lines.size());
    // Files that were joined have a byte order mark at the start of each.
    const std::string_view line = Trimmed(WithoutBom(lines.substr(0, length)));
    lines.remove_prefix(std::min(length + 1, lines.size()));
    if (line.empty()) continue;
    if (batch.row_count == context.limits.max_rows) {
      return LimitError("the number of rows", context.limits.max_rows, "max-rows");
    }
    reader.Read(batch.row_count++, line, end - line.data());
    work += line.size() + context.inputs.size();
    if (work >= kWorkPerCheckpoint) {
      WorkScope::Checkpoint();
      work = 0;
    }
  }
  std::move(reader).Finish(batch);
  return batch;
}

absl::StatusOr<Column> ReadJsonValue(std::string_view json, const Type& type) {
  // A bare fraction has been through a double by now, which keeps 15 digits.
  const bool needs_more_digits =
      type.kind == Kind::kLong || type.precision > std::numeric_limits<double>::digits10;
  if (needs_more_digits && !json.starts_with('"') &&
      json.find_first_of(".eE") != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "the value must be a string or an integer, so that it keeps all its digits");
  }
  const InputColumn input{.path = {{.name = "value", .required = true}}, .type = type};
  const std::string line = fmt::format(R"({{"value":{}}})", json);
  const Limits limits;
  InputBatch batch;
  RowReader reader({.inputs = {&input, 1}, .limits = limits}, batch.bad_rows);
  reader.Read(0, line, line.size());
  std::move(reader).Finish(batch);
  if (!batch.bad_rows.empty())
    return absl::InvalidArgumentError(batch.bad_rows.faults().at(0).cause);
  if (batch.columns.front().changed) return absl::InvalidArgumentError(kLostFraction);
  return batch.columns.front().values;
}

}  // namespace partitiond
