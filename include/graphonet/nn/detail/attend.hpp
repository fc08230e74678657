#pragma once

#include <graphonet/nn/detail/fields.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/dropout.hpp>
#include <graphonet/ops/reduce.hpp>
#include <graphonet/ops/softmax.hpp>

// What the attention layers that are composed share. Each has the fields of these names that `Gat`
// has.
namespace graphonet::detail {

/// At each node, the sum of the `messages` on its edges, weighed by the softmax of the `scores`.
template <class L, Real T>
Value<T> attend(const L& layer, const Value<T>& scores, const Value<T>& messages) {
  const Value<T> p = edge_softmax(scores);
  const Value<T> kept = layer.dropout > 0 ? dropout(p, layer.dropout) : p;
  const Value<T> sums = aggregate(scale_heads(messages, kept), Aggregation::sum);
  return layer.concat ? sums : reduce_heads(sums, Aggregation::mean, layer.heads);
}

}  // namespace graphonet::detail
