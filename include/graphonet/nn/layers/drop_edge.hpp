#pragma once

#include <graphonet/nn/layers/dropout.hpp>

namespace graphonet {

/// In training, the layers after this one see the bound graph with each pair of nodes losing its
/// edges, in both directions, with probability `rate` (Rong, Huang, Xu and Huang, 2020). Loops
/// stay, weights are not rescaled, and a layer that normalises does so after the draw. A later
/// `DropEdge` draws anew from the whole graph. The signal passes unchanged.
struct DropEdge {
  double rate = 0.5;  ///< From 0 to 1.

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require_rate("DropEdge", rate);
    return {.type = "DropEdge",
            .width = width,
            .backward_reads_input = false,
            .backward_reads_output = false,
            .elementwise = true,
            .keeps_zeros = true,
            .needs_whole_graph = true,
            .edge_dropout = rate};
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    detail::copy_signal(pass.input(), pass.output());
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    detail::copy_signal(pass.output_gradient(), pass.input_gradient());
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, DropEdge)
