#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "partitiond/base/int128.h"
#include "partitiond/kernels/byte_ranges.h"
#include "partitiond/kernels/target.h"

namespace partitiond::kernels {

// The side on which a buffer touches a page that faults. Across all lengths, the other side takes
// every alignment.
enum class Edge { kStart, kEnd };

// A copy of some values between two pages that can be neither read nor written.
template <class T>
class Fenced {
 public:
  Fenced(std::span<const T> values, Edge edge)
      : usable_((values.size_bytes() + page_ - 1) / page_ * page_),
        mapping_(static_cast<char*>(
            mmap(nullptr, usable_ + (2 * page_), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_TRUE(values.empty() || mprotect(mapping_ + page_, usable_, PROT_READ | PROT_WRITE) == 0);
    const std::size_t gap = edge == Edge::kEnd ? usable_ - values.size_bytes() : 0;
    values_ = {reinterpret_cast<T*>(mapping_ + page_ + gap), values.size()};
    std::ranges::copy(values, values_.begin());
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(mapping_, usable_ + (2 * page_)); }

  std::span<T> span() const { return values_; }
  std::vector<T> vector() const { return {values_.begin(), values_.end()}; }

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t usable_;
  char* mapping_;
  std::span<T> values_;
};

// Calls `check(prefix, edge)` for all of `values` and for each length up to a few vectors.
template <class T, class Check>
void ForEachLength(const std::vector<T>& values, const Check& check) {
  constexpr std::size_t kShort = 70;
  for (const Edge edge : {Edge::kStart, Edge::kEnd}) {
    for (std::size_t size = 0; size < std::min(kShort, values.size()); ++size) {
      check(std::span(values).first(size), edge);
    }
    check(std::span(values), edge);
  }
}

// Expects `kernel(values, results)` to give `rule(value)` for each value.
template <class Out, class In, class Kernel, class Rule>
void ExpectFollowsRule(const std::vector<In>& all, const Kernel& kernel, const Rule& rule) {
  ForEachLength(all, [&](std::span<const In> values, Edge edge) {
    const Fenced<In> input(values, edge);
    const Fenced<Out> output(std::vector<Out>(values.size(), 0x55), edge);
    kernel(std::span<const In>(input.span()), output.span());
    for (std::size_t row = 0; row < values.size(); ++row) {
      ASSERT_EQ(output.span()[row], static_cast<Out>(rule(values[row])))
          << "row " << row << " of " << values.size() << ": "
          << testing::PrintToString(values[row]);
    }
  });
}

template <class T>
inline constexpr T kMax = static_cast<T>((Uint128{1} << ((8 * sizeof(T)) - 1)) - 1);
template <class T>
inline constexpr T kMin = -kMax<T> - 1;

// Strings as ranges of one buffer.
struct Strings {
  std::string data;
  std::vector<std::uint32_t> begins;
  std::vector<std::uint32_t> ends;

  void Append(std::string_view value) {
    begins.push_back(data.size());
    data += value;
    ends.push_back(data.size());
  }
};

// Expects `kernel(ranges, results)` to give `rule(ranges, row)` for each row.
template <class Kernel, class Rule>
void ExpectStringsFollowRule(const Strings& strings, const Kernel& kernel, const Rule& rule) {
  ForEachLength(strings.ends, [&](std::span<const std::uint32_t> some_ends, Edge edge) {
    const std::size_t used = some_ends.empty() ? 0 : std::ranges::max(some_ends);
    const Fenced<char> data(std::span(strings.data).first(used), edge);
    const Fenced<std::uint32_t> begins(std::span(strings.begins).first(some_ends.size()), edge);
    const Fenced<std::uint32_t> ends(some_ends, edge);
    const Fenced<std::uint32_t> output(std::vector(some_ends.size(), ~0U), edge);
    const ByteRanges ranges{data.span(), begins.span(), ends.span()};
    kernel(ranges, output.span());
    for (std::size_t row = 0; row < ranges.size(); ++row) {
      ASSERT_EQ(output.span()[row], rule(ranges, row))
          << "row " << row << " of " << ranges.size() << ": "
          << testing::PrintToString(ranges[row]);
    }
  });
}

// Runs a test once for each target that this machine has.
class TargetTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { ASSERT_TRUE(UseTarget(GetParam())); }
  void TearDown() override { EXPECT_EQ(CurrentTarget(), GetParam()); }

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  // The limits of a signed type, both sides of each power of two, and random values of every size.
  template <class T>
  std::vector<T> Integers() {
    constexpr int kBits = 8 * sizeof(T);
    std::vector<T> values = {kMin<T>, kMin<T> + 1, kMax<T> - 1, kMax<T>};
    for (int bit = 0; bit < kBits - 1; ++bit) {
      const T power = T{1} << bit;
      values.insert(values.end(), {power - 1, power, -power, -power - 1});
    }
    while (values.size() < 2003) {
      const Uint128 high = random_();
      values.push_back(static_cast<T>((high << 64) | random_()) >> Below(kBits));
    }
    std::ranges::shuffle(values, random_);
    return values;
  }

  std::string Bytes(std::size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(random_());
    return bytes;
  }

  // Ranges of `data` that overlap, come in any order and may be empty.
  Strings Scattered(const std::string& data, std::size_t longest) {
    Strings strings{.data = data};
    for (int row = 0; row < 203; ++row) {
      const std::size_t begin = Below(data.size() + 1);
      strings.begins.push_back(begin);
      strings.ends.push_back(std::min(begin + Below(longest + 1), data.size()));
    }
    return strings;
  }

 private:
  std::mt19937_64 random_{20'240'229};
};

#define PARTITIOND_ON_EACH_TARGET(suite)                                   \
  using suite = TargetTest;                                                \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(AvailableTargets()), \
                           [](const auto& target) { return target.param; })

}  // namespace partitiond::kernels
