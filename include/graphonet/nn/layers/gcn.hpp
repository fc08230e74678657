#pragma once

#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/nn/detail/shifted_linear.hpp>

namespace graphonet {

/// The graph convolution Y = Â·X·W + b (Kipf and Welling, 2017), where Â is the graph with loops
/// added and then normalised. Parameters: `weight` (inputs × width, Glorot) and `bias` (1 × width,
/// zero). A pass throws, naming the node, on a negative degree under a square root.
struct Gcn {
  Index width = 0;   ///< The number of output features; at least 1.
  bool bias = true;  ///< Whether there is a b.
  /// `random_walk` gives D⁻¹·A, and `none` leaves the weights as they are.
  Normalization normalization = Normalization::symmetric;
  SelfLoops loops = SelfLoops::added;  ///< Applied before the normalisation.
  double loop_weight = 1;              ///< Of an added loop; 2 is the "improved" GCN.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    detail::require_finite_field("Gcn", "loop_weight", loop_weight);
    LayerInfo info{.type = "Gcn",
                   .width = width,
                   .parameters = {detail::glorot("weight", input_width, width)},
                   .graph = convention()};
    if (bias) {
      info.parameters.push_back({"bias", 1, width});
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  [[gnu::cold]] Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    return detail::shifted_linear(x, convention(), parameter("weight"), parameter("bias"));
  }

 private:
  Convention convention() const {
    return {.loops = loops, .loop_weight = loop_weight, .normalization = normalization};
  }
};

}  // namespace graphonet
