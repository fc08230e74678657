#pragma once

#include <graphonet/ops/gather.hpp>

namespace graphonet {

namespace detail {

template <Real T>
Value<T> aggregate_along(Link link, const Value<T>& x, Aggregation aggregation) {
  return record<"aggregate">({&x}, {.aggregation = aggregation, .link = link});
}

}  // namespace detail

/// For each node, the sum, mean, maximum or minimum of the rows of `messages` whose edges or pairs
/// end there, and zeros if there are none. Edge weights are ignored, parallel edges count one by
/// one, and those that a `DropEdge` has dropped do not count. On a graphon's quadrature a mean
/// takes the quadrature's weights, and the others throw.
template <Real T>
Value<T> aggregate(const Value<T>& messages, Aggregation aggregation) {
  return detail::aggregate_along(detail::Link::target, messages, aggregation);
}

/// The same for the edges or pairs that start at each node.
template <Real T>
Value<T> aggregate_at_source(const Value<T>& messages, Aggregation aggregation) {
  return detail::aggregate_along(detail::Link::source, messages, aggregation);
}

/// The same for each graph of a batch, over the rows of its nodes, edges or pairs.
template <Real T>
Value<T> pool(const Value<T>& x, Aggregation aggregation) {
  return detail::aggregate_along(detail::Link::graph, x, aggregation);
}

}  // namespace graphonet
