#pragma once

#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/shift.hpp>

namespace graphonet {

/// y_i = agg_j(s_ij·x_j)·W + b + x_i·R over the edges j → i, whose weights are s (Morris, Ritzert,
/// Fey, Hamilton, Lenssen, Rattan and Grohe, "Weisfeiler and Leman Go Neural", 2019). Parameters,
/// as in `Linear`: `neighbors.weight` (W), `neighbors.bias` (b) and `root.weight` (R).
struct GraphConv {
  Index width = 0;                             ///< The number of output features; at least 1.
  Aggregation aggregation = Aggregation::sum;  ///< A sum needs no list of edges.
  bool bias = true;                            ///< Whether there is a b.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_positive("GraphConv", "width", width);
    Value<T> heard;
    if (aggregation == Aggregation::sum) {
      heard = shifted(x);
    } else {
      const Value<T> weights = builder.edge_weights();
      heard = aggregate(weights * at_source(x), aggregation);
    }
    const Value<T> y = builder.apply("neighbors", Linear{.width = width, .bias = bias}, heard);
    return y + builder.apply("root", Linear{.width = width, .bias = false}, x);
  }
};

}  // namespace graphonet
