#include "partitiond/kernels/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/elementwise.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target. The loops are plain enough for the compiler to
// vectorize.
#include "partitiond/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

void RelateLongs(bool is_order, bool negates, std::span<const std::int64_t> lefts,
                 std::span<const std::int64_t> rights, std::span<std::uint8_t> answers) {
  RelateEach<decltype(lefts)>(is_order, negates, lefts, rights, answers);
}

void RelateDoubles(bool is_order, bool negates, std::span<const double> lefts,
                   std::span<const double> rights, std::span<std::uint8_t> answers) {
  RelateEach<decltype(lefts)>(is_order, negates, lefts, rights, answers);
}

bool MultiplySmall(std::span<const std::int64_t> lefts, std::span<const std::int64_t> rights,
                   std::span<std::int64_t> products) {
  // Adding this leaves the upper half clear exactly for the values that fit.
  constexpr std::uint64_t kBias = std::uint64_t{1} << 31;
  std::uint64_t bits = 0;
  ForEachPair(lefts, rights, products.size(),
              [&bits, out = products.data()](std::size_t row, std::uint64_t a, std::uint64_t b) {
                bits |= (a + kBias) | (b + kBias);
                out[row] = static_cast<std::int64_t>(a * b);
              });
  return bits <= UINT32_MAX;
}

void BlendLongs(std::span<const std::uint8_t> flags, const std::int64_t* taken,
                const std::int64_t* other, std::int64_t* out) {
  Blend<std::int64_t>(flags, taken, other, out);
}

void BlendDoubles(std::span<const std::uint8_t> flags, const double* taken, const double* other,
                  double* out) {
  Blend<double>(flags, taken, other, out);
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {

HWY_EXPORT(RelateLongs);
void RelateEach(bool is_order, bool negates, std::span<const std::int64_t> lefts,
                std::span<const std::int64_t> rights, std::span<std::uint8_t> answers) {
  HWY_DYNAMIC_DISPATCH(RelateLongs)(is_order, negates, lefts, rights, answers);
}

HWY_EXPORT(RelateDoubles);
void RelateEach(bool is_order, bool negates, std::span<const double> lefts,
                std::span<const double> rights, std::span<std::uint8_t> answers) {
  HWY_DYNAMIC_DISPATCH(RelateDoubles)(is_order, negates, lefts, rights, answers);
}

HWY_EXPORT(MultiplySmall);
bool MultiplySmall(std::span<const std::int64_t> lefts, std::span<const std::int64_t> rights,
                   std::span<std::int64_t> products) {
  return HWY_DYNAMIC_DISPATCH(MultiplySmall)(lefts, rights, products);
}

HWY_EXPORT(BlendLongs);
void Blend(std::span<const std::uint8_t> flags, const std::int64_t* taken,
           const std::int64_t* other, std::int64_t* out) {
  HWY_DYNAMIC_DISPATCH(BlendLongs)(flags, taken, other, out);
}

HWY_EXPORT(BlendDoubles);
void Blend(std::span<const std::uint8_t> flags, const double* taken, const double* other,
           double* out) {
  HWY_DYNAMIC_DISPATCH(BlendDoubles)(flags, taken, other, out);
}

}  // namespace partitiond::kernels
#endif
