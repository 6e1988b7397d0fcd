#pragma once

#include <absl/hash/hash.h>

#include <functional>
#include <unordered_map>
#include <utility>

#include "partitiond/base/array.h"

namespace partitiond {

// Metered like Vector. Abseil's own maps do not survive an allocator that throws.
template <class Key, class Value>
using HashMap = std::unordered_map<Key, Value, absl::Hash<Key>, std::equal_to<>,
                                   MeteredAllocator<std::pair<const Key, Value>>>;

}  // namespace partitiond
