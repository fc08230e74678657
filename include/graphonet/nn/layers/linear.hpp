#pragma once

#include <cmath>
#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/ops/linear.hpp>

namespace graphonet {

/// Y = X·W + b in each row. Parameters: `weight` (inputs × width) and `bias` (1 × width), both
/// drawn from ±1/√inputs.
struct Linear {
  Index width = 0;   ///< The number of output features; at least 1.
  bool bias = true;  ///< Whether there is a b.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    const double spread = 1 / std::sqrt(static_cast<double>(input_width));
    LayerInfo info{
        .type = "Linear", .width = width, .parameters = {{"weight", input_width, width, spread}}};
    if (bias) {
      info.parameters.push_back({"bias", 1, width, spread});
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  [[gnu::cold]] Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    return linear(x, parameter("weight"), parameter("bias"));
  }
};

}  // namespace graphonet
