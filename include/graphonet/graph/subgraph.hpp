#pragma once

#include <algorithm>
#include <graphonet/graph/detail/rows_between.hpp>
#include <graphonet/graph/detail/subgraph_order.hpp>
#include <graphonet/graph/graph.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet {

/// Part of a graph, and where its nodes came from.
template <Real T = float>
struct Subgraph {
  Graph<T> graph;            ///< The nodes, numbered from 0, and all edges between them.
  std::vector<Index> nodes;  ///< Node i is `nodes[i]` of the whole graph.
};

namespace detail {

/// Gives `out`, the rows of the subgraph on `nodes`, its members and its listed edges. Most models
/// never ask for the edges, so they are found on first use, from a copy of `graph`.
template <Real T>
void carry_into_subgraph(const Graph<T>& graph, const std::vector<Index>& nodes, Csr<T>& out) {
  const Csr<T>& in = rows(graph);
  listing_of(in);  // Releases the parent's own parent, so that no chain of graphs stays alive.
  out.order = std::make_shared<const EdgeOrder>(
      [parent = graph, kept = nodes] { return subgraph_listing(rows(parent), kept); });
  if (in.members != nullptr) {
    GraphMembers members{.count = in.members->count};
    members.graph_of_node.reserve(nodes.size());
    for (const Index node : nodes) {
      members.graph_of_node.push_back(in.members->graph_of_node[node]);
    }
    out.members = std::make_shared<const GraphMembers>(std::move(members));
  }
}

}  // namespace detail

/// The subgraph on `nodes`, numbered in the order given; all nodes in a new order relabel the
/// graph. It lists the listed edges of `graph` that have both ends in it, in their old order, and
/// keeps the memory of `graph` alive until they are first asked for. Part of a batch has all of its
/// graphs, of which some may be left with no nodes. It costs time in proportion to the entries of
/// `nodes`, after the first call on a graph. Throws on a node that is out of range or listed
/// twice.
template <Real T>
Subgraph<T> induced_subgraph(const Graph<T>& graph, std::vector<Index> nodes) {
  detail::Csr<T> out = detail::rows_between(detail::rows(graph), nodes);
  if (!std::is_sorted(nodes.begin(), nodes.end())) {
    detail::sort_rows(out, std::ssize(nodes));
  }
  detail::carry_into_subgraph(graph, nodes, out);
  return {detail::graph_of(std::move(out), graph.is_symmetric()), std::move(nodes)};
}

/// For each listed edge of `subgraph.graph`, its number in the whole graph, in increasing order:
/// the rows to take of the whole graph's edge features. Throws unless `subgraph.graph` came from
/// `induced_subgraph` or `largest_component`, perhaps through edits that keep the `edge_list`.
template <Real T>
std::vector<Index> kept_edges(const Subgraph<T>& subgraph) {
  const detail::EdgeListing* const listing = detail::listing_of(detail::rows(subgraph.graph));
  if (listing != nullptr) {
    detail::require(listing->numbered, listing->refusal);
  }
  detail::require(listing != nullptr && listing->in_parent != nullptr,
                  "this graph does not know which edges of a larger one it has; call kept_edges on "
                  "the result of induced_subgraph or largest_component");
  return *listing->in_parent;
}

}  // namespace graphonet

GRAPHONET_COMPILE(induced_subgraph)
