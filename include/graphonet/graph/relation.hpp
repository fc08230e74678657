#pragma once

#include <algorithm>
#include <graphonet/graph/build.hpp>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace graphonet {

/// Weighted edges from one set of nodes, the sources, to another, the targets: a sparse matrix S of
/// targets × sources. The two sets may be one, as for each type of edge in a graph that has
/// several. It never changes, and copies share memory.
template <Real T = float>
class Relation {
 public:
  /// No nodes and no edges.
  Relation() = default;
  /// The edges of `graph`, whose nodes are both the sources and the targets.
  Relation(Graph<T> graph)  // NOLINT(google-explicit-constructor): a graph is one.
      : sources_(graph.size()), targets_(graph.size()), graph_(std::move(graph)) {}
  /// The given `edges`, of which parallel ones stay apart. Throws on a node out of range, and as
  /// `from_edges` does.
  Relation(Index sources, Index targets, std::span<const Edge> edges)
      : sources_(sources), targets_(targets) {
    detail::require_node_count(std::min(sources, targets));
    for (const Edge& edge : edges) {
      detail::require(
          edge.source >= 0 && edge.source < sources && edge.target >= 0 && edge.target < targets,
          "edge ", &edge - edges.data(), " is ", edge.source, " -> ", edge.target,
          ", but there are ", sources, " sources and ", targets, " targets");
    }
    graph_ =
        from_edges<T>(std::max(sources, targets), edges, {.duplicates = DuplicatePolicy::keep});
  }
  /// The same, from edges in braces.
  Relation(Index sources, Index targets, std::initializer_list<Edge> edges)
      : Relation(sources, targets, std::span(edges.begin(), edges.size())) {}

  /// The number of sources.
  Index sources() const { return sources_; }
  /// The number of targets.
  Index targets() const { return targets_; }
  /// S, filled up with empty rows or columns to a square.
  const Graph<T>& graph() const { return graph_; }

  /// The same edges from the targets to the sources, listed in the same order. Throws if its graph
  /// has merged edges.
  Relation reversed() const {
    if (graph_.entries() != graph_.edge_count() && graph_.is_symmetric()) {
      return *this;  // Each listed edge stands for both ways already.
    }
    const detail::Csr<T>& rows = detail::rows(graph_);
    const detail::EdgeOrigins origins = detail::usable_origins(rows);
    std::vector<Edge> edges(graph_.edge_count());
    rows.for_each([&](Index target, Index entry) {
      const Edge edge{target, rows.columns[entry], rows.weights[entry]};
      origins.is_as_listed(entry) ? void(edges[origins.listed(entry)] = edge)
                                  : edges.push_back(edge);
    });
    return {targets_, sources_, edges};
  }

  /// \cond
  /// `square` must be as `graph()` is.
  Relation(Graph<T> square, Index sources, Index targets)
      : sources_(sources), targets_(targets), graph_(std::move(square)) {}
  /// \endcond

 private:
  Index sources_ = 0;
  Index targets_ = 0;
  Graph<T> graph_;
};

}  // namespace graphonet
