#pragma once

#include <graphonet/graph/build.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet {

/// `block_diagonal(graphs)`, by the name that it has for a batch.
template <Real T>
Graph<T> batch_graphs(const std::vector<Graph<T>>& graphs) {
  return block_diagonal(graphs);
}

/// `graph` as a batch, whose first graph is its first `sizes[0]` nodes, and so on. The edges keep
/// their order. Throws if a size is negative, unless they add up to `graph.size()` and, naming the
/// edge, if one joins two graphs.
template <Real T>
Graph<T> batch_graphs(const Graph<T>& graph, const std::vector<Index>& sizes) {
  detail::GraphMembers members;
  std::vector<Index>& graph_of = members.graph_of_node;
  graph_of.reserve(graph.size());
  for (const Index size : sizes) {
    detail::require(size >= 0, "graph ", members.count, " of a batch cannot have ", size, " nodes");
    detail::require(size <= graph.size() - std::ssize(graph_of), "graph ", members.count,
                    " of a batch has ", size, " nodes and those before it have ", graph_of.size(),
                    ", but there are only ", graph.size(), " in all");
    graph_of.insert(graph_of.end(), size, members.count++);
  }
  detail::require(std::ssize(graph_of) == graph.size(), "the sizes of a batch's graphs add up to ",
                  graph_of.size(), ", but there are ", graph.size(), " nodes");
  detail::Csr<T> rows = detail::rows(graph);
  rows.for_each([&](Index target, Index entry) {
    const Index source = rows.columns[entry];
    detail::require(graph_of[source] == graph_of[target], "the edge ", source, " -> ", target,
                    " joins graphs ", graph_of[source], " and ", graph_of[target],
                    " of a batch; each edge must stay within one");
  });
  rows.members = std::make_shared<const detail::GraphMembers>(std::move(members));
  return detail::graph_of(std::move(rows));
}

/// The number of nodes in each graph of a batch. Any other graph is a batch of one.
template <Real T>
std::vector<Index> graph_sizes(const Graph<T>& graph) {
  const detail::GraphMembers* const members = detail::rows(graph).members.get();
  std::vector<Index> sizes(graph.graph_count());
  for (Index node = 0; node < graph.size(); ++node) {
    ++sizes[members != nullptr ? members->graph_of_node[node] : 0];
  }
  return sizes;
}

}  // namespace graphonet
