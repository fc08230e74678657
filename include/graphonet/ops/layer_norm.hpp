#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// (x − mean)/√(variance + `epsilon`) ∘ `weight` + `bias`, with the mean and variance of each row's
/// own features. `weight` and `bias` are one row each, or empty; a bias needs a weight.
template <Real T>
Value<T> layer_norm(const Value<T>& x, const Value<T>& weight = {}, const Value<T>& bias = {},
                    double epsilon = 1e-5) {
  detail::require(weight || !bias, "layer_norm has a bias, but no weight");
  return detail::record<"layer_norm", 1>({&x, &weight, &bias}, {.a = epsilon});
}

}  // namespace graphonet
