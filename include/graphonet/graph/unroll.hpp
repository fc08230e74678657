#pragma once

#include <graphonet/graph/graph.hpp>
#include <utility>
#include <vector>

namespace graphonet {

/// A graph that changes from tick to tick, as one graph on which each hop takes a tick: node (t, i)
/// is reached by node (t − 1, j) with the weight S(t)(i, j), and nothing reaches tick 0. On it a
/// `GraphFilter` is the delayed filter Σ_k Z_k(t)·H_k, where Z_0(t) = X(t) and
/// Z_k(t) = S(t)·Z_{k−1}(t − 1).
///
/// The nodes of each tick follow those of the one before, so stack the signals in that order, and
/// join trajectories with `block_diagonal`. Ticks may differ in size: a node that the tick before
/// lacks has sent nothing. Throws past 2³¹ − 1 nodes in all.
template <Real T>
Graph<T> unroll_in_time(const std::vector<Graph<T>>& ticks) {
  Index nodes = 0;
  Index entries = 0;
  for (const Graph<T>& tick : ticks) {
    nodes += tick.size();
    entries += tick.entries();
  }
  detail::require_node_count(nodes);
  detail::Csr<T> unrolled;
  unrolled.reserve(nodes, entries);
  Index senders = 0;
  for (const Graph<T>& tick : ticks) {
    const detail::Csr<T>& rows = detail::rows(tick);
    const Index first_sender = unrolled.rows() - senders;
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index entry = rows.offsets[row];
           entry < rows.offsets[row + 1] && rows.columns[entry] < senders; ++entry) {
        unrolled.push(first_sender + rows.columns[entry], rows.weights[entry]);
      }
      unrolled.end_row();
    }
    senders = tick.size();
  }
  return detail::graph_of(std::move(unrolled));
}

}  // namespace graphonet

GRAPHONET_COMPILE(unroll_in_time)
