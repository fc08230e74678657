#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <utility>
#include <vector>

namespace graphonet {

/// The weakly connected components of a graph, numbered in order of their lowest node.
struct Components {
  std::vector<Index> labels;  ///< The component of each node.
  std::vector<Index> sizes;   ///< The number of nodes in each component.
};

/// The components of `graph`, whatever the direction and weight of its edges.
template <Real T>
Components connected_components(const Graph<T>& graph) {
  std::vector<Index> parent = detail::counting_to(graph.size());
  const auto root = [&](Index node) {
    while (parent[node] != node) {
      parent[node] = parent[parent[node]];
      node = parent[node];
    }
    return node;
  };
  const detail::Csr<T>& rows = detail::rows(graph);
  rows.for_each([&](Index row, Index entry) {
    const Index a = root(row);
    const Index b = root(rows.columns[entry]);
    parent[std::max(a, b)] = std::min(a, b);
  });
  Components result{.labels = std::vector<Index>(graph.size()), .sizes = {}};
  for (Index node = 0; node < graph.size(); ++node) {
    if (root(node) == node) {
      result.labels[node] = std::ssize(result.sizes);
      result.sizes.push_back(0);
    }
    result.labels[node] = result.labels[root(node)];
    ++result.sizes[result.labels[node]];
  }
  return result;
}

/// The largest weakly connected component (the first, in a tie), with its nodes in their old order.
template <Real T>
Subgraph<T> largest_component(const Graph<T>& graph) {
  const auto [labels, sizes] = connected_components(graph);
  const Index largest = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
  std::vector<Index> nodes;
  for (Index node = 0; node < graph.size(); ++node) {
    if (labels[node] == largest) {
      nodes.push_back(node);
    }
  }
  Subgraph<T> component = induced_subgraph(graph, std::move(nodes));
  detail::listing_of(detail::rows(component.graph));  // Releases `graph`, which it often replaces.
  return component;
}

}  // namespace graphonet

GRAPHONET_COMPILE(connected_components)
GRAPHONET_COMPILE(largest_component)
