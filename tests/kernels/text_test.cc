#include "partitiond/kernels/text.h"

#include <absl/strings/ascii.h>

#include "partitiond/kernels/scalar.h"
#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(TextTest);

TEST_P(TextTest, FindsAForeignByteAnywhere) {
  ForEachLength(std::vector<char>(200, '\x7f'), [](std::span<const char> ascii, Edge edge) {
    const Fenced<char> bytes(ascii, edge);
    const std::string_view text(bytes.span().data(), ascii.size());
    ASSERT_TRUE(IsAscii(text));
    ASSERT_TRUE(IsUtf8(text));
    for (char& byte : bytes.span()) {
      byte = '\x80';
      ASSERT_FALSE(IsAscii(text));
      ASSERT_FALSE(IsUtf8(text));
      byte = '\0';
    }
  });
}

TEST_P(TextTest, MarksEachByteThatEndsAStringOrAWord) {
  std::vector<char> every(7 * 256);
  for (std::size_t at = 0; at < every.size(); ++at) every[at] = static_cast<char>(at + (at / 256));
  std::vector<std::uint8_t> text_ends(every.size() / 8, 0xaa);
  std::vector<std::uint8_t> word_ends = text_ends;
  MarkJsonEnds({every.data(), every.size()}, text_ends, word_ends);
  for (std::size_t at = 0; at < every.size(); ++at) {
    const unsigned char byte = every[at];
    ASSERT_EQ((text_ends[at / 8] >> (at % 8)) & 1, byte == '"' || byte == '\\' || byte < ' ') << at;
    ASSERT_EQ((word_ends[at / 8] >> (at % 8)) & 1,
              !absl::ascii_isalnum(byte) && byte != '+' && byte != '-' && byte != '.')
        << at;
  }
}

// RFC 3629, section 4.
TEST(Utf8Test, RefusesWhatEncodesNoCodePoint) {
  EXPECT_TRUE(IsUtf8({}));
  EXPECT_TRUE(IsUtf8("aé氷🧊\xf4\x8f\xbf\xbf"));
  EXPECT_FALSE(IsUtf8("\xe6\xb0")) << "cut short";
  EXPECT_FALSE(IsUtf8("\xc0\x80")) << "overlong";
  EXPECT_FALSE(IsUtf8("\xed\xa0\x80")) << "a surrogate";
  EXPECT_FALSE(IsUtf8("\xf4\x90\x80\x80")) << "past U+10FFFF";
}

constexpr std::int32_t kPrefixWidths[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, INT32_MAX};

TEST_P(TextTest, PrefixOfBytes) {
  const Strings strings = Scattered(Bytes(300), 40);
  for (const std::int32_t width : kPrefixWidths) {
    ExpectStringsFollowRule(
        strings, [&](const ByteRanges& values, auto ends) { PrefixOfBytes(values, width, ends); },
        [&](const ByteRanges& values, std::size_t row) {
          return values.begins[row] + values[row].substr(0, width).size();
        });
  }
}

TEST_P(TextTest, PrefixOfCodePoints) {
  constexpr std::string_view kForeign[] = {"é", "氷", "🧊"};
  for (const std::size_t foreign_one_in : {1, 3, 100, 3000}) {
    Strings strings;
    for (int row = 0; row < 1500; ++row) {
      std::string text;
      for (std::size_t left = Below(Below(40) + 1); left > 0; --left) {
        text += Below(foreign_one_in) == 0 ? kForeign[Below(3)] : "a";
      }
      strings.Append(text);
    }
    for (const std::int32_t width : kPrefixWidths) {
      ExpectStringsFollowRule(
          strings,
          [&](const ByteRanges& values, auto ends) { PrefixOfCodePoints(values, width, ends); },
          [&](const ByteRanges& values, std::size_t row) {
            return values.begins[row] + CodePointPrefix(values[row], width).size();
          });
    }
  }
}

// Such bytes may lie under a null.
TEST_P(TextTest, PrefixOfCodePointsStaysWithinValuesThatAreNotText) {
  for (const std::string& data : {Bytes(0), Bytes(5), Bytes(300), std::string(99, '\x80')}) {
    for (const std::int32_t width : {1, 5, INT32_MAX}) {
      ExpectStringsFollowRule(
          Scattered(data, 40),
          [&](const ByteRanges& values, auto is_within) {
            std::vector<std::uint32_t> ends(values.size());
            PrefixOfCodePoints(values, width, ends);
            for (std::size_t row = 0; row < ends.size(); ++row) {
              is_within[row] = values.begins[row] <= ends[row] && ends[row] <= values.ends[row];
            }
          },
          [](const ByteRanges&, std::size_t) { return 1U; });
    }
  }
}

}  // namespace
}  // namespace partitiond::kernels
