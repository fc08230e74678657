#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// X·W + b for each row of X. `weight` is a parameter, or a function of parameters, with a row for
/// each feature of X. `bias` is one such row, or empty.
template <Real T>
Value<T> linear(const Value<T>& x, const Value<T>& weight, const Value<T>& bias = {}) {
  return detail::record<"linear", 2>({&x, &weight, &bias});
}

}  // namespace graphonet
