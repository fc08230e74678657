#pragma once

#include <graphonet/graph/detail/carry_order.hpp>
#include <graphonet/graph/graph.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Puts the listed edges of `part`, whose nodes start at `first_node`, after those of `joined`.
template <Real T>
void append_listing(const Csr<T>& part, NodeId first_node, EdgeListing& joined) {
  const EdgeListing* const listing = listing_of(part);
  const EdgeOrigins origins(listing);
  const auto first = static_cast<Origin>(joined.count);
  for (Index entry = 0; entry < part.entries(); ++entry) {
    const auto origin = static_cast<Origin>(origins.origin(entry));
    if (origin == added_origin) {
      joined.origins.push_back(added_origin);
    } else {
      joined.origins.push_back(origin >= 0 ? origin + first : origin - first);
    }
  }
  joined.count += listed_count(part);
  if (listing == nullptr) {
    return;
  }
  for (const auto& [number, source, target] : listing->removed) {
    joined.removed.push_back({first + number, first_node + source, first_node + target});
  }
  if (joined.refusal.empty()) {
    joined.refusal = listing->refusal;
  }
}

/// The order in which the listed edges of each of `graphs` follow those of the one before.
template <Real T>
std::shared_ptr<const EdgeOrder> joined_order(const std::vector<Graph<T>>& graphs) {
  Index count = 0;
  Index entries = 0;
  bool plain = true;
  bool numbered = true;
  for (const Graph<T>& graph : graphs) {
    count += graph.edge_count();
    entries += graph.entries();
    plain = plain && rows(graph).order == nullptr;
    numbered = numbered && is_numbered(rows(graph));
  }
  if (plain) {
    return nullptr;
  }
  if (!numbered || count > most_listed_edges) {
    return order_of(unnumbered_listing(count));
  }
  EdgeListing joined;
  joined.origins.reserve(entries);
  NodeId first_node = 0;
  for (const Graph<T>& graph : graphs) {
    append_listing(rows(graph), first_node, joined);
    first_node += static_cast<NodeId>(graph.size());
  }
  return order_of(std::move(joined));
}

/// The rows of `block_diagonal(graphs)`.
template <Real T>
Csr<T> joined_rows(const std::vector<Graph<T>>& graphs) {
  Index nodes = 0;
  Index entries = 0;
  for (const Graph<T>& graph : graphs) {
    nodes += graph.size();
    entries += graph.entries();
    require_node_count(nodes);
  }
  Csr<T> joined;
  joined.reserve(nodes, entries);
  for (const Graph<T>& graph : graphs) {
    const Csr<T>& part = rows(graph);
    const Index first = joined.rows();
    for (Index row = 0; row < part.rows(); ++row) {
      for (Index entry = part.offsets[row]; entry < part.offsets[row + 1]; ++entry) {
        joined.push(first + part.columns[entry], part.weights[entry]);
      }
      joined.end_row();
    }
  }
  joined.order = joined_order(graphs);
  GraphMembers members;
  members.graph_of_node.reserve(joined.rows());
  for (const Graph<T>& graph : graphs) {
    const GraphMembers* const own = rows(graph).members.get();
    for (Index node = 0; node < graph.size(); ++node) {
      members.graph_of_node.push_back(members.count +
                                      (own != nullptr ? own->graph_of_node[node] : 0));
    }
    members.count += graph.graph_count();
  }
  joined.members = std::make_shared<const GraphMembers>(std::move(members));
  return joined;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::joined_rows)
