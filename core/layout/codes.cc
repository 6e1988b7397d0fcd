#include "partitiond/layout/codes.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "partitiond/kernels/scan.h"
#include "partitiond/layout/interner.h"

// A tuple's code is a mixed-radix number with a digit for each column. Narrow integers, which is
// what most transforms give, are their own digits. Other values go through a hash table, and so
// does the whole code whenever it would outgrow its room.
namespace partitiond {
namespace {

constexpr std::uint64_t kMaxCodes = std::numeric_limits<std::uint32_t>::max();

// The digit of a row is its value less `zero`, wrapping, and is below `radix`.
struct Digits {
  Array<std::int32_t> values;
  std::int32_t zero = 0;
  std::uint64_t radix = 1;
};

// Digits for the rows' `ids`, which are below `count`. Null is digit 0.
Digits DigitsOfIds(Vector<std::uint32_t> ids, std::size_t count, const Validity& validity) {
  std::transform(validity.begin(), validity.end(), ids.begin(), ids.begin(),
                 [](std::uint8_t valid, std::uint32_t id) { return (id + 1) * valid; });
  return {.values = Array<std::uint32_t>(std::move(ids)).As<std::int32_t>(),
          .radix = count + (validity.empty() ? 0 : 1)};
}

template <class KeyOf>
Digits Intern(const Column& column, const KeyOf& key_of) {
  Interner<std::invoke_result_t<KeyOf, std::size_t>> interner;
  Vector<std::uint32_t> ids(column.size());
  interner.Number(ids, key_of);
  return DigitsOfIds(std::move(ids), interner.keys().size(), column.validity());
}

template <class T>
kernels::Extent<T> ExtentOfValid(const Column& column) {
  const std::span<const T> values = column.values<T>();
  if (column.validity().empty()) return kernels::ExtentOf(values);
  const std::uint8_t* const valid = column.validity().data();
  const std::size_t first_valid = std::ranges::find(column.validity(), 1) - valid;
  if (first_valid == values.size()) return {0, 0};
  Vector<T> masked(values.size());
  const T filler = values[first_valid];
  for (std::size_t row = 0; row < values.size(); ++row) {
    const T value = values[row];
    masked[row] = valid[row] != 0 ? value : filler;
  }
  return kernels::ExtentOf(std::span<const T>(masked));
}

template <class T>
std::optional<Digits> OwnDigits(const Column& column, std::uint64_t max_radix) {
  using Unsigned = std::make_unsigned_t<T>;
  const std::span<const T> values = column.values<T>();
  const auto [min, max] = ExtentOfValid<T>(column);
  const std::uint64_t spread = static_cast<Unsigned>(max) - static_cast<Unsigned>(min);
  if (spread >= max_radix - 1) return std::nullopt;
  const bool has_nulls = !column.validity().empty();
  if constexpr (std::is_same_v<T, std::int32_t>) {
    if (!has_nulls) return Digits{Array<T>::Borrow(values), min, spread + 1};
  }
  Vector<std::int32_t> digits(values.size());
  const auto digit_of = [least = static_cast<std::uint32_t>(min)](T value) {
    return static_cast<std::uint32_t>(value) - least;
  };
  if (!has_nulls) {
    std::ranges::transform(values, digits.begin(), digit_of);
    return Digits{.values = std::move(digits), .radix = spread + 1};
  }
  std::transform(values.begin(), values.end(), column.validity().begin(), digits.begin(),
                 [&](T value, std::uint32_t valid) { return (digit_of(value) + 1) & -valid; });
  return Digits{.values = std::move(digits), .radix = spread + 2};
}

// Short strings are compared as words, with no branch on their length: their bytes, then zeros, and
// their length in the last byte.
template <std::size_t kWords>
Digits InternShortBytes(const Column& column) {
  using Key = KeyWords<kWords>;
  static constexpr auto kOnesThenZeros = [] {
    std::array<std::uint8_t, 2 * sizeof(Key)> bytes{};
    std::fill_n(bytes.begin(), sizeof(Key), 0xff);
    return bytes;
  }();
  return Intern(column, [values = column.bytes()](std::size_t row) __attribute__((always_inline)) {
    std::string_view value = values[row];
    std::array<char, sizeof(Key)> padded;
    if (values.begins[row] + sizeof(Key) > values.data.size()) [[unlikely]] {
      padded.fill(0);
      value = {padded.data(), value.copy(padded.data(), value.size())};
    }
    Key key;
    for (std::size_t word = 0; word < kWords; ++word) {
      std::uint64_t bytes = 0;
      std::uint64_t mask = 0;
      std::memcpy(&bytes, value.data() + (8 * word), 8);
      std::memcpy(&mask, &kOnesThenZeros[sizeof(Key) - value.size() + (8 * word)], 8);
      key.words[word] = bytes & mask;
    }
    key.words.back() |= value.size() << 56;
    return key;
  });
}

Digits InternBytes(const Column& column, std::size_t longest) {
  if (longest < 8) return InternShortBytes<1>(column);
  if (longest < 16) return InternShortBytes<2>(column);
  if (longest < 32) return InternShortBytes<4>(column);
  if (longest < 48) return InternShortBytes<6>(column);
  return Intern(column, [values = column.bytes()](std::size_t row) { return values[row]; });
}

// For rows that share their bytes, as a dictionary's do: each range is read once.
Digits InternSharedBytes(const Column& column, std::size_t longest) {
  Interner<KeyWords<1>> ranges;
  Vector<std::uint32_t> ids(column.size());
  ranges.Number(ids, [values = column.bytes()](std::size_t row) {
    return KeyWords<1>{(std::uint64_t{values.begins[row]} << 32) | values.ends[row]};
  });
  Vector<std::uint32_t> begins(ranges.keys().size());
  Vector<std::uint32_t> ends(begins.size());
  for (std::size_t id = 0; id < begins.size(); ++id) {
    begins[id] = ranges.keys()[id].words[0] >> 32;
    ends[id] = static_cast<std::uint32_t>(ranges.keys()[id].words[0]);
  }
  const Digits of_range =
      InternBytes(column.WithValidity({}).WithRanges(std::move(begins), std::move(ends)), longest);
  // Both are numbered in order of first appearance, so they differ only if some ranges are equal.
  if (of_range.radix < ranges.keys().size()) {
    for (std::uint32_t& id : ids) id = of_range.values[id];
  }
  return DigitsOfIds(std::move(ids), of_range.radix, column.validity());
}

Digits DigitsOf(const Column& column, std::uint64_t max_own_radix) {
  return VisitStorage(column.type(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      const std::size_t longest = column.LongestBytes();
      const bool is_shared = longest >= 16 && column.TotalBytes() > 2 * column.bytes().data.size();
      return is_shared ? InternSharedBytes(column, longest) : InternBytes(column, longest);
    } else {
      if constexpr (std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::int64_t>) {
        if (std::optional<Digits> own = OwnDigits<T>(column, max_own_radix)) return *std::move(own);
      }
      // What lies under nulls would only swell the table.
      const std::uint8_t* const valid =
          column.validity().empty() ? nullptr : column.validity().data();
      return Intern(column, [valid, values = column.values<T>()](std::size_t row) {
        const T value = Canonical(values[valid == nullptr ? row : row * valid[row]]);
        KeyWords<(sizeof(T) + 7) / 8> key{};
        std::memcpy(key.words.data(), &value, sizeof value);
        return key;
      });
    }
  });
}

// Leaves no more codes than there are distinct keys.
template <class KeyOf>
void Renumber(Codes& codes, const KeyOf& key_of) {
  Interner<KeyWords<1>> interner;
  interner.Number(codes.of_row, [&](std::size_t row) { return KeyWords<1>{key_of(row)}; });
  codes.count = interner.keys().size();
}

void Append(const Digits& digits, Codes& codes) {
  if (codes.count * digits.radix <= kMaxCodes) {
    kernels::AppendDigits(digits.values, digits.zero, digits.radix, codes.of_row);
    codes.count *= digits.radix;
    return;
  }
  Renumber(codes, [&](std::size_t row) {
    return (std::uint64_t{codes.of_row[row]} << 32) |
           static_cast<std::uint32_t>(digits.values[row]);
  });
}

}  // namespace

Codes EncodeRows(std::span<const Column> columns, std::size_t row_count) {
  Codes codes{.of_row = Vector<std::uint32_t>(row_count, 0)};
  if (row_count <= 1) return codes;
  const std::uint64_t max_count = std::min<std::uint64_t>((4 * row_count) + 1024, kMaxCodes - 1);
  for (const Column& column : columns) {
    WorkScope::Checkpoint();
    Append(DigitsOf(column, max_count), codes);
  }
  if (codes.count > max_count) Renumber(codes, [&](std::size_t row) { return codes.of_row[row]; });
  return codes;
}

}  // namespace partitiond
