#pragma once

#include <algorithm>
#include <graphonet/graph/detail/edge_order.hpp>
#include <memory>
#include <utility>
#include <vector>

// How the order of the listed edges passes from a graph to one that is made of it.
namespace graphonet::detail {

/// Whether the origins of `csr` can be read, if only to pass them on.
template <Real T>
bool is_numbered(const Csr<T>& csr) {
  const EdgeListing* const listing = listing_of(csr);
  return listing != nullptr ? listing->numbered : csr.entries() <= most_listed_edges;
}

/// Frees the origins if entry k is listed edge k throughout.
inline void drop_plain_origins(EdgeListing& listing) {
  for (Index entry = 0; entry < std::ssize(listing.origins); ++entry) {
    if (listing.origins[entry] != entry) {
      return;
    }
  }
  listing.origins = Buffer<Origin>();
}

/// `listing` as a graph holds it: null if it says no more than the stored order does.
inline std::shared_ptr<const EdgeOrder> order_of(EdgeListing listing) {
  drop_plain_origins(listing);
  if (listing.origins.empty() && listing.removed.empty() && listing.refusal.empty() &&
      listing.in_parent == nullptr) {
    return nullptr;
  }
  return std::make_shared<const EdgeOrder>(std::move(listing));
}

/// For each of `count` listed edges, whether an entry is that edge. Empty if all have one.
inline std::vector<bool> edges_with_entries(const Buffer<Origin>& origins, Index count) {
  if (std::ranges::count_if(origins, [](Origin origin) { return origin >= 0; }) == count) {
    return {};
  }
  std::vector<bool> has_entry(count);
  for (const Origin origin : origins) {
    if (origin >= 0) {
      has_entry[origin] = true;
    }
  }
  return has_entry;
}

/// The origins of the entries of `transposed`, each of which mirrors one of `csr`.
template <Real T>
Buffer<Origin> transposed_origins(const Csr<T>& csr, const Csr<T>& transposed) {
  const EdgeOrigins origins(listing_of(csr));
  Buffer<Origin> mirrors(csr.entries());
  Buffer<std::int64_t> next = transposed.offsets;
  for (Index entry = 0; entry < std::ssize(mirrors); ++entry) {
    mirrors[next[csr.columns[entry]]++] = static_cast<Origin>(mirrored(origins.origin(entry)));
  }
  return mirrors;
}

/// Gives `out`, an edit of `in` on the same nodes whose entries have `origins`, the listed edges
/// and the members of `in`.
template <Real T>
void carry_through_edit(const Csr<T>& in, Buffer<Origin> origins, Csr<T>& out) {
  out.members = in.members;
  if (!is_numbered(in)) {
    out.order = order_of(unnumbered_listing(listed_count(in)));
    return;
  }
  const EdgeListing plain{.count = in.entries()};
  const EdgeListing& before = in.order != nullptr ? in.order->listing() : plain;
  EdgeListing after{.count = before.count,
                    .origins = std::move(origins),
                    .refusal = before.refusal,
                    .in_parent = before.in_parent};
  const std::vector<bool> has_entry = edges_with_entries(after.origins, after.count);
  if (!has_entry.empty()) {
    for (const RemovedEdge& edge : before.removed) {
      if (!has_entry[edge.number]) {
        after.removed.push_back(edge);
      }
    }
    const EdgeOrigins old(&before);
    in.for_each([&](Index row, Index entry) {
      if (old.is_as_listed(entry) && !has_entry[old.listed(entry)]) {
        after.removed.push_back(
            {static_cast<Origin>(old.listed(entry)), in.columns[entry], static_cast<NodeId>(row)});
      }
    });
  }
  out.order = order_of(std::move(after));
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::carry_through_edit)
