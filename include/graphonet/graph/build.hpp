#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/graph/detail/carry_order.hpp>
#include <graphonet/graph/detail/join_graphs.hpp>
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

/// `graph`, and the reverse of each edge whose reverse it lacks, with the same weight. A new
/// entry is not a listed edge: it takes the features of the edge that it mirrors.
template <Real T>
Graph<T> with_reverse_edges(const Graph<T>& graph) {
  if (graph.is_symmetric()) {
    return graph;
  }
  const detail::Csr<T>& own = detail::rows(graph);
  const detail::Csr<T>& reverse = detail::transposed_rows(graph);
  detail::Csr<T> merged;
  merged.reserve(graph.size(), 2 * graph.entries());
  const detail::EdgeOrigins before(detail::listing_of(own));
  const detail::Buffer<detail::Origin> mirrors = detail::transposed_origins(own, reverse);
  detail::Buffer<detail::Origin> origins(2 * graph.entries());
  bool is_symmetric = true;  // So it is, unless an edge and its listed reverse differ.
  for (Index row = 0; row < graph.size(); ++row) {
    Index a = own.offsets[row];
    Index twin = a;
    Index b = reverse.offsets[row];
    Index last_own = -1;
    while (a < own.offsets[row + 1] || b < reverse.offsets[row + 1]) {
      if (b == reverse.offsets[row + 1] ||
          (a < own.offsets[row + 1] && own.columns[a] <= reverse.columns[b])) {
        twin = own.columns[a] != last_own ? a : twin;
        last_own = own.columns[a];
        origins[merged.columns.size()] = static_cast<detail::Origin>(before.origin(a));
        merged.push(last_own, own.weights[a++]);
      } else {
        if (reverse.columns[b] != last_own) {
          origins[merged.columns.size()] = mirrors[b];
          merged.push(reverse.columns[b], reverse.weights[b]);
        } else {
          is_symmetric = is_symmetric && twin < a && own.weights[twin] == reverse.weights[b];
          ++twin;
        }
        ++b;
      }
    }
    merged.end_row();
  }
  origins.resize(merged.entries());
  detail::carry_through_edit(own, std::move(origins), merged);
  return detail::graph_of(std::move(merged), is_symmetric);
}

namespace detail {

/// `origins`, if given, has one for each entry. A merged entry keeps that of its first.
template <Real T>
void merge_duplicates(Csr<T>& csr, DuplicatePolicy policy, Origin* origins = nullptr) {
  csr.forget_order_and_members();
  // Duplicates are mostly rare, so the entries between two of them move together.
  Index kept = 0;
  Index done = 0;
  const auto keep_until = [&](Index end) {
    const auto move = [&](auto* items) {
      if (items != nullptr && kept < done) {
        std::copy(items + done, items + end, items + kept);
      }
    };
    move(csr.columns.data());
    move(csr.weights.data());
    move(origins);
    kept += end - std::exchange(done, end);
  };
  Index row_end = 0;
  for (Index row = 0; row < csr.rows(); ++row) {
    const Index first = std::exchange(row_end, csr.offsets[row + 1]);
    for (Index entry = first + 1; entry < row_end; ++entry) {
      const Index column = csr.columns[entry];
      if (column != csr.columns[entry - 1]) {
        continue;
      }
      keep_until(entry);
      ++done;
      require(policy != DuplicatePolicy::refuse, "the edge ", column, " -> ", row,
              " is listed more than once");
      if (policy == DuplicatePolicy::sum) {
        csr.weights[kept - 1] += csr.weights[entry];
        require(is_finite(csr.weights[kept - 1]), "the weights of the edge ", column, " -> ", row,
                " overflow when summed");
      }
    }
    csr.offsets[row + 1] -= done - kept;
  }
  keep_until(row_end);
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

/// The rows that hold `edges`, with their duplicates, and the edge that each entry is.
template <Real T>
Csr<T> sort_edges(Index nodes, std::span<const Edge> edges, LoopPolicy loops,
                  Buffer<Origin>& origins) {
  const auto list = [&](Index begin, Index end, const auto& put) {
    for (Index i = begin; i < end; ++i) {
      const Edge& edge = edges[i];
      if (edge.source != edge.target || loops == LoopPolicy::keep) {
        put(edge.target, edge.source, static_cast<T>(edge.weight), i);
      }
    }
  };
  return sort_entries<T>(nodes, std::ssize(edges), list, origins);
}

/// The listing of `edges`, of which those in `origins` became entries.
inline EdgeListing listing_of_edges(std::span<const Edge> edges, LoopPolicy loops,
                                    Buffer<Origin> origins) {
  const Index count = std::ssize(edges);
  if (count > most_listed_edges) {
    return unnumbered_listing(count);
  }
  EdgeListing listing{.count = count, .origins = std::move(origins)};
  const std::vector<bool> has_entry = edges_with_entries(listing.origins, count);
  for (Origin i = 0; i < std::ssize(has_entry); ++i) {
    if (has_entry[i]) {
      continue;
    }
    const Edge& edge = edges[i];
    listing.removed.push_back(
        {i, static_cast<NodeId>(edge.source), static_cast<NodeId>(edge.target)});
    if (listing.refusal.empty() && (edge.source != edge.target || loops == LoopPolicy::keep)) {
      listing.refusal =
          text("edge ", i, " (", edge.source, " -> ", edge.target,
               ") of a list repeats an earlier one and was merged with it, so the graph's edges "
               "cannot have features or outputs of their own; list each edge once, or build the "
               "graph with DuplicatePolicy::keep");
    }
  }
  return listing;
}

/// All of `from_edges` but the option `undirected`.
template <Real T>
Csr<T> rows_of_edges(Index nodes, std::span<const Edge> edges, const EdgeOptions& options) {
  require_node_count(nodes);
  for (Index i = 0; i < std::ssize(edges); ++i) {
    const auto& [source, target, weight] = edges[i];
    require(std::min(source, target) >= 0 && std::max(source, target) < nodes, "edge ", i, " (",
            source, " -> ", target, ") is out of range for a graph of ", nodes, " nodes");
    require(is_finite(static_cast<T>(weight)), "edge ", i, " (", source, " -> ", target,
            ") has weight ", weight, "; it must be finite");
    require(source != target || options.loops != LoopPolicy::refuse, "edge ", i,
            " is a loop at node ", source);
  }
  Buffer<Origin> origins;
  Csr<T> result = sort_edges<T>(nodes, edges, options.loops, origins);
  if (options.duplicates != DuplicatePolicy::keep) {
    merge_duplicates(result, options.duplicates, origins.data());
    origins.resize(result.entries());
  }
  result.order = order_of(listing_of_edges(edges, options.loops, std::move(origins)));
  return result;
}

}  // namespace detail

/// The graph of `nodes` nodes and the given edges, in time linear in both. It remembers their
/// order: see `edge_list`. Throws, naming the edge, on a node out of range, a weight that is not
/// finite, or what `options` refuses.
template <Real T = float>
Graph<T> from_edges(Index nodes, std::span<const Edge> edges, const EdgeOptions& options = {}) {
  Graph<T> graph = detail::graph_of(detail::rows_of_edges<T>(nodes, edges, options));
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

/// The `graph.edge_count()` listed edges: row k of a model's edge inputs and outputs belongs to the
/// kth. They are those given to `from_edges`, in that order; a graph that was made in another way
/// lists its entries, as `to_edges` does. Edits and normalisations keep the list, but `symmetrize`,
/// the Laplacians and `unroll_in_time` make a new matrix.
///
/// Each has the weight that its entry now has, or 0 if it was removed or merged into an earlier
/// one. Throws if a list of more than 2³¹ − 2 edges went into the graph.
template <Real T>
std::vector<Edge> edge_list(const Graph<T>& graph) {
  const detail::Csr<T>& rows = detail::rows(graph);
  const detail::EdgeListing* const listing = detail::listing_of(rows);
  if (listing == nullptr) {
    return to_edges(graph);
  }
  detail::require(listing->numbered, listing->refusal);
  std::vector<Edge> edges(listing->count);
  const detail::EdgeOrigins origins(listing);
  rows.for_each([&](Index row, Index entry) {
    if (origins.is_as_listed(entry)) {
      edges[origins.listed(entry)] = {rows.columns[entry], row, rows.weights[entry]};
    }
  });
  for (const auto& [number, source, target] : listing->removed) {
    edges[number] = {source, target, 0};
  }
  return edges;
}

/// Several graphs as one: the nodes and the listed edges of each follow those of the one before,
/// with no edges between them. Stack their node, edge and graph rows in the same order. The result
/// remembers the graph that each node belongs to, so a model pools and normalises over each. A
/// graph may have no nodes, and one that is a batch itself adds all of its graphs. Throws past 2³¹
/// − 1 nodes in all.
template <Real T>
Graph<T> block_diagonal(const std::vector<Graph<T>>& graphs) {
  return detail::graph_of(detail::joined_rows(graphs));
}

}  // namespace graphonet

GRAPHONET_COMPILE(with_reverse_edges)
GRAPHONET_COMPILE(detail::merge_duplicates)
GRAPHONET_COMPILE(detail::require_symmetric)
GRAPHONET_COMPILE(detail::sort_edges)
GRAPHONET_COMPILE(detail::rows_of_edges)
GRAPHONET_COMPILE(block_diagonal)
