#include "partitiond/paimon/row_hash.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "partitiond/kernels/hash.h"
#include "partitiond/kernels/scalar.h"

// A BinaryRow is a series of 64-bit words: a header with the null bits, a slot for each column, and
// a tail for the values that fit no slot. Each word is made for all rows at once, and mixed in.
namespace partitiond::paimon {
namespace {

constexpr std::uint32_t kSeed = 42;
constexpr std::size_t kWordBytes = 8;
constexpr std::size_t kFirstNullBit = 8;
constexpr int kMaxCompactDecimal = 18;

// A value of under eight bytes, with its length.
std::uint64_t InlineSlot(const kernels::ByteRanges& values, std::size_t begin,
                         std::uint64_t length) {
  std::uint64_t word = 0;
  if (begin + kWordBytes <= values.data.size()) {
    std::memcpy(&word, &values.data[begin], kWordBytes);
    word &= (std::uint64_t{1} << (8 * length)) - 1;
  } else if (length > 0) {
    std::memcpy(&word, &values.data[begin], length);
  }
  return word | ((0x80 | length) << 56);
}

std::int64_t TicksPerMilli(const DataType& type) { return TicksPerSecond(type.type.unit) / 1000; }

class RowHasher {
 public:
  RowHasher(std::span<const KeyColumn> key, std::size_t rows)
      : key_(key),
        header_words_((kFirstNullBit + key.size() + 63) / 64),
        states_(rows, kSeed),
        sizes_(rows, (header_words_ + key.size()) * kWordBytes),
        words_(rows) {}

  Vector<std::uint32_t> Hash() && {
    for (std::size_t word = 0; word < header_words_; ++word) AddHeader(word);
    for (const KeyColumn& column : key_) AddSlot(column);
    for (const KeyColumn& column : key_) AddTail(column);
    kernels::FinishHashes(sizes_, states_);
    return std::move(states_);
  }

 private:
  template <class WordOf>
  void Add(const WordOf& word_of) {
    const std::span<std::uint64_t> words = words_;
    for (std::size_t row = 0; row < words.size(); ++row) words[row] = word_of(row);
    kernels::MixWords(words_, states_);
  }

  // Adds zero for null.
  template <class T, class WordOf>
  void AddValues(const Column& column, const WordOf& word_of) {
    const auto values = ValuesOf<T>(column);
    if (column.validity().empty())
      return Add([&](std::size_t row) -> std::uint64_t { return word_of(values[row]); });
    Add([&](std::size_t row) -> std::uint64_t {
      return column.IsNull(row) ? 0 : word_of(values[row]);
    });
  }

  // A slot that points at the next `bytes` of the row's tail.
  std::uint64_t Reference(std::size_t row, std::uint32_t low_half, std::uint32_t bytes) {
    return (std::uint64_t{std::exchange(sizes_[row], sizes_[row] + bytes)} << 32) | low_half;
  }

  void AddHeader(std::size_t word) {
    const auto has_nulls = [](const KeyColumn& key) { return !key.values.validity().empty(); };
    if (!states_.empty() && std::ranges::none_of(key_, has_nulls)) {
      std::ranges::fill(states_,
                        kernels::Murmur3AddWord(kernels::Murmur3AddWord(states_[0], 0), 0));
      return;
    }
    std::ranges::fill(words_, 0);
    for (std::size_t column = 0; column < key_.size(); ++column) {
      const std::size_t bit = kFirstNullBit + column;
      if (bit / 64 != word) continue;
      const Validity& validity = key_[column].values.validity();
      for (std::size_t row = 0; row < validity.size(); ++row)
        words_[row] |= std::uint64_t{validity[row] == 0} << (bit % 64);
    }
    kernels::MixWords(words_, states_);
  }

  void AddSlot(const KeyColumn& key) {
    const DataType& type = key.type;
    const Column& column = key.values;
    if (type.type.holds_bytes()) return AddBytesSlot(column);
    if (type.counts_millis()) {
      return AddValues<std::int64_t>(
          column, [](std::int64_t micros) { return kernels::FloorDiv(micros, 1000); });
    }
    // These two keep their place in the tail even when null.
    if (type.type.kind == Kind::kTimestamp) {
      const std::int64_t per_milli = TicksPerMilli(type);
      return Add([&](std::size_t row) {
        const std::int64_t ticks =
            column.IsNull(row) ? 0
                               : kernels::FloorMod(column.values<std::int64_t>()[row], per_milli);
        return Reference(row, ticks * (1'000'000 / per_milli), kWordBytes);
      });
    }
    if (type.type.precision > kMaxCompactDecimal) {
      return Add([&](std::size_t row) {
        const std::size_t length =
            column.IsNull(row)
                ? 0
                : kernels::ShortestBigEndian(column.values<Int128>()[row]).view().size();
        return Reference(row, length, sizeof(Int128));
      });
    }
    if (type.type.kind == Kind::kLong && column.validity().empty()) {
      const auto* longs = column.values<std::int64_t>().data();
      return kernels::MixWords({reinterpret_cast<const std::uint64_t*>(longs), column.size()},
                               states_);
    }
    const int bytes = type.type.kind == Kind::kInt ? type.int_bytes : kWordBytes;
    VisitStorage(type.type, [&]<class T>(T) {
      AddValues<T>(column, [mask = ~std::uint64_t{0} >> (64 - (8 * bytes))](T value) {
        std::uint64_t word = 0;
        std::memcpy(&word, &value, std::min(sizeof value, sizeof word));
        return word & mask;
      });
    });
  }

  void AddBytesSlot(const Column& column) {
    const kernels::ByteRanges values = column.bytes();
    const auto is_in_tail = [&](std::size_t row) -> unsigned {
      return values.ends[row] - values.begins[row] >= kWordBytes ? 1 : 0;
    };
    unsigned all_in_tail = column.validity().empty() ? 1 : 0;
    for (std::size_t row = 0; row < values.size(); ++row) all_in_tail &= is_in_tail(row);
    const auto reference = [&](std::size_t row) {
      const std::uint32_t length = values.ends[row] - values.begins[row];
      return Reference(row, length, (length + 7) / 8 * 8);
    };
    if (all_in_tail != 0) return Add(reference);  // with no branch, the compiler vectorizes it
    Add([&](std::size_t row) -> std::uint64_t {
      if (column.IsNull(row)) return 0;
      const std::uint64_t length = values[row].size();
      if (length >= kWordBytes) return reference(row);
      return InlineSlot(values, values.begins[row], length);
    });
  }

  void AddTail(const KeyColumn& key) {
    const DataType& type = key.type;
    if (type.type.holds_bytes()) {
      AddBytesTail(key.values);
    } else if (type.type.kind == Kind::kTimestamp && !type.counts_millis()) {
      AddValues<std::int64_t>(key.values, [per_milli = TicksPerMilli(type)](std::int64_t ticks) {
        return kernels::FloorDiv(ticks, per_milli);
      });
    } else if (type.type.precision > kMaxCompactDecimal) {
      for (const int half : {0, 1}) {
        AddValues<Int128>(key.values, [&](Int128 value) {
          std::array<std::uint64_t, 2> words{};
          std::ranges::copy(kernels::ShortestBigEndian(value).view(),
                            reinterpret_cast<char*>(words.data()));
          return words[half];
        });
      }
    }
  }

  void AddBytesTail(const Column& column) {
    const kernels::ByteRanges values = column.bytes();
    if (column.validity().empty()) return kernels::MixLongValues(values, states_);
    Vector<std::uint32_t> ends(values.size());
    for (std::size_t row = 0; row < ends.size(); ++row)
      ends[row] = column.IsNull(row) ? values.begins[row] : values.ends[row];
    kernels::MixLongValues({values.data, values.begins, ends}, states_);
  }

  std::span<const KeyColumn> key_;
  std::size_t header_words_;
  Vector<std::uint32_t> states_;
  Vector<std::uint32_t> sizes_;  // of each row so far, in bytes
  Vector<std::uint64_t> words_;
};

}  // namespace

Vector<std::uint32_t> HashRows(std::span<const KeyColumn> key, std::size_t row_count) {
  return RowHasher(key, row_count).Hash();
}

}  // namespace partitiond::paimon
