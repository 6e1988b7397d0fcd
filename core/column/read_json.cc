#include "partitiond/column/read_json.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <optional>

#include "partitiond/base/error.h"
#include "partitiond/column/builder.h"
#include "partitiond/column/names.h"
#include "partitiond/column/parse.h"

namespace partitiond {
namespace {

namespace ondemand = simdjson::ondemand;

// Numbers stay text until the column's type is known, so that none passes through a double.
struct Token {
  enum class Shape : std::uint8_t { kNull, kBare, kString, kObject, kArray };
  Shape shape = Shape::kNull;
  std::string_view text;
};

simdjson::error_code ReadToken(ondemand::value& value, Token& token) {
  const std::string_view raw = Trimmed(value.raw_json_token());
  if (raw.empty()) return simdjson::TAPE_ERROR;
  token.text = raw;
  switch (raw.front()) {
    case '{':
      token.shape = Token::Shape::kObject;
      break;
    case '[':
      token.shape = Token::Shape::kArray;
      break;
    case '"':
      token.shape = Token::Shape::kString;
      if (raw.find('\\') != std::string_view::npos) return value.get_string().get(token.text);
      token.text = raw.substr(1, raw.size() - 2);
      break;
    default:
      token.shape = raw == "null" ? Token::Shape::kNull : Token::Shape::kBare;
  }
  return simdjson::SUCCESS;
}

Cause AppendToken(const Token& token, const Type& type, TextParser& parser,
                  ColumnBuilder& builder) {
  if (token.shape == Token::Shape::kObject || token.shape == Token::Shape::kArray) {
    return "the value is an object or an array, but the column holds a single value";
  }
  if (token.shape == Token::Shape::kBare && type.kind >= Kind::kDate) {
    return type.holds_bytes() ? "the value is not a JSON string; put it in quotes"
                              : "the value is not a JSON string; a bare number does not say what "
                                "unit it counts, so write the value in ISO 8601";
  }
  return parser.Append(token.text, builder);
}

// A key that some input's path passes through, and what the current row has under it.
struct Key {
  const PathStep* step = nullptr;
  std::vector<Key*> members;

  std::uint64_t found_in = 0;  // the serial of the object where it was last seen
  std::uint64_t serial = 0;    // of its own value, when that is an object
  int fit = 0;
  bool repeated = false;
  Token token;
};

// Collects one input's values.
struct Sink {
  const InputColumn& input;
  std::vector<const Key*> keys;
  TextParser parser;
  ColumnBuilder builder;
  bool defaulted = false;
  bool ever_found = false;
  bool ever_missing = false;
};

class RowReader {
 public:
  RowReader(const ReadContext& context, BadRows& bad_rows) : bad_rows_(bad_rows) {
    sinks_.reserve(context.inputs.size());
    for (const InputColumn& input : context.inputs) {
      sinks_.push_back({.input = input,
                        .keys = AddPath(input),
                        .parser = TextParser(input.type, context.zone),
                        .builder = ColumnBuilder(input.type)});
    }
  }

  // `readable` bytes can be read from the line's start.
  void Read(std::uint32_t row, std::string_view line, std::size_t readable) {
    const Cause line_fault = Scan(line, readable);
    if (line_fault != nullptr) bad_rows_.Add(row, "", line_fault);
    for (Sink& sink : sinks_) {
      const Cause cause = line_fault != nullptr ? line_fault : Store(sink);
      if (cause == nullptr) continue;
      bad_rows_.Add(row, sink.input.name, cause);
      sink.builder.AppendNull();
    }
  }

  void Finish(InputBatch& batch) && {
    for (Sink& sink : sinks_) {
      if (!sink.ever_found) {
        (sink.ever_missing ? batch.absent : batch.undecided).push_back(batch.columns.size());
      }
      batch.columns.push_back({.values = std::move(sink.builder).Finish(),
                               .converted = true,
                               .changed = sink.defaulted || sink.parser.changed()});
    }
  }

 private:
  std::vector<const Key*> AddPath(const InputColumn& input) {
    std::vector<const Key*> path;
    Key* parent = &root_;
    for (const PathStep& step : input.path) {
      const auto known = std::ranges::find(parent->members, step.name,
                                           [](const Key* key) { return key->step->name; });
      parent = known != parent->members.end()
                   ? *known
                   : parent->members.emplace_back(&keys_.emplace_back(Key{.step = &step}));
      path.push_back(parent);
    }
    return path;
  }

  Cause Scan(std::string_view line, std::size_t readable) {
    if (line.size() > kMaxJsonLineBytes) return "the line is longer than the limit of 16 MiB";
    if (line.front() != '{') {
      return "the line is not a JSON object; JSON Lines is UTF-8 with one whole object on each "
             "line";
    }
    if (line.size() > parser_.capacity()) Reserve(std::bit_ceil(line.size()));
    if (readable < line.size() + simdjson::SIMDJSON_PADDING) {
      last_lines_ = simdjson::padded_string(line);
      line = last_lines_;
    }
    ondemand::document document;
    ondemand::object object;
    simdjson::error_code error =
        parser_.iterate(line, line.size() + simdjson::SIMDJSON_PADDING).get(document);
    if (error == simdjson::SUCCESS) error = document.get_object().get(object);
    if (error == simdjson::SUCCESS) error = ScanObject(object, root_);
    if (error == simdjson::UTF8_ERROR) return "the line is not valid UTF-8";
    if (error != simdjson::SUCCESS) {
      return "the line is not valid JSON; JSON Lines has one whole object on each line";
    }
    const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return at_end ? nullptr : "the line goes on after its object; put each row on its own line";
  }

  void Reserve(std::size_t line_bytes) {
    // simdjson takes four bytes of index and under two of strings for each byte, and we copy one.
    parser_memory_.emplace(7 * line_bytes);
    if (parser_.allocate(line_bytes) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  simdjson::error_code ScanObject(ondemand::object& object, Key& parent) {
    parent.serial = ++serial_;
    for (auto next : object) {
      ondemand::field field;
      std::string_view name;
      if (const auto error = std::move(next).get(field)) return error;
      if (const auto error = ReadName(field, name)) return error;
      for (Key* key : parent.members) {
        const int fit = key->step->Fit(name);
        if (fit == 0) continue;
        if (const auto error = ScanMember(field.value(), fit, parent, *key)) return error;
        break;
      }
    }
    return simdjson::SUCCESS;
  }

  static simdjson::error_code ReadName(ondemand::field& field, std::string_view& name) {
    const char* const begin = field.key().raw();
    const char* end = begin;
    while (*end != '"' && *end != '\\') ++end;
    name = {begin, end};
    return *end == '"' ? simdjson::SUCCESS : field.unescaped_key().get(name);
  }

  simdjson::error_code ScanMember(ondemand::value& value, int fit, const Key& parent, Key& key) {
    if (key.found_in == parent.serial && fit <= key.fit) {
      key.repeated |= fit == key.fit;
      return simdjson::SUCCESS;
    }
    key.found_in = parent.serial;
    key.fit = fit;
    key.repeated = false;
    if (const auto error = ReadToken(value, key.token)) return error;
    if (key.members.empty() || key.token.shape != Token::Shape::kObject) return simdjson::SUCCESS;
    ondemand::object object;
    if (const auto error = value.get_object().get(object)) return error;
    return ScanObject(object, key);
  }

  // Appends the current row's value, or nothing if it is refused.
  Cause Store(Sink& sink) const {
    const Key* parent = &root_;
    for (std::size_t depth = 0;; ++depth) {
      const Key& key = *sink.keys[depth];
      const bool is_leaf = depth + 1 == sink.keys.size();
      if (key.found_in != parent->serial) return StoreFallback(sink, depth);
      sink.ever_found |= is_leaf;
      if (key.repeated) return "the value is ambiguous: two keys of the row fit this column";
      if (key.token.shape == Token::Shape::kNull) {
        if (key.step->required) return kNullInRequired;
        sink.builder.AppendNull();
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
        sink.builder.AppendNull();
        return nullptr;
      case InputColumn::Fallback::kRefuse:
        break;
    }
    return kMissingRequired;
  }

  BadRows& bad_rows_;
  std::vector<Sink> sinks_;
  Key root_;
  std::deque<Key> keys_;
  std::uint64_t serial_ = 0;
  ondemand::parser parser_;
  std::optional<Reservation> parser_memory_;
  simdjson::padded_string last_lines_;  // a copy of a line too near the end to be read in place
};

}  // namespace

absl::StatusOr<InputBatch> ReadJsonLines(std::string_view lines, const ReadContext& context) {
  constexpr std::uint32_t kRowsPerCheckpoint = 4096;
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
    reader.Read(batch.row_count, line, end - line.data());
    if (++batch.row_count % kRowsPerCheckpoint == 0) WorkScope::Checkpoint();
  }
  std::move(reader).Finish(batch);
  return batch;
}

std::optional<Column> ReadJsonValue(std::string_view json, const Type& type) {
  const InputColumn input{.path = {{.name = "value", .required = true}}, .type = type};
  const std::string line = fmt::format(R"({{"value":{}}})", json);
  const Limits limits;
  InputBatch batch;
  RowReader reader({.inputs = {&input, 1}, .limits = limits}, batch.bad_rows);
  reader.Read(0, line, line.size());
  std::move(reader).Finish(batch);
  if (!batch.bad_rows.empty()) return std::nullopt;
  return batch.columns.front().values;
}

}  // namespace partitiond
