#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "partitiond/client/group_merger.h"
#include "partitiond/client/packed_view.h"
#include "partitiond/client/row_count.h"

namespace partitiond::client {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string Words(const std::vector<std::uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0])};
}

void SetTwoLetters(v1::ArrowData& array, const char* format, const char* letters) {
  array.set_format(format);
  array.set_length(2);
  array.add_buffers();
  array.add_buffers()->set_data(Words({0, 1, 2}));
  array.add_buffers()->set_data(letters);
}

// Rows 0 and 2 have the first letter of `keys`, and row 1 the second. Both share the path "p".
v1::PartitionResult Packed(const char* keys) {
  v1::PartitionResult result;
  result.set_row_count(3);
  v1::PackedGroups& packed = *result.mutable_packed_groups();
  packed.set_group_count(2);
  SetTwoLetters(*packed.mutable_paths(), "u", "pp");
  SetTwoLetters(*packed.mutable_keys(), "z", keys);
  packed.set_row_offsets(Words({0, 2, 3}));
  packed.set_rows(Words({0, 2, 1}));
  return result;
}

TEST(PackedView, RefusesSizesThatDoNotFit) {
  using Groups = v1::PackedGroups;
  const std::vector<std::function<void(Groups&)>> damages = {
      [](Groups& p) { p.set_group_count(0); },
      [](Groups& p) { p.set_group_count(3); },
      [](Groups& p) { p.set_row_offsets(Words({0, 4, 3})); },
      [](Groups& p) { p.set_row_offsets(Words({0, 2, 4})); },
      [](Groups& p) { p.set_row_offsets(Words({1, 2, 3})); },
      [](Groups& p) { p.set_rows(Words({0, 2})); },
      [](Groups& p) { p.set_group_ids(Words({0})); },
      [](Groups& p) { p.clear_keys(); },
      [](Groups& p) { p.mutable_paths()->mutable_buffers(2)->set_data("p"); },
  };
  for (std::size_t i = 0; i < damages.size(); ++i) {
    v1::PartitionResult result = Packed("ab");
    ASSERT_TRUE(PackedView::Of(result).ok());
    damages[i](*result.mutable_packed_groups());
    EXPECT_TRUE(absl::IsInternal(PackedView::Of(result).status())) << "damage " << i;
  }
}

TEST(GroupMerger, MergesByKeyAndNotByPath) {
  GroupMerger merger;
  ASSERT_TRUE(merger.Add(Packed("ab")).ok());
  ASSERT_TRUE(merger.Add(Packed("bc")).ok());
  ASSERT_EQ(merger.groups().size(), 3);
  EXPECT_THAT(merger.groups()[0].rows, ElementsAre(0, 2));
  EXPECT_THAT(merger.groups()[1].rows, ElementsAre(1, 3, 5));
  EXPECT_THAT(merger.groups()[2].rows, ElementsAre(4));
  EXPECT_EQ(merger.groups()[2].first_batch, 1);
  EXPECT_EQ(merger.groups()[2].first_position, 1);
}

// Of three rows, the second is bad.
v1::PartitionResult MadeFrom(const std::vector<std::int64_t>& sources,
                             const std::vector<std::uint32_t>& grouped) {
  v1::PartitionResult result;
  result.set_row_count(3);
  result.mutable_bad_rows()->add_rows(1);
  result.mutable_source_rows()->mutable_list()->mutable_longs()->mutable_values()->Add(
      sources.begin(), sources.end());
  v1::Group& group = *result.add_groups();
  group.mutable_rows()->Add(grouped.begin(), grouped.end());
  group.set_bucket(-2);
  return result;
}

TEST(CheckWhole, FindsEachRowToWriteInOneGroup) {
  EXPECT_TRUE(CheckWhole(MadeFrom({0, 0, 2}, {0, 1, 2}), 3).ok());
  EXPECT_TRUE(CheckWhole(MadeFrom({0, 1, 1, 2}, {0, 3}), 3).ok());
  EXPECT_TRUE(CheckWhole(MadeFrom({}, {}), 3).ok());
  EXPECT_FALSE(CheckWhole(MadeFrom({0, 2}, {0, 1}), 4).ok());
  for (const v1::PartitionResult& result :
       {MadeFrom({0, 0, 2}, {0, 1}), MadeFrom({0, 0, 2}, {0, 1, 1}), MadeFrom({0, 1}, {0, 1}),
        MadeFrom({0, 2}, {0, 2}), MadeFrom({2, 0}, {0, 1}), MadeFrom({0, 3}, {0, 1}),
        MadeFrom({-1, 0}, {0, 1})}) {
    EXPECT_TRUE(absl::IsInternal(CheckWhole(result, 3))) << result.ShortDebugString();
  }
}

TEST(GroupMerger, CountsTheRowsToWrite) {
  GroupMerger merger;
  ASSERT_TRUE(merger.Add(MadeFrom({0, 2}, {0, 1})).ok());
  ASSERT_TRUE(merger.Add(MadeFrom({2, 2}, {0, 1})).ok());
  EXPECT_THAT(merger.groups()[0].rows, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(merger.source_rows(), ElementsAre(0, 2, 5, 5));
  EXPECT_EQ(merger.groups()[0].bucket, -2);
}

// One group, whose rows are already in the order of `keys`.
v1::PartitionResult Sorted(const std::vector<std::string>& keys,
                           const std::vector<std::uint32_t>& rows) {
  v1::PartitionResult result;
  result.set_row_count(keys.size());
  result.add_groups()->mutable_rows()->Add(rows.begin(), rows.end());
  for (const std::string& key : keys) {
    result.mutable_sort_keys()->mutable_list()->mutable_binaries()->add_values(key);
  }
  return result;
}

TEST(GroupMerger, MergesSortedRowsStablyByUnsignedBytes) {
  GroupMerger merger;
  ASSERT_TRUE(merger.Add(Sorted({"\xff", "b"}, {1, 0})).ok());
  ASSERT_TRUE(merger.Add(Sorted({"b", "a"}, {1, 0})).ok());
  ASSERT_TRUE(merger.Add(Sorted({"ab"}, {0})).ok());
  EXPECT_THAT(merger.groups()[0].rows, ElementsAre(3, 4, 1, 2, 0));
  ASSERT_TRUE(merger.Add(Sorted({"a"}, {0})).ok());
  EXPECT_THAT(merger.groups()[0].rows, ElementsAre(3, 5, 4, 1, 2, 0));
}

TEST(GroupMerger, ReadsPackedSortKeys) {
  v1::PartitionResult result = Sorted({"", ""}, {1, 0});
  SetTwoLetters(*result.mutable_sort_keys()->mutable_arrow(), "z", "ba");
  GroupMerger merger;
  ASSERT_TRUE(merger.Add(result).ok());
  ASSERT_TRUE(merger.Add(result).ok());
  EXPECT_THAT(merger.groups()[0].rows, ElementsAre(1, 3, 0, 2));
}

TEST(GroupMerger, RefusesMissingSortKeys) {
  GroupMerger merger;
  v1::PartitionResult result = Sorted({"a"}, {0});
  ASSERT_TRUE(merger.Add(result).ok());
  EXPECT_TRUE(absl::IsInvalidArgument(merger.Add(Packed("ab"))));
  result.set_row_count(2);
  EXPECT_TRUE(absl::IsInternal(merger.Add(result)));
}

TEST(GroupMerger, CanKeepCountsAlone) {
  GroupMerger merger(GroupMerger::Keep::kCounts);
  ASSERT_TRUE(merger.Add(Packed("ab")).ok());
  ASSERT_TRUE(merger.Add(Packed("ab")).ok());
  EXPECT_EQ(merger.groups()[0].row_count, 4);
  EXPECT_THAT(merger.groups()[0].rows, IsEmpty());
}

TEST(GroupMerger, CountsRowsPastFourBillion) {
  v1::PartitionResult result;
  result.set_row_count(3'000'000'000);
  result.add_groups()->add_rows(2'000'000'000);
  GroupMerger merger;
  ASSERT_TRUE(merger.Add(result).ok());
  ASSERT_TRUE(merger.Add(result).ok());
  EXPECT_THAT(merger.groups()[0].rows, ElementsAre(2'000'000'000, 5'000'000'000));
}

}  // namespace
}  // namespace partitiond::client
