#pragma once

#include <algorithm>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/graph/build.hpp>
#include <map>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

template <Real T>
bool has_parallel_entries(const Graph<T>& graph) {
  for (Index node = 0; node < graph.size(); ++node) {
    if (std::ranges::adjacent_find(graph.neighbors(node)) != graph.neighbors(node).end()) {
      return true;
    }
  }
  return false;
}

/// Shares the weight of each entry among the listed `edges` that were merged into it, and drops
/// those that have no entry. Returns whether any were merged.
template <Real T>
bool unmerge(const Graph<T>& graph, std::vector<Edge>& edges) {
  std::map<std::pair<Index, Index>, std::vector<Edge*>> merged;
  std::erase_if(edges, [&](const Edge& edge) {
    return edge.weight == 0 &&
           !std::ranges::binary_search(graph.neighbors(edge.target), edge.source);
  });
  for (const Edge& edge : edges) {
    if (edge.weight == 0) {
      merged[{edge.source, edge.target}];
    }
  }
  for (Edge& edge : edges) {
    if (const auto found = merged.find({edge.source, edge.target}); found != merged.end()) {
      found->second.push_back(&edge);
    }
  }
  std::erase_if(merged, [](const auto& entry) { return entry.second.size() < 2; });
  for (const auto& [ends, copies] : merged) {
    const double share = copies.front()->weight / static_cast<double>(copies.size());
    for (Edge* const copy : copies) {
      copy->weight = share;
    }
  }
  return !merged.empty();
}

}  // namespace detail

/// `graph` as if `from_edges` had been given its listed edges under `policy`. Where that parts
/// edges that were merged, they share their entry's weight equally. A symmetric graph gets its
/// reverse edges back. Throws as `from_edges` does.
template <Real T>
Graph<T> with_duplicates(const Graph<T>& graph, DuplicatePolicy policy) {
  const bool keeps = policy == DuplicatePolicy::keep;
  if (detail::has_parallel_entries(graph) == keeps) {
    return graph;
  }
  std::vector<Edge> edges = edge_list(graph);
  if (keeps && !detail::unmerge(graph, edges)) {
    return graph;
  }
  Graph<T> rebuilt = from_edges<T>(graph.size(), edges, {.duplicates = policy});
  rebuilt = graph.is_symmetric() ? with_reverse_edges(rebuilt) : rebuilt;
  return graph.graph_count() > 1 ? batch_graphs(rebuilt, graph_sizes(graph)) : rebuilt;
}

}  // namespace graphonet
