#include "partitiond/iceberg/binary_form.h"

#include <string>

#include "partitiond/column/builder.h"
#include "partitiond/kernels/scalar.h"

namespace partitiond::iceberg {

Column BinaryForm(const Column& values) {
  constexpr Type kBinary{Kind::kBinary};
  return VisitStorage(values.type(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return values.WithType(kBinary);
    } else {
      ColumnBuilder builder(kBinary, values.size());
      for (const T& value : values.values<T>()) {
        if constexpr (std::is_same_v<T, Int128>) {
          builder.Append(kernels::ShortestBigEndian(value).view());
        } else {
          builder.Append(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
        }
      }
      return std::move(builder).Finish().WithValidity(values.validity());
    }
  });
}

}  // namespace partitiond::iceberg
