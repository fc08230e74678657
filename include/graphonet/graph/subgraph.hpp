#pragma once

#include <algorithm>
#include <graphonet/graph/graph.hpp>
#include <utility>
#include <vector>

namespace graphonet {

/// Part of a graph, and where its nodes came from.
template <Real T = float>
struct Subgraph {
  Graph<T> graph;            ///< The nodes, numbered from 0, and all edges between them.
  std::vector<Index> nodes;  ///< Node i is `nodes[i]` of the whole graph.
};

/// The subgraph on `nodes`, numbered in the order given; all nodes in a new order relabel the
/// graph. Throws on a node that is out of range or listed twice.
template <Real T>
Subgraph<T> induced_subgraph(const Graph<T>& graph, std::vector<Index> nodes) {
  const Index count = std::ssize(nodes);
  std::vector<detail::NodeId> renumbered(graph.size(), -1);
  for (Index i = 0; i < count; ++i) {
    detail::require_node(nodes[i], graph.size());
    detail::require(renumbered[nodes[i]] < 0, "node ", nodes[i], " is listed twice for a subgraph");
    renumbered[nodes[i]] = static_cast<detail::NodeId>(i);
  }
  const detail::Csr<T>& in = detail::rows(graph);
  Index most = 0;
  for (const Index node : nodes) {
    most += in.offsets[node + 1] - in.offsets[node];
  }
  detail::Csr<T> out;
  out.columns.resize(most);
  out.weights.resize(most);
  Index kept = 0;
  for (const Index node : nodes) {
    // Whether a neighbour stays is a coin toss, so every one is written and none is branched on.
    for (Index entry = in.offsets[node]; entry < in.offsets[node + 1]; ++entry) {
      out.columns[kept] = renumbered[in.columns[entry]];
      out.weights[kept] = in.weights[entry];
      kept += out.columns[kept] >= 0 ? 1 : 0;
    }
    out.offsets.push_back(kept);
  }
  out.columns.resize(kept);
  out.weights.resize(kept);
  if (!std::is_sorted(nodes.begin(), nodes.end())) {
    detail::sort_rows(out, count);
  }
  return {detail::GraphAccess::adopt(std::move(out), graph.is_symmetric()), std::move(nodes)};
}

}  // namespace graphonet

GRAPHONET_COMPILE(induced_subgraph)
