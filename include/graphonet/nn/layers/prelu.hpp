#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/elementwise.hpp>

namespace graphonet {

/// x where x > 0, else a·x, with a learnt (He, Zhang, Ren and Sun, "Delving Deep into Rectifiers",
/// 2015). Parameter: `weight` (a, 1 × 1 or 1 × width).
struct PRelu {
  bool per_feature = false;     ///< Whether each feature has its own a.
  double initial_slope = 0.25;  ///< What a starts as; finite.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_finite_field("PRelu", "initial_slope", initial_slope);
    const Value<T> a = builder.parameter(
        {.name = "weight", .cols = per_feature ? x.width() : 1, .center = initial_slope});
    const Value<T> positive = maximum(x, 0);
    return positive + (x - positive) * a;
  }
};

}  // namespace graphonet
