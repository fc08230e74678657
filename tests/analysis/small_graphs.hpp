#pragma once

#include <graphonet/core/random.hpp>
#include <graphonet/graph/edit.hpp>
#include <vector>

namespace graphonet::test {

inline Graph<double> undirected(Index nodes, const std::vector<Edge>& edges) {
  return from_edges<double>(nodes, edges,
                            {.undirected = true, .duplicates = DuplicatePolicy::first});
}

/// With loops.
inline Graph<double> looped_path(Index nodes) {
  std::vector<Edge> edges;
  for (Index node = 1; node < nodes; ++node) {
    edges.push_back({node - 1, node});
  }
  return with_loops(undirected(nodes, edges));
}

/// Without loops.
inline Graph<double> plain_cycle(Index nodes) {
  std::vector<Edge> edges(nodes);
  for (Index node = 0; node < nodes; ++node) {
    edges[node] = {node, (node + 1) % nodes};
  }
  return undirected(nodes, edges);
}

/// With loops.
inline Graph<double> looped_clique(Index nodes) {
  return Graph<double>(Matrix<double>(Matrix<double>::Ones(nodes, nodes)));
}

/// A random tree and `extra` more edges, with loops.
inline Graph<double> looped_connected(Index nodes, Index extra, Random& random) {
  std::vector<Edge> edges;
  for (Index node = 1; node < nodes; ++node) {
    edges.push_back({random.below(node), node});
  }
  for (; extra > 0; --extra) {
    edges.push_back({random.below(nodes), random.below(nodes)});
  }
  return with_loops(undirected(nodes, edges));
}

}  // namespace graphonet::test
