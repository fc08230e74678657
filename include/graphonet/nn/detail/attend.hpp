#pragma once

#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/dropout.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/reduce.hpp>
#include <graphonet/ops/softmax.hpp>
#include <string>
#include <utility>
#include <vector>

// What the attention layers share. Each has the fields of these names that `Gat` has.
namespace graphonet::detail {

/// Checks the fields that attention layers share, and appends `residual` and `bias` to the layer's
/// own `parameters`.
template <class L>
LayerInfo attention_info(std::string type, const L& layer, Index input_width,
                         std::vector<ParameterShape> parameters) {
  require_attention(type, layer);
  const Index width = layer.concat ? layer.heads * layer.width : layer.width;
  if (layer.residual) {
    parameters.push_back(glorot("residual", input_width, width));
  }
  if (layer.bias) {
    parameters.push_back({"bias", 1, width});
  }
  return {.type = std::move(type),
          .width = width,
          .parameters = std::move(parameters),
          .graph = Convention{.unweighted = true, .loops = layer.loops},
          .needs_whole_graph = true,
          .attention_heads = layer.heads,
          .one_hop = true};
}

/// A parameter with a row for each head, as one row.
template <Real T>
Value<T> as_row(const Value<T>& heads) {
  return part_of(heads, 0, 1, heads.domain().rows * heads.width());
}

/// At each node, the sum of the `messages` on its edges, weighed by the softmax of the `scores`.
/// Dropout draws for all edges of one head after another if `by_heads`, and otherwise edge by edge.
template <class L, Real T>
Value<T> attend(const L& layer, const Value<T>& scores, const Value<T>& messages,
                bool by_heads = false) {
  const Value<T> p = edge_softmax(scores);
  const Value<T> kept =
      layer.dropout > 0 ? record<"dropout">({&p}, {.a = layer.dropout, .across = by_heads}) : p;
  const Value<T> sums = aggregate(scale_heads(messages, kept), Aggregation::sum);
  return layer.concat ? sums : reduce_heads(sums, Aggregation::mean, layer.heads);
}

/// `y` + X·`residual` + `bias`, with those of the two that the layer has.
template <Real T>
Value<T> with_residual_and_bias(Value<T> y, const Value<T>& x,
                                const DeclaredParameters<T>& parameter) {
  if (const Value<T> residual = parameter("residual")) {
    y = y + linear(x, residual);
  }
  return parameter("bias") ? y + parameter("bias") : y;
}

}  // namespace graphonet::detail
