#pragma once

#include <graphonet/nn/detail/layer_trace.hpp>
#include <span>

// Where a `Gcn2` finds X₀ by default.

namespace graphonet::detail {

/// The first of the `Dropout` and `DropEdge` layers directly in front of `layer`, or else that.
inline Index before_dropouts(std::span<const LayerInfo> layers, Index layer) {
  while (layer > 0 && (layers[layer - 1].type == "Dropout" || layers[layer - 1].edge_dropout)) {
    --layer;
  }
  return layer;
}

/// X₀ for a `Gcn2` that is about to be applied to `x`.
template <Real T>
[[gnu::cold]] Value<T> initial_features(LayerTrace<T>& trace, const Value<T>& x) {
  const Network& program = trace.program();
  const FirstGcn2 first = trace.first_gcn2();
  const Index layer = first.layer == absent ? trace.model().depth() : first.layer;
  Index value = first.layer == absent ? trace.number(x) : first.input;
  while (value >= program.layers[layer].first &&
         (program[value].kind == "dropout" || program[value].kind == "drop_edges")) {
    value = program[value].inputs[0];
  }
  for (Index earlier = layer; earlier >= 0; --earlier) {
    if (program.input_of(earlier) == value) {
      return trace.input_of(before_dropouts(trace.model().infos, earlier));
    }
  }
  require(layer == trace.model().depth(), trace.layer_name(),
          ", needs the input of the first Gcn2, which lies inside ", program.layer_name(layer),
          "; end a layer of the model before that Gcn2, or set `initial`");
  return trace.value(value);
}

}  // namespace graphonet::detail
