#include "partitiond/layout/codes.h"

#include <algorithm>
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

// Null is digit 0.
template <class KeyOf>
Digits Intern(const Column& column, const KeyOf& key_of) {
  Interner<std::invoke_result_t<KeyOf, std::size_t>> interner;
  Vector<std::int32_t> digits(column.size());
  const std::uint8_t* const valid = column.validity().empty() ? nullptr : column.validity().data();
  for (std::size_t row = 0; row < digits.size(); ++row) {
    digits[row] = valid != nullptr && valid[row] == 0 ? 0 : interner.IdOf(key_of(row)) + 1;
  }
  return {.values = std::move(digits), .radix = interner.size() + std::uint64_t{1}};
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
  const std::uint8_t* const valid = column.validity().data();
  for (std::size_t row = 0; row < values.size(); ++row) {
    const Unsigned digit = static_cast<Unsigned>(values[row]) - static_cast<Unsigned>(min) + 1;
    digits[row] = static_cast<std::int32_t>(has_nulls ? digit * valid[row] : digit);
  }
  return Digits{.values = std::move(digits), .radix = spread + 2};
}

// Short strings are compared as integers: their bytes, with their length in the top byte.
template <class Word>
Digits InternShortBytes(const Column& column) {
  const kernels::ByteRanges values = column.bytes();
  return Intern(column, [&](std::size_t row) {
    const std::string_view value = values[row];
    Word word = 0;
    if (values.begins[row] + sizeof word <= values.data.size()) {
      std::memcpy(&word, value.data(), sizeof word);
      word &= (Word{1} << (8 * value.size())) - 1;
    } else {
      for (auto byte = value.rbegin(); byte != value.rend(); ++byte) {
        word = (word << 8) | static_cast<unsigned char>(*byte);
      }
    }
    return word | (Word{value.size()} << (8 * (sizeof word - 1)));
  });
}

Digits InternBytes(const Column& column) {
  const kernels::ByteRanges values = column.bytes();
  const std::size_t longest = column.LongestBytes();
  if (longest < sizeof(std::uint64_t)) return InternShortBytes<std::uint64_t>(column);
  if (longest < sizeof(Uint128)) return InternShortBytes<Uint128>(column);
  return Intern(column, [&](std::size_t row) { return values[row]; });
}

Digits DigitsOf(const Column& column, std::uint64_t max_own_radix) {
  return VisitStorage(column.type(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return InternBytes(column);
    } else {
      if constexpr (std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::int64_t>) {
        if (std::optional<Digits> own = OwnDigits<T>(column, max_own_radix)) return *std::move(own);
      }
      return Intern(column, [values = column.values<T>()](std::size_t row) {
        const T value = Canonical(values[row]);
        std::conditional_t<sizeof(T) <= 8, std::uint64_t, Uint128> bits = 0;
        std::memcpy(&bits, &value, sizeof value);
        return bits;
      });
    }
  });
}

// Leaves no more codes than there are distinct keys.
template <class KeyOf>
void Renumber(Codes& codes, const KeyOf& key_of) {
  Interner<std::invoke_result_t<KeyOf, std::size_t>> interner;
  for (std::size_t row = 0; row < codes.of_row.size(); ++row) {
    codes.of_row[row] = interner.IdOf(key_of(row));
  }
  codes.count = interner.size();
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
