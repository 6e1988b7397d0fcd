#include "partitiond/expr/functions/families.h"
#include "partitiond/expr/functions/json_members.h"

namespace partitiond::expr {
namespace {

// Not a Map, because the parser needs to know where the column's buffer ends.
Bound BindJsonExtract(Call& call) {
  PARTITIOND_ASSIGN_OR_RETURN(const std::vector<NodePtr> arguments,
                              call.Args({Tag::kChar, Tag::kChar}));
  return MakeNode(Tag::kChar, {arguments[0], arguments[1]}, [arguments](Frame& frame) -> Values {
    std::array<Column, 2> columns;
    std::size_t bytes = 0;
    Validity validity = driver::EvaluateAll(frame, arguments, columns, bytes);
    JsonMembers json(columns[0].bytes().data);
    const auto extract = [&](TextWriter& out, std::string_view text,
                             std::string_view key) -> Maybe<> {
      if (const Cause cause = json.Read(text)) return Failure{cause};
      const JsonMembers::Member* last = nullptr;
      for (const JsonMembers::Member& member : json.members()) {
        if (member.key == key) last = &member;
      }
      if (last == nullptr || last->is_null) return std::nullopt;
      out.Append(last->value);
      return {};
    };
    constexpr std::size_t kUsualShareOfText = 8;
    return driver::WritingLoop::Apply(extract, columns[0].type(), frame,
                                      {frame, std::move(validity)}, bytes / kUsualShareOfText,
                                      columns, columns[0].bytes(), columns[1].bytes());
  });
}

enum class MemberPart : std::uint8_t { kKeys, kValues };

Values ListMembers(Frame& frame, const Column& texts, MemberPart part) {
  const std::size_t bytes = texts.TotalBytes();
  frame.Spend(bytes);
  JsonMembers json(texts.bytes().data);
  NullMarks nulls(frame, texts.validity());
  TextWriter elements(frame.limits(), frame.size(), bytes);
  Vector<std::uint8_t> has_element;
  Vector<Range> ranges(frame.size(), Range{});
  Vector<JsonMembers::Member> sorted;
  for (std::size_t row = 0; row < frame.size(); ++row) {
    if (nulls.WasNull(row)) continue;
    Cause cause = json.Read(texts.bytes()[row]);
    if (cause == nullptr && !json.is_object()) cause = "the JSON is not an object";
    std::span<const JsonMembers::Member> members = json.members();
    if (cause != nullptr || !frame.AllowsArraySize(row, members.size())) {
      nulls.Mark(row, cause);
      continue;
    }
    if (part == MemberPart::kKeys) {
      sorted.assign(members.begin(), members.end());
      std::ranges::sort(sorted, {}, &JsonMembers::Member::key);
      members = sorted;
    }
    ranges[row].begin = has_element.size();
    for (const JsonMembers::Member& member : members) {
      const bool keep = part == MemberPart::kKeys || !member.is_null;
      elements.Append(part == MemberPart::kKeys ? member.key : member.value);
      if (const Cause too_long = elements.EndRow(keep)) cause = too_long;
      has_element.push_back(keep ? 1 : 0);
    }
    ranges[row].end = has_element.size();
    if (cause != nullptr) nulls.Mark(row, cause);
  }
  return Values::List(std::move(ranges),
                      std::move(elements).Finish(texts.type(), std::move(has_element)),
                      std::move(nulls).Finish());
}

template <MemberPart kPart>
Bound BindListMembers(Call& call) {
  PARTITIOND_ASSIGN_OR_RETURN(const NodePtr texts, call.Arg(0, Tag::kChar));
  return MakeNode(DataType::ArrayOf(Tag::kChar), {texts}, [texts](Frame& frame) {
    return ListMembers(frame, texts->Evaluate(frame).column(), kPart);
  });
}

Maybe<> WriteJsonUnescaped(TextWriter& out, std::string_view text) {
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"')) {
    const std::size_t backslashes = text.size() - 2 - text.find_last_not_of('\\', text.size() - 2);
    if (backslashes % 2 == 0) text = text.substr(1, text.size() - 2);
  }
  char* const room = out.Extend(text.size());
  if (room == nullptr) return {};
  const char* const end = ResolveJsonEscapes(text, room);
  if (end == nullptr) return Failure{"the text has a backslash that starts no valid JSON escape"};
  out.Unwrite(room + text.size() - end);
  return {};
}

}  // namespace

std::vector<Function> JsonFunctions() {
  return {
      {{"JSON_EXTRACT_PATH_TEXT"},
       "JSON_EXTRACT_PATH_TEXT(json CHAR, key CHAR) -> CHAR",
       2,
       BindJsonExtract},
      {{"MAP_KEYS"}, "MAP_KEYS(json CHAR) -> CHAR[]", 1, BindListMembers<MemberPart::kKeys>},
      {{"MAP_VALUES"}, "MAP_VALUES(json CHAR) -> CHAR[]", 1, BindListMembers<MemberPart::kValues>},
      Scalar({"JSON_UNESCAPE"}, "JSON_UNESCAPE(s CHAR) -> CHAR", {Tag::kChar}, Tag::kChar,
             &WriteJsonUnescaped),
  };
}

}  // namespace partitiond::expr
