#include "partitiond/kernels/target.h"

#include "absl/strings/ascii.h"
#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

TEST(TargetChoiceTest, TakesAnyLetterCaseAndLasts) {
  for (const std::string& name : AvailableTargets()) {
    EXPECT_TRUE(UseTarget(absl::AsciiStrToLower(name)));
    EXPECT_THAT(AvailableTargets(), testing::Contains(name));
    EXPECT_EQ(CurrentTarget(), name);
  }
}

TEST(TargetChoiceTest, AnUnknownNameChangesNothing) {
  const std::string before = CurrentTarget();
  EXPECT_FALSE(UseTarget("MMX"));
  EXPECT_FALSE(UseTarget(""));
  EXPECT_EQ(CurrentTarget(), before);
}

}  // namespace
}  // namespace partitiond::kernels
