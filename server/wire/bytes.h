#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace partitiond::wire {

// The memory of contiguous values, which is little-endian as the API's is.
template <class Values>
std::string_view BytesOf(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

// `text` made fit for a protobuf string: valid UTF-8 of at most `max_bytes`, which is at least 3.
std::string Excerpt(std::string_view text, std::size_t max_bytes);

}  // namespace partitiond::wire
