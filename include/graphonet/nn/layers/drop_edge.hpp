#pragma once

#include <graphonet/nn/builder.hpp>

namespace graphonet {

/// In training, the layers after this one see the bound graph with each pair of nodes losing its
/// edges, in both directions, with probability `rate` (Rong, Huang, Xu and Huang, 2020). Loops
/// stay, weights are not rescaled, and a layer that normalises does so after the draw. A later
/// `DropEdge` draws anew from the whole graph. The signal passes unchanged.
struct DropEdge {
  double rate = 0.5;  ///< From 0 to 1.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require_rate("DropEdge", rate);
    return {.type = "DropEdge",
            .width = width,
            .elementwise = true,
            .keeps_zeros = true,
            .needs_whole_graph = true,
            .edge_dropout = rate};
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    return detail::record<"drop_edges">({&x}, {.a = rate});
  }
};

}  // namespace graphonet
