#pragma once

namespace partitiond {

// The compiler's own types: they have the layout of Arrow's decimal128 and overflow builtins.
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

}  // namespace partitiond
