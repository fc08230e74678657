#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/dropout.hpp>

namespace graphonet {

/// In training, sets each entry to 0 with probability `rate` and divides the others by 1 − rate.
/// Otherwise it changes nothing.
struct Dropout {
  double rate = 0.5;  ///< From 0 to 1, rounded to a multiple of 2⁻¹⁶.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require_rate("Dropout", rate);
    return {.type = "Dropout", .width = width, .elementwise = true, .keeps_zeros = true};
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    return dropout(x, rate);
  }
};

}  // namespace graphonet
