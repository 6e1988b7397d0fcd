#include "partitiond/kernels/hilbert.h"

#include <cstdlib>
#include <map>

#include "tests/kernels/support.h"

namespace partitiond::kernels {
namespace {

PARTITIOND_ON_EACH_TARGET(Hilbert);

// What defines the curve: it visits each cell of a grid once, and each step is to a neighbour.
TEST_P(Hilbert, StepsFromEachCellToANeighbour) {
  for (const std::size_t dimensions : {1, 2, 3, 8}) {
    const std::size_t bits = dimensions == 8 ? 1 : 3;
    const std::size_t cells = std::size_t{1} << (bits * dimensions);
    const auto coordinate = [&](std::size_t cell, std::size_t axis) -> std::int64_t {
      return (cell >> (bits * axis)) % (1 << bits);
    };
    for (const std::size_t shift : {std::size_t{0}, std::size_t{29}, 64 - bits}) {
      std::vector<std::vector<std::uint64_t>> axes(dimensions);
      for (std::size_t axis = 0; axis < dimensions; ++axis) {
        for (std::size_t cell = 0; cell < cells; ++cell) {
          axes[axis].push_back(static_cast<std::uint64_t>(coordinate(cell, axis)) << shift);
        }
      }
      HilbertTranspose(std::vector<std::span<std::uint64_t>>(axes.begin(), axes.end()));

      std::map<std::string, std::size_t> along_curve;
      for (std::size_t cell = 0; cell < cells; ++cell) {
        std::string distance;
        for (int bit = 63; bit >= 0; --bit) {
          for (const auto& axis : axes) distance += static_cast<char>((axis[cell] >> bit) & 1);
        }
        along_curve[distance] = cell;
      }
      ASSERT_EQ(along_curve.size(), cells);
      std::size_t previous = along_curve.extract(along_curve.begin()).mapped();
      for (const auto& [distance, cell] : along_curve) {
        std::int64_t step = 0;
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
          step += std::abs(coordinate(cell, axis) - coordinate(previous, axis));
        }
        ASSERT_EQ(step, 1) << dimensions << " dimensions, shifted by " << shift;
        previous = cell;
      }
    }
  }
}

}  // namespace
}  // namespace partitiond::kernels
