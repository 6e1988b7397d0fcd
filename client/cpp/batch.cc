#include "partitiond/client/batch.h"

#include <utility>

namespace partitiond::client {
namespace {

template <class T>
Column NumberColumn(std::string name, const char* format, std::span<const T> values,
                    Validity validity) {
  return FixedWidthColumn(std::move(name), format, values.size(), std::as_bytes(values), validity);
}

Column VariableWidthColumn(std::string name, const char* format,
                           std::span<const std::int32_t> offsets, std::string_view bytes,
                           Validity validity) {
  return {.name = std::move(name),
          .format = format,
          .length = offsets.empty() ? 0 : offsets.size() - 1,
          .buffers = {std::as_bytes(validity), std::as_bytes(offsets),
                      std::as_bytes(std::span(bytes))}};
}

}  // namespace

Batch InContext(Batch rows, BatchContext context) {
  rows.context = std::move(context);
  return rows;
}

Column FixedWidthColumn(std::string name, std::string format, std::size_t length,
                        std::span<const std::byte> values, Validity validity) {
  return {.name = std::move(name),
          .format = std::move(format),
          .length = length,
          .buffers = {std::as_bytes(validity), values}};
}

Column IntColumn(std::string name, std::span<const std::int32_t> values, Validity validity) {
  return NumberColumn(std::move(name), "i", values, validity);
}

Column LongColumn(std::string name, std::span<const std::int64_t> values, Validity validity) {
  return NumberColumn(std::move(name), "l", values, validity);
}

Column FloatColumn(std::string name, std::span<const float> values, Validity validity) {
  return NumberColumn(std::move(name), "f", values, validity);
}

Column DoubleColumn(std::string name, std::span<const double> values, Validity validity) {
  return NumberColumn(std::move(name), "g", values, validity);
}

Column DateColumn(std::string name, std::span<const std::int32_t> days, Validity validity) {
  return NumberColumn(std::move(name), "tdD", days, validity);
}

Column TimestampColumn(std::string name, std::span<const std::int64_t> micros, Validity validity) {
  return NumberColumn(std::move(name), "tsu:", micros, validity);
}

Column TimestamptzColumn(std::string name, std::span<const std::int64_t> micros,
                         Validity validity) {
  return NumberColumn(std::move(name), "tsu:UTC", micros, validity);
}

Column StringColumn(std::string name, std::span<const std::int32_t> offsets, std::string_view bytes,
                    Validity validity) {
  return VariableWidthColumn(std::move(name), "u", offsets, bytes, validity);
}

Column BinaryColumn(std::string name, std::span<const std::int32_t> offsets, std::string_view bytes,
                    Validity validity) {
  return VariableWidthColumn(std::move(name), "z", offsets, bytes, validity);
}

Column StructColumn(std::string name, std::vector<Column> fields, Validity validity) {
  return {.name = std::move(name),
          .format = "+s",
          .length = fields.empty() ? 0 : fields.front().length,
          .buffers = {std::as_bytes(validity)},
          .children = std::move(fields)};
}

Column ListColumn(std::string name, std::span<const std::int32_t> offsets, Column elements,
                  Validity validity) {
  return {.name = std::move(name),
          .format = "+l",
          .length = offsets.empty() ? 0 : offsets.size() - 1,
          .buffers = {std::as_bytes(validity), std::as_bytes(offsets)},
          .children = {std::move(elements)}};
}

}  // namespace partitiond::client
