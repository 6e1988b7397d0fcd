#include "partitiond/iceberg/binary_form.h"

#include <algorithm>

#include "partitiond/column/builder.h"
#include "partitiond/column/packed_bytes.h"
#include "partitiond/kernels/scalar.h"

namespace partitiond::iceberg {

Column BinaryForm(const Column& values) {
  constexpr Type kBinary{Kind::kBinary};
  return VisitStorage(values.type(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return values.WithType(kBinary);
    } else if constexpr (std::is_same_v<T, Int128>) {
      ColumnBuilder builder(kBinary, values.size());
      for (const Int128 value : values.values<T>())
        builder.Append(kernels::ShortestBigEndian(value).view());
      return std::move(builder).Finish().WithValidity(values.validity());
    } else {
      const std::span<const char> bytes(reinterpret_cast<const char*>(values.values<T>().data()),
                                        values.size() * sizeof(T));
      PackedBytes packed(values.size(), bytes.size());
      std::copy_n(bytes.data(), bytes.size(), packed.data.data());
      for (std::size_t row = 0; row <= values.size(); ++row) packed.offsets[row] = row * sizeof(T);
      return std::move(packed).Finish(kBinary, values.validity());
    }
  });
}

}  // namespace partitiond::iceberg
