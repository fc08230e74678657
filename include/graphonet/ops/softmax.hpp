#pragma once

#include <graphonet/ops/aggregate.hpp>

namespace graphonet {

/// eˣ/Σ eˣ for each column, with the sum over the edges or pairs that end at the same node. An edge
/// that a `DropEdge` has dropped gets 0. It throws on a graphon's quadrature.
template <Real T>
Value<T> edge_softmax(const Value<T>& scores) {
  return detail::record<"softmax">({&scores}, {.link = detail::Link::target});
}

/// The same with the sum over the nodes, edges or pairs of the same graph of a batch.
template <Real T>
Value<T> graph_softmax(const Value<T>& scores) {
  return detail::record<"softmax">({&scores}, {.link = detail::Link::graph});
}

}  // namespace graphonet
