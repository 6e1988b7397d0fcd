#include <simdjson.h>

#include "partitiond/kernels/text.h"

// Apart from text.cc, because simdjson and Highway both switch the compiler's target by pragma.
namespace partitiond::kernels {

bool IsUtf8(std::string_view bytes) {
  return bytes.empty() || simdjson::validate_utf8(bytes.data(), bytes.size());
}

}  // namespace partitiond::kernels
