#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// In training, sets each entry to 0 with probability `rate`, rounded to a multiple of 2⁻¹⁶, and
/// divides the others by 1 − rate. Otherwise it changes nothing. A sparse input stays sparse.
template <Real T>
Value<T> dropout(const Value<T>& x, double rate) {
  return detail::record<"dropout">({&x}, {.a = rate});
}

}  // namespace graphonet
