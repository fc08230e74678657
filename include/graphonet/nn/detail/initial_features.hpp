#pragma once

#include <algorithm>
#include <graphonet/nn/detail/layer_trace.hpp>
#include <graphonet/ops/dropout.hpp>
#include <span>

// Where a `Gcn2` finds X₀ by default. It is read from the operations, so that the first `Gcn2` is
// found within other layers too.
namespace graphonet::detail {

/// The output of the first `Gcn2`, wherever that was applied, or `absent`.
template <Real T>
Index first_gcn2(const Program<T>& program) {
  const auto first = std::ranges::find_if(program.nodes, [](const Node<T>& node) {
    const auto* const kernel = node.template as<KernelOperation<T>>();
    return kernel != nullptr && kernel->info.type == "Gcn2";
  });
  return first == program.nodes.end() ? absent : first - program.nodes.begin();
}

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
  const Program<T>& program = trace.program();
  const Index first = first_gcn2(program);
  const Index layer = first == absent ? trace.model().depth() : program.nodes[first].stream.layer;
  Index value = first == absent ? trace.number(x) : program.nodes[first].inputs[0].value;
  while (value >= program.layers[layer].first &&
         (program.nodes[value].template as<DropEntries>() != nullptr ||
          program.nodes[value].traits.edge_dropout)) {
    value = program.nodes[value].inputs[0].value;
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
