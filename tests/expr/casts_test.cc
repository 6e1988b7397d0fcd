#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>
#include <random>

#include "tests/expr/evaluate.h"

namespace partitiond::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string RowsOfTexts(const std::vector<std::string>& texts) {
  std::string rows;
  for (const std::string& text : texts) rows += fmt::format("{{\"s\": \"{}\"}}\n", text);
  return rows;
}

std::vector<std::string> WithDefaults(std::string_view expression, const expr::Defaults& defaults) {
  return Evaluated({.columns = {{expression}}, .defaults = defaults}, JsonBatch{"{}"});
}

TEST(Casts, BadAndNullRowsLeaveTheArraysBesideThemAlone) {
  const std::string rows =
      RowsOfTexts({"[[1],[2,3]]", "[[4],[5", "[]", "[[6,x]]", "[null,[7]]"}) + "{}";
  EXPECT_THAT(Evaluated("INT[][]($s)", "s string", rows),
              ElementsAre("[[1],[2,3]]", HasSubstr("brackets"), "[]", HasSubstr("whole number"),
                          "[null,[7]]", "null"));
}

TEST(Casts, BadAndNullRowsLeaveTheTuplesBesideThemAlone) {
  const std::string rows = "{}\n" + RowsOfTexts({"(1)", "(2,b)", "(3,c,d,e)", "(null,f)"});
  EXPECT_THAT(Evaluated("CHAR(TUPLE<<INT,CHAR>>($s))", "s string", rows),
              ElementsAre("null", HasSubstr("each type"), R"-("(2,b)")-", HasSubstr("each type"),
                          R"-("(NULL,f)")-"));
}

TEST(Casts, ArraysFromTextKeepToTheLimitOnSizeAndTakeNoLambdaSteps) {
  EXPECT_THAT(Evaluated("INT[]($s)", "s string", RowsOfTexts({"[1,2,3,4]", "[1,2,3]"}),
                        {.max_array_size = 3, .max_lambda_steps = 1}),
              ElementsAre(HasSubstr("max-array-size"), "[1,2,3]"));
}

TEST(Casts, TheTextOfAnArrayKeepsToTheLimitOnValues) {
  EXPECT_THAT(Evaluated("CHAR(DOUBLE[]($s))", "s string", RowsOfTexts({"[1,2,3,4,5]", "[1]"}),
                        {.max_value_bytes = 16}),
              ElementsAre(HasSubstr("max-value-bytes"), R"("[1.0]")"));
}

TEST(Casts, TheSpecGivesTheDefaults) {
  const expr::Defaults braces{.array_delimiter = ";", .array_brackets = "{}"};
  EXPECT_THAT(WithDefaults("INT[]('{1;2}')", braces), ElementsAre("[1,2]"));
  EXPECT_THAT(WithDefaults("PARSE_DELIMITED_ARRAY('{a,b;c}')", braces),
              ElementsAre(R"(["a,b","c"])"));
  EXPECT_THAT(WithDefaults("TUPLE<<INT,INT[]>>[]('{(1,{2;3});(4,{})}')", braces),
              ElementsAre("[[1,[2,3]],[4,[]]]"));
  const expr::Defaults little{.little_endian = true};
  EXPECT_THAT(WithDefaults("SMALLINT(BINARY('0100'), 'unsigned')", little), ElementsAre("1"));
  EXPECT_THAT(WithDefaults("CAST(BINARY('0100') AS SMALLINT)", little), ElementsAre("1"));
  EXPECT_THAT(WithDefaults("SMALLINT(BINARY('0100'), 'big')", little), ElementsAre("256"));
}

TEST(Casts, BadDefaultsRejectTheSpec) {
  EXPECT_THAT(WithDefaults("1", {.array_delimiter = ""}), ElementsAre(HasSubstr("one character")));
  EXPECT_THAT(WithDefaults("1", {.array_brackets = "[)"}), ElementsAre(HasSubstr("brackets")));
}

TEST(Network, AddressesAreReadAsInetPtonReadsThem) {
  constexpr std::array kPieces = {"1:", "0:", "aB9:", "ffff:",   "0:0:0:", "1:2:3:", ":",
                                  "::", "7",  "00c0", "1.2.3.4", ".",      "g"};
  std::mt19937 random(6);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (auto count = 1 + (random() % 6); count > 0; --count)
      text += kPieces[random() % kPieces.size()];
    const bool is_dotted =
        text.find(':') == std::string::npos && text.find('.') != std::string::npos;
    const std::string ipv6 = fmt::format("{}{}", is_dotted ? "::ffff:" : "", text);
    std::array<unsigned char, 16> bytes{};
    const std::string expected = inet_pton(AF_INET6, ipv6.c_str(), bytes.data()) == 1
                                     ? fmt::format("\"{:02x}\"", fmt::join(bytes, ""))
                                     : "not an IPv6";
    EXPECT_THAT(Evaluated("IP($s)", "s string", RowsOfTexts({text})),
                ElementsAre(HasSubstr(expected)))
        << text;
  }
}

}  // namespace
}  // namespace partitiond::testing
