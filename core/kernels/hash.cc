#include "partitiond/kernels/hash.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "partitiond/kernels/scalar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/hash.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/murmur3-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

HWY_INLINE std::uint32_t HashLong(std::int64_t value, std::uint32_t seed) {
  return Murmur3({reinterpret_cast<const char*>(&value), sizeof value}, seed);
}

HWY_INLINE U32s AddHalves(U32s hashes, U32s low, U32s high) {
  return murmur3::AddWord(murmur3::AddWord(hashes, low), high);
}

HWY_INLINE U32s FinishLongs(U32s hashes) { return murmur3::Finish(hashes, hn::Set(kU32, 8)); }

#if HWY_TARGET != HWY_SCALAR
// Takes one 8-byte value into each lane.
template <class T>
HWY_INLINE U32s AddLongs(U32s hashes, const T* values) {
  const hn::ScalableTag<T> wide;
  const U32s first = hn::BitCast(kU32, hn::LoadU(wide, values));
  const U32s second = hn::BitCast(kU32, hn::LoadU(wide, values + kLanes64));
  return AddHalves(hashes, hn::ConcatEven(kU32, second, first), hn::ConcatOdd(kU32, second, first));
}
#endif

void HashLongs(std::span<const std::int64_t> values, std::uint32_t seed,
               std::span<std::uint32_t> hashes) {
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  for (; row + kLanes32 <= values.size(); row += kLanes32) {
    hn::StoreU(FinishLongs(AddLongs(hn::Set(kU32, seed), &values[row])), kU32, &hashes[row]);
  }
#endif
  for (; row < values.size(); ++row) hashes[row] = HashLong(values[row], seed);
}

void HashIntsAsLongs(std::span<const std::int32_t> values, std::uint32_t seed,
                     std::span<std::uint32_t> hashes) {
  std::size_t row = 0;
  for (; row + kLanes32 <= values.size(); row += kLanes32) {
    const I32s ints = hn::LoadU(kI32, &values[row]);
    const U32s signs = hn::BitCast(kU32, hn::BroadcastSignBit(ints));
    hn::StoreU(FinishLongs(AddHalves(hn::Set(kU32, seed), hn::BitCast(kU32, ints), signs)), kU32,
               &hashes[row]);
  }
  for (; row < values.size(); ++row) hashes[row] = HashLong(values[row], seed);
}

void MixWords(std::span<const std::uint64_t> words, std::span<std::uint32_t> states) {
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  for (; row + kLanes32 <= words.size(); row += kLanes32) {
    hn::StoreU(AddLongs(hn::LoadU(kU32, &states[row]), &words[row]), kU32, &states[row]);
  }
#endif
  for (; row < words.size(); ++row) {
    states[row] = Murmur3AddWord(Murmur3AddWord(states[row], words[row]), words[row] >> 32);
  }
}

void FinishHashes(std::span<const std::uint32_t> byte_counts, std::span<std::uint32_t> states) {
  std::size_t row = 0;
  for (; row + kLanes32 <= byte_counts.size(); row += kLanes32) {
    const U32s counts = hn::LoadU(kU32, &byte_counts[row]);
    hn::StoreU(murmur3::Finish(hn::LoadU(kU32, &states[row]), counts), kU32, &states[row]);
  }
  for (; row < byte_counts.size(); ++row)
    states[row] = Murmur3Finish(states[row], byte_counts[row]);
}

// Strings are read in chunks of this many bytes, one string for each lane.
constexpr std::uint32_t kChunk = 16;

#if HWY_TARGET != HWY_SCALAR

constexpr std::uint32_t kShort = 4 * kChunk;

// Fills the 128-bit blocks of a vector with the chunks at every fourth offset.
template <class D>
HWY_INLINE hn::Vec<D> LoadChunks(D d, const char* data, const std::uint32_t* offsets) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(data + *offsets);
    return hn::BitCast(d, hn::LoadU(hn::Repartition<std::uint8_t, D>(), bytes));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadChunks(half, data, offsets + hn::MaxLanes(half)),
                       LoadChunks(half, data, offsets));
  }
}

// The four words of the chunk at each lane's offset. Plain loads and a transposition take the place
// of four gathers, which are slow on many processors.
HWY_INLINE std::array<U32s, 4> LoadWords(const char* data,
                                         const std::array<std::uint32_t, kLanes32>& offsets) {
  const U32s a = LoadChunks(kU32, data, offsets.data());
  const U32s b = LoadChunks(kU32, data, offsets.data() + 1);
  const U32s c = LoadChunks(kU32, data, offsets.data() + 2);
  const U32s d = LoadChunks(kU32, data, offsets.data() + 3);
  const U32s ac_front = hn::InterleaveLower(kU32, a, c);
  const U32s bd_front = hn::InterleaveLower(kU32, b, d);
  const U32s ac_back = hn::InterleaveUpper(kU32, a, c);
  const U32s bd_back = hn::InterleaveUpper(kU32, b, d);
  return {hn::InterleaveLower(kU32, ac_front, bd_front),
          hn::InterleaveUpper(kU32, ac_front, bd_front),
          hn::InterleaveLower(kU32, ac_back, bd_back), hn::InterleaveUpper(kU32, ac_back, bd_back)};
}

HWY_INLINE std::array<U32s, 4> LoadWords(const char* data, U32s lane_offsets) {
  std::array<std::uint32_t, kLanes32> offsets;
  hn::StoreU(lane_offsets, kU32, offsets.data());
  return LoadWords(data, offsets);
}

// Hashes the leading values while they are single chunks that lie end to end, as UUIDs do. Returns
// the number of rows done.
HWY_INLINE std::size_t HashPackedChunks(const ByteRanges values, std::uint32_t seed,
                                        std::span<std::uint32_t> hashes) {
  constexpr auto kOffsets = [] {
    std::array<std::uint32_t, kLanes32> offsets{};
    for (std::size_t lane = 0; lane < kLanes32; ++lane) offsets[lane] = lane * kChunk;
    return offsets;
  }();
  const U32s size = hn::Set(kU32, kChunk);
  const U32s steps = hn::Mul(hn::Iota(kU32, 0), size);
  std::size_t row = 0;
  // Two vectors a step, since one alone would mostly wait for its own multiplications.
  for (; row + (2 * kLanes32) <= values.size(); row += 2 * kLanes32) {
    const std::size_t next = row + kLanes32;
    const auto strays = [&](std::size_t first) HWY_ATTR {
      const U32s begins = hn::Add(hn::Set(kU32, values.begins[first]), steps);
      return hn::Or(hn::Xor(hn::LoadU(kU32, &values.begins[first]), begins),
                    hn::Xor(hn::LoadU(kU32, &values.ends[first]), hn::Add(begins, size)));
    };
    if (!hn::AllTrue(kU32, hn::Eq(hn::Or(strays(row), strays(next)), hn::Zero(kU32)))) break;
    const auto first_words = LoadWords(&values.data[values.begins[row]], kOffsets);
    const auto next_words = LoadWords(&values.data[values.begins[next]], kOffsets);
    U32s first_hashes = hn::Set(kU32, seed);
    U32s next_hashes = first_hashes;
    HWY_UNROLL(4)
    for (std::size_t word = 0; word < 4; ++word) {
      first_hashes = murmur3::AddWord(first_hashes, first_words[word]);
      next_hashes = murmur3::AddWord(next_hashes, next_words[word]);
    }
    hn::StoreU(murmur3::Finish(first_hashes, size), kU32, &hashes[row]);
    hn::StoreU(murmur3::Finish(next_hashes, size), kU32, &hashes[next]);
  }
  return row;
}

// Offsets and lengths are below 2^31, and only AVX-512 compares unsigned lanes in one step.
HWY_INLINE auto IsAbove(U32s sizes, std::uint32_t limit) {
  return hn::RebindMask(kU32, hn::Gt(hn::BitCast(kI32, sizes), hn::Set(kI32, limit)));
}

// A vector of strings, part of the way through being hashed. A whole chunk must be readable at the
// end of each.
struct Lanes {
  HWY_INLINE Lanes(U32s starts, U32s sizes, std::uint32_t seed)
      : begins(starts), lengths(sizes), hashes(hn::Set(kU32, seed)), running(hashes) {}

  HWY_INLINE std::array<U32s, 4> Chunk(const char* data, std::uint32_t done) const {
    return LoadWords(data, hn::Add(begins, hn::Min(lengths, hn::Set(kU32, done))));
  }

  HWY_INLINE void Add(U32s word, std::uint32_t done) {
    // The last word that a lane wants is the first that its string does not fill.
    tails = hn::IfThenElse(wants_word, word, tails);
    wants_word = IsAbove(lengths, done + 3);
    running = murmur3::AddWord(running, word);
    hashes = hn::IfThenElse(wants_word, running, hashes);
  }

  HWY_INLINE U32s Finish() const {
    const U32s tail_bits = hn::ShiftLeft<3>(hn::And(lengths, hn::Set(kU32, 3)));
    const U32s kept = hn::AndNot(hn::Shl(hn::Set(kU32, ~0U), tail_bits), tails);
    return murmur3::Finish(murmur3::AddTail(hashes, kept), lengths);
  }

  U32s begins;
  U32s lengths;
  U32s hashes;
  U32s running;  // Runs on past a string's end, which keeps selects out of its chain.
  U32s tails = hn::Zero(kU32);
  hn::Mask<decltype(kU32)> wants_word = hn::FirstN(kU32, kLanes32);
};

template <class... Each>
HWY_INLINE void HashTogether(const char* data, U32s longest, Each&... lanes) {
  std::uint32_t done = 0;
  do {
    [&](const auto&... chunks) HWY_ATTR __attribute__((always_inline)) {
      HWY_UNROLL(4)
      for (std::size_t word = 0; word < 4; ++word)
        (lanes.Add(chunks[word], done + (4 * word)), ...);
    }(lanes.Chunk(data, done)...);
    done += kChunk;
  } while (!hn::AllFalse(kU32, IsAbove(longest, done)));
}

HWY_INLINE U32s HashLanes(const char* data, U32s begins, U32s lengths, std::uint32_t seed) {
  Lanes lanes(begins, lengths, seed);
  HashTogether(data, lengths, lanes);
  return lanes.Finish();
}

// Hashes two vectors of strings, since one alone would mostly wait for its own last step. False if
// some are long, or end within a chunk of the buffer's end.
HWY_INLINE bool HashShortPair(const ByteRanges& values, std::size_t row, std::uint32_t seed,
                              std::span<std::uint32_t> hashes) {
  const auto lanes_at = [&](std::size_t first) HWY_ATTR {
    const U32s begins = hn::LoadU(kU32, &values.begins[first]);
    return Lanes(begins, hn::Sub(hn::LoadU(kU32, &values.ends[first]), begins), seed);
  };
  Lanes front = lanes_at(row);
  Lanes back = lanes_at(row + kLanes32);
  const U32s longest = hn::Max(front.lengths, back.lengths);
  const U32s last =
      hn::Max(hn::Add(front.begins, front.lengths), hn::Add(back.begins, back.lengths));
  if (!hn::AllFalse(kU32,
                    hn::Or(IsAbove(last, values.data.size() - kChunk), IsAbove(longest, kShort)))) {
    return false;
  }
  HashTogether(values.data.data(), longest, front, back);
  hn::StoreU(front.Finish(), kU32, &hashes[row]);
  hn::StoreU(back.Finish(), kU32, &hashes[row + kLanes32]);
  return true;
}

// As for Lanes, a whole chunk must be readable at the end of each string.
HWY_INLINE U32s MixLanes(const char* data, U32s begins, U32s lengths, U32s states) {
  lengths = hn::IfThenElseZero(IsAbove(lengths, 7), lengths);
  const U32s tail_bits = hn::ShiftLeft<3>(hn::And(lengths, hn::Set(kU32, 3)));
  const U32s past_end = hn::Shl(hn::Set(kU32, ~0U), tail_bits);
  U32s running = states;
  for (std::uint32_t done = 0; !hn::AllFalse(kU32, IsAbove(lengths, done));) {
    const auto words = LoadWords(data, hn::Add(begins, hn::Min(lengths, hn::Set(kU32, done))));
    HWY_UNROLL(4)
    for (const U32s& word : words) {
      const U32s partial = hn::IfThenElseZero(IsAbove(lengths, done), hn::AndNot(past_end, word));
      running =
          murmur3::AddWord(running, hn::IfThenElse(IsAbove(lengths, done + 3), word, partial));
      if (done % 8 != 0) states = hn::IfThenElse(IsAbove(lengths, done - 4), running, states);
      done += 4;
    }
  }
  return states;
}

// The strings that would leave the other lanes idle for most of the time.
HWY_INLINE auto IsOutlier(U32s lengths) {
  const auto is_long = IsAbove(lengths, kShort);
  if (hn::AllFalse(kU32, is_long)) return is_long;
  const U32s shares = hn::ShiftRight<std::countr_zero(kLanes32)>(lengths);
  const std::uint64_t mean = hn::GetLane(hn::SumOfLanes(kU32, shares));
  return IsAbove(lengths, std::min<std::uint64_t>(kShort + (3 * mean), INT32_MAX));
}

#endif

// Sets each row's output by `in_lanes(row, begins, lengths)` for a vector of rows, or else by
// `alone(row)`. A row that is left to `alone` has a length of zero in the lanes.
template <class InLanes, class Alone>
HWY_INLINE void ForEachValue(const ByteRanges& ranges, std::span<std::uint32_t> outputs,
                             [[maybe_unused]] const InLanes& in_lanes, const Alone& alone) {
  const ByteRanges values = ranges;  // Vector stores may alias the original, but not a local.
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  for (; row + kLanes32 <= values.size() && values.data.size() >= kChunk; row += kLanes32) {
    const U32s begins = hn::LoadU(kU32, &values.begins[row]);
    const U32s ends = hn::LoadU(kU32, &values.ends[row]);
    const U32s lengths = hn::Sub(ends, begins);
    const auto apart = hn::Or(IsAbove(ends, values.data.size() - kChunk), IsOutlier(lengths));
    hn::StoreU(in_lanes(row, hn::IfThenZeroElse(apart, begins), hn::IfThenZeroElse(apart, lengths)),
               kU32, &outputs[row]);
    if (hn::AllFalse(kU32, apart)) continue;
    std::uint64_t lanes = 0;
    hn::StoreMaskBits(kU32, apart, reinterpret_cast<std::uint8_t*>(&lanes));
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::size_t at = row + std::countr_zero(lanes);
      outputs[at] = alone(at);
    }
  }
#endif
  for (; row < values.size(); ++row) outputs[row] = alone(row);
}

HWY_INLINE ByteRanges RowsOf(const ByteRanges& values, std::size_t first, std::size_t count) {
  return {values.data, values.begins.subspan(first, count), values.ends.subspan(first, count)};
}

void HashAnyBytes(const ByteRanges& values, std::uint32_t seed, std::span<std::uint32_t> hashes) {
  ForEachValue(
      values, hashes,
      [&](std::size_t, auto begins, auto lengths)
          HWY_ATTR { return HashLanes(values.data.data(), begins, lengths, seed); },
      [&](std::size_t row) { return Murmur3(values[row], seed); });
}

void HashBytes(const ByteRanges& all, std::uint32_t seed, std::span<std::uint32_t> hashes) {
  const ByteRanges values = all;
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t kPair = 2 * kLanes32;
  row = HashPackedChunks(values, seed, hashes);
  for (; row + kPair <= values.size() && values.data.size() >= kChunk; row += kPair) {
    if (!HashShortPair(values, row, seed, hashes))
      HashAnyBytes(RowsOf(values, row, kPair), seed, hashes.subspan(row));
  }
#endif
  HashAnyBytes(RowsOf(values, row, values.size() - row), seed, hashes.subspan(row));
}

void MixLongValues(const ByteRanges& values, std::span<std::uint32_t> states) {
  ForEachValue(
      values, states,
      [&](std::size_t row, auto begins, auto lengths) HWY_ATTR {
        return MixLanes(values.data.data(), begins, lengths, hn::LoadU(kU32, &states[row]));
      },
      [&](std::size_t row) {
        const std::string_view value = values[row];
        std::uint32_t state = states[row];
        for (std::size_t at = 0; value.size() >= 8 && at < value.size(); at += 8) {
          std::uint64_t word = 0;
          const std::size_t start = std::min(at, value.size() - 8);
          std::memcpy(&word, &value[start], 8);
          word >>= 8 * (at - start);
          state = Murmur3AddWord(Murmur3AddWord(state, word), word >> 32);
        }
        return state;
      });
}

// Writes a block of values in big-endian order, and hashes the significant end of each as a string.
void HashDecimals(std::span<const Int128> values, std::uint32_t seed,
                  std::span<std::uint32_t> hashes) {
  constexpr std::size_t kBlock = 256;
  std::array<char, (kBlock * sizeof(Int128)) + kChunk> bytes{};
  std::array<std::uint32_t, kBlock> begins;
  std::array<std::uint32_t, kBlock> ends;
  for (std::size_t at = 0; at < kBlock; ++at) ends[at] = (at + 1) * sizeof(Int128);

  for (std::size_t first = 0; first < values.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, values.size() - first);
    for (std::size_t at = 0; at < count; ++at) {
      const auto low = static_cast<std::uint64_t>(values[first + at]);
      const auto high = static_cast<std::int64_t>(values[first + at] >> 64);
      const std::uint64_t front = __builtin_bswap64(high);
      const std::uint64_t back = __builtin_bswap64(low);
      std::memcpy(&bytes[at * sizeof(Int128)], &front, 8);
      std::memcpy(&bytes[(at * sizeof(Int128)) + 8], &back, 8);
      const std::uint64_t sign = high >> 63;
      const int sign_bits =
          (high ^ sign) != 0 ? std::countl_zero(high ^ sign) : 64 + std::countl_zero(low ^ sign);
      begins[at] = (at * sizeof(Int128)) + ((sign_bits - 1U) / 8);
    }
    HashBytes({bytes, {begins.data(), count}, {ends.data(), count}}, seed,
              hashes.subspan(first, count));
  }
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {

HWY_EXPORT(HashLongs);
void HashLongs(std::span<const std::int64_t> values, std::uint32_t seed,
               std::span<std::uint32_t> hashes) {
  HWY_DYNAMIC_DISPATCH(HashLongs)(values, seed, hashes);
}

HWY_EXPORT(HashIntsAsLongs);
void HashIntsAsLongs(std::span<const std::int32_t> values, std::uint32_t seed,
                     std::span<std::uint32_t> hashes) {
  HWY_DYNAMIC_DISPATCH(HashIntsAsLongs)(values, seed, hashes);
}

HWY_EXPORT(MixWords);
void MixWords(std::span<const std::uint64_t> words, std::span<std::uint32_t> states) {
  HWY_DYNAMIC_DISPATCH(MixWords)(words, states);
}

HWY_EXPORT(MixLongValues);
void MixLongValues(const ByteRanges& values, std::span<std::uint32_t> states) {
  HWY_DYNAMIC_DISPATCH(MixLongValues)(values, states);
}

HWY_EXPORT(FinishHashes);
void FinishHashes(std::span<const std::uint32_t> byte_counts, std::span<std::uint32_t> states) {
  HWY_DYNAMIC_DISPATCH(FinishHashes)(byte_counts, states);
}

HWY_EXPORT(HashDecimals);
void HashDecimals(std::span<const Int128> values, std::uint32_t seed,
                  std::span<std::uint32_t> hashes) {
  HWY_DYNAMIC_DISPATCH(HashDecimals)(values, seed, hashes);
}

HWY_EXPORT(HashBytes);
void HashBytes(const ByteRanges& values, std::uint32_t seed, std::span<std::uint32_t> hashes) {
  HWY_DYNAMIC_DISPATCH(HashBytes)(values, seed, hashes);
}

}  // namespace partitiond::kernels
#endif
