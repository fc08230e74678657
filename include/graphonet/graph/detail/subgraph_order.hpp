#pragma once

#include <algorithm>
#include <graphonet/graph/detail/carry_order.hpp>
#include <graphonet/graph/detail/node_map.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The entries of `parent` that its subgraph on `nodes` has, in the subgraph's order.
template <Real T>
std::vector<Index> surviving_entries(const Csr<T>& parent, const std::vector<Index>& nodes,
                                     const NodeMap& renumbered) {
  const bool in_order = std::is_sorted(nodes.begin(), nodes.end());
  const auto column = [&](Index entry) { return renumbered.find(parent.columns[entry]); };
  std::vector<Index> entries;
  for (const Index node : nodes) {
    const Index first = std::ssize(entries);
    for (Index entry = parent.offsets[node]; entry < parent.offsets[node + 1]; ++entry) {
      if (column(entry) >= 0) {
        entries.push_back(entry);
      }
    }
    if (!in_order) {
      std::sort(entries.begin() + first, entries.end(), [&](Index a, Index b) {
        return std::pair(column(a), a) < std::pair(column(b), b);
      });
    }
  }
  return entries;
}

/// The subgraph on `nodes` lists those of its parent's listed edges whose ends it has, in order.
template <Real T>
EdgeListing subgraph_listing(const Csr<T>& parent, const std::vector<Index>& nodes) {
  const NodeMap renumbered = numbered(nodes, parent.rows());
  const std::vector<Index> entries = surviving_entries(parent, nodes, renumbered);
  if (!is_numbered(parent)) {
    return unnumbered_listing(std::ssize(entries));
  }
  const EdgeListing plain{.count = parent.entries()};
  const EdgeListing& whole = parent.order != nullptr ? parent.order->listing() : plain;
  const EdgeOrigins origins(&whole);
  EdgeListing part{.refusal = whole.refusal};

  std::vector<Index> kept;
  for (const Index entry : entries) {
    if (origins.is_as_listed(entry)) {
      kept.push_back(origins.listed(entry));
    }
  }
  for (const auto& [number, source, target] : whole.removed) {
    if (renumbered.find(source) >= 0 && renumbered.find(target) >= 0) {
      kept.push_back(number);
      part.removed.push_back({number, renumbered.find(source), renumbered.find(target)});
    }
  }
  sort_distinct(kept, whole.count);
  part.count = std::ssize(kept);
  const NodeMap rank = numbered(kept, whole.count);
  part.in_parent = std::make_shared<const std::vector<Index>>(std::move(kept));

  for (RemovedEdge& edge : part.removed) {
    edge.number = rank.find(edge.number);
  }
  part.origins.reserve(entries.size());
  for (const Index entry : entries) {
    const Index listed = origins.listed(entry);
    const Index number = listed >= 0 ? rank.find(listed) : added_origin;
    part.origins.push_back(
        static_cast<Origin>(origins.is_as_listed(entry) ? number : mirrored(number)));
  }
  drop_plain_origins(part);
  return part;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::subgraph_listing)
