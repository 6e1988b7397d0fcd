#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace partitiond::kernels {

// Byte strings as ranges of one buffer, which is under 2 GiB. Ranges may overlap and come in any
// order, but begin <= end <= data.size() holds for each. Nothing outside `data` may be read.
struct ByteRanges {
  std::span<const char> data;
  std::span<const std::uint32_t> begins;
  std::span<const std::uint32_t> ends;

  std::size_t size() const { return begins.size(); }
  std::string_view operator[](std::size_t row) const {
    return {data.data() + begins[row], ends[row] - begins[row]};
  }
};

}  // namespace partitiond::kernels
