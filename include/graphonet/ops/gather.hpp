#pragma once

#include <graphonet/ops/arithmetic.hpp>

namespace graphonet {

namespace detail {

/// Gives each of the `rows` the row of `x` that it has `link` to, or zeros if there is none.
template <Real T>
Value<T> gather(const Value<T>& x, Link link, const Domain& rows) {
  return record<"gather">({&x}, {.link = link}, &rows);
}

}  // namespace detail

/// For each of the `edges`, which may be a relation's or pairs, the row of `x` at the node that it
/// starts from.
template <Real T>
Value<T> at_source(const Value<T>& x, const Domain& edges = Domain::edges()) {
  return detail::gather(x, detail::Link::source, edges);
}

/// The same at the node that it ends at.
template <Real T>
Value<T> at_target(const Value<T>& x, const Domain& edges = Domain::edges()) {
  return detail::gather(x, detail::Link::target, edges);
}

/// For each of the `rows`, which are nodes, edges or pairs, the row of `x` of the graph it lies in.
template <Real T>
Value<T> at_graph(const Value<T>& x, const Domain& rows = Domain::nodes()) {
  return detail::gather(x, detail::Link::graph, rows);
}

/// The rows of `edges` but for the loops, on `Domain::edges(SelfLoops::removed)`.
template <Real T>
Value<T> without_loop_rows(const Value<T>& edges) {
  return detail::gather(edges, detail::Link::same_edge,
                        detail::as_stored(edges.domain(), SelfLoops::removed));
}

/// A value on `Domain::edges(SelfLoops::added)`: each node's loop takes its row of `loops`, and the
/// other edges their rows of `edges`.
template <Real T>
Value<T> with_loop_rows(const Value<T>& edges, const Value<T>& loops) {
  const Domain all = detail::as_stored(edges.domain(), SelfLoops::added);
  const Value<T> others = detail::gather(edges, detail::Link::same_edge, all);
  return others + detail::gather(loops, detail::Link::loop, all);
}

}  // namespace graphonet
