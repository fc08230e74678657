#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/shift.hpp>

namespace graphonet {

/// LightGCN (He, Deng, Wang, Li, Zhang and Wang, 2020): the mean of X, Â·X, … up to `steps` shifts,
/// where Â is the graph normalised symmetrically and without added loops. It keeps the width and
/// has no parameters. After an `Embedding` it is a recommender.
struct LightGcn {
  Index steps = 2;          ///< The number of shifts; not negative.
  bool unweighted = false;  ///< Whether every edge counts as 1.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    detail::require(steps >= 0, "LightGcn has steps = ", steps, "; it must not be negative");
    Value<T> sum = x;  // By Horner's rule, which keeps no power.
    for (Index step = 0; step < steps; ++step) {
      sum = x + shifted(sum, {.unweighted = unweighted, .normalization = Normalization::symmetric});
    }
    return sum / static_cast<double>(steps + 1);
  }
};

}  // namespace graphonet
