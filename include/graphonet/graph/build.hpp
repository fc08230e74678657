#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/graph/detail/sort_entries.hpp>
#include <graphonet/graph/graph.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graphonet {

/// An edge along which `source` reaches `target`: S(target, source) = weight.
struct Edge {
  Index source = 0;   ///< From 0.
  Index target = 0;   ///< From 0.
  double weight = 1;  ///< Any finite number.
};

/// What becomes of an edge that is listed more than once in the same direction.
enum class DuplicatePolicy : std::uint8_t {
  sum,     ///< One entry, with the sum of the weights.
  first,   ///< One entry, with the first weight listed.
  keep,    ///< Parallel entries. Attention and means count each, as PyTorch Geometric does.
  refuse,  ///< An error.
};

/// What becomes of an edge from a node to itself.
enum class LoopPolicy : std::uint8_t {
  keep,    ///< It is an entry like any other.
  remove,  ///< It is left out.
  refuse,  ///< An error.
};

/// How `from_edges` reads its list.
struct EdgeOptions {
  /// Each edge may be listed in one direction or, with equal weights, in both.
  bool undirected = false;
  DuplicatePolicy duplicates = DuplicatePolicy::sum;  ///< See `DuplicatePolicy`.
  LoopPolicy loops = LoopPolicy::keep;                ///< See `LoopPolicy`.
};

/// `graph`, and the reverse of each edge whose reverse it lacks, with the same weight.
template <Real T>
Graph<T> with_reverse_edges(const Graph<T>& graph) {
  if (graph.is_symmetric()) {
    return graph;
  }
  const detail::Csr<T>& own = detail::rows(graph);
  const detail::Csr<T>& reverse = detail::transposed_rows(graph);
  detail::Csr<T> merged;
  merged.reserve(graph.size(), 2 * graph.entries());
  for (Index row = 0; row < graph.size(); ++row) {
    Index a = own.offsets[row];
    Index b = reverse.offsets[row];
    Index last_own = -1;
    while (a < own.offsets[row + 1] || b < reverse.offsets[row + 1]) {
      if (b == reverse.offsets[row + 1] ||
          (a < own.offsets[row + 1] && own.columns[a] <= reverse.columns[b])) {
        last_own = own.columns[a];
        merged.push(last_own, own.weights[a++]);
      } else {
        if (reverse.columns[b] != last_own) {
          merged.push(reverse.columns[b], reverse.weights[b]);
        }
        ++b;
      }
    }
    merged.end_row();
  }
  return detail::GraphAccess::adopt(std::move(merged));
}

namespace detail {

template <Real T>
void merge_duplicates(Csr<T>& csr, DuplicatePolicy policy) {
  Index kept = 0;
  Index entry = 0;
  for (Index row = 0; row < csr.rows(); ++row) {
    for (const Index first = kept; entry < csr.offsets[row + 1]; ++entry) {
      const Index column = csr.columns[entry];
      if (kept == first || column != csr.columns[kept - 1]) {
        csr.columns[kept] = csr.columns[entry];
        csr.weights[kept++] = csr.weights[entry];
        continue;
      }
      require(policy != DuplicatePolicy::refuse, "the edge ", column, " -> ", row,
              " is listed more than once");
      if (policy == DuplicatePolicy::sum) {
        csr.weights[kept - 1] += csr.weights[entry];
        require(is_finite(csr.weights[kept - 1]), "the weights of the edge ", column, " -> ", row,
                " overflow when summed");
      }
    }
    csr.offsets[row + 1] = kept;
  }
  csr.columns.resize(kept);
  csr.weights.resize(kept);
}

/// Throws, naming an edge and `who` needs it, unless `graph` is symmetric.
template <Real T>
void require_symmetric(const Graph<T>& graph, std::string_view who) {
  if (graph.is_symmetric()) {
    return;
  }
  const Csr<T>& own = rows(graph);
  const Csr<T>& reverse = transposed_rows(graph);
  for (Index row = 0; row < graph.size(); ++row) {
    constexpr NodeId none = std::numeric_limits<NodeId>::max();
    for (Index e = own.offsets[row]; e < std::max(own.offsets[row + 1], reverse.offsets[row + 1]);
         ++e) {
      const NodeId a = e < own.offsets[row + 1] ? own.columns[e] : none;
      const NodeId b = e < reverse.offsets[row + 1] ? reverse.columns[e] : none;
      require(a == b && own.weights[e] == reverse.weights[e], who,
              " needs a symmetric graph, but the edges between nodes ", row, " and ",
              std::min(a, b), " differ in their two directions");
    }
  }
}

/// The rows that hold `edges`, with their duplicates.
template <Real T>
Csr<T> sort_edges(Index nodes, std::span<const Edge> edges, LoopPolicy loops) {
  return sort_entries<T>(nodes, std::ssize(edges), [&](Index begin, Index end, const auto& put) {
    for (const Edge& edge : edges.subspan(begin, end - begin)) {
      if (edge.source != edge.target || loops == LoopPolicy::keep) {
        put(edge.target, edge.source, static_cast<T>(edge.weight));
      }
    }
  });
}

}  // namespace detail

/// The graph of `nodes` nodes and the given edges, in time linear in both. Throws, naming the
/// edge, on a node out of range, a weight that is not finite, or what `options` refuses.
template <Real T = float>
Graph<T> from_edges(Index nodes, std::span<const Edge> edges, const EdgeOptions& options = {}) {
  detail::require_node_count(nodes);
  for (Index i = 0; i < std::ssize(edges); ++i) {
    const auto& [source, target, weight] = edges[i];
    detail::require(std::min(source, target) >= 0 && std::max(source, target) < nodes, "edge ", i,
                    " (", source, " -> ", target, ") is out of range for a graph of ", nodes,
                    " nodes");
    detail::require(detail::is_finite(static_cast<T>(weight)), "edge ", i, " (", source, " -> ",
                    target, ") has weight ", weight, "; it must be finite");
    detail::require(source != target || options.loops != LoopPolicy::refuse, "edge ", i,
                    " is a loop at node ", source);
  }
  detail::Csr<T> rows = detail::sort_edges<T>(nodes, edges, options.loops);
  if (options.duplicates != DuplicatePolicy::keep) {
    detail::merge_duplicates(rows, options.duplicates);
  }
  Graph<T> graph = detail::GraphAccess::adopt(std::move(rows));
  if (options.undirected) {
    graph = with_reverse_edges(graph);
    detail::require_symmetric(graph, "an undirected edge list");
  }
  return graph;
}

/// The same, from edges in braces: `from_edges(3, {{0, 1}, {1, 2}})`.
template <Real T = float>
Graph<T> from_edges(Index nodes, std::initializer_list<Edge> edges,
                    const EdgeOptions& options = {}) {
  return from_edges<T>(nodes, std::span(edges.begin(), edges.size()), options);
}

/// Every entry of `graph` as an edge, in order of target and then of source.
template <Real T>
std::vector<Edge> to_edges(const Graph<T>& graph) {
  const detail::Csr<T>& rows = detail::rows(graph);
  std::vector<Edge> edges;
  edges.reserve(rows.entries());
  rows.for_each(
      [&](Index row, Index e) { edges.push_back({rows.columns[e], row, rows.weights[e]}); });
  return edges;
}

/// A batch of graphs as one: the nodes of each follow those of the one before, with no edges
/// between them. Stack their signals in the same order.
template <Real T>
Graph<T> block_diagonal(const std::vector<Graph<T>>& graphs) {
  detail::Csr<T> joined;
  for (const Graph<T>& graph : graphs) {
    const detail::Csr<T>& rows = detail::rows(graph);
    const Index first = joined.rows();
    detail::require_node_count(first + graph.size());
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
        joined.push(first + rows.columns[entry], rows.weights[entry]);
      }
      joined.end_row();
    }
  }
  return detail::GraphAccess::adopt(std::move(joined));
}

}  // namespace graphonet

GRAPHONET_COMPILE(with_reverse_edges)
GRAPHONET_COMPILE(detail::merge_duplicates)
GRAPHONET_COMPILE(detail::require_symmetric)
GRAPHONET_COMPILE(detail::sort_edges)
GRAPHONET_COMPILE(block_diagonal)
