#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <graphonet/graph/detail/carry_order.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A set of numbers below a bound that can say how many of its members lie below a given one. It
/// takes two bits a number, so that a small subgraph of a large graph pays little for it.
class RankedSet {
 public:
  explicit RankedSet(Index bound) : words_(ceil_div(bound, 64)), before_(words_.size()) {}

  void insert(Index number) { words_[number / 64] |= std::uint64_t{1} << number % 64; }

  /// The members in increasing order. `rank` holds from now until the next `insert`.
  std::vector<Index> close() {
    std::vector<Index> members;
    for (Index word = 0; word < std::ssize(words_); ++word) {
      before_[word] = std::ssize(members);
      for (std::uint64_t rest = words_[word]; rest != 0; rest &= rest - 1) {
        members.push_back(64 * word + std::countr_zero(rest));
      }
    }
    return members;
  }

  Index rank(Index number) const {
    const std::uint64_t below = (std::uint64_t{1} << number % 64) - 1;
    return before_[number / 64] + std::popcount(words_[number / 64] & below);
  }

 private:
  std::vector<std::uint64_t> words_;
  std::vector<Index> before_;
};

/// The entries of `parent` that its subgraph on `nodes` has, in the subgraph's order.
template <Real T>
std::vector<Index> surviving_entries(const Csr<T>& parent, const std::vector<Index>& nodes,
                                     const std::vector<NodeId>& renumbered) {
  const bool in_order = std::is_sorted(nodes.begin(), nodes.end());
  const auto column = [&](Index entry) { return renumbered[parent.columns[entry]]; };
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
  std::vector<NodeId> renumbered(parent.rows(), -1);
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    renumbered[nodes[i]] = static_cast<NodeId>(i);
  }
  const std::vector<Index> entries = surviving_entries(parent, nodes, renumbered);
  if (!is_numbered(parent)) {
    return unnumbered_listing(std::ssize(entries));
  }
  const EdgeListing plain{.count = parent.entries()};
  const EdgeListing& whole = parent.order != nullptr ? parent.order->listing() : plain;
  const EdgeOrigins origins(&whole);
  EdgeListing part{.refusal = whole.refusal};

  RankedSet kept(whole.count);
  for (const Index entry : entries) {
    if (origins.is_as_listed(entry)) {
      kept.insert(origins.listed(entry));
    }
  }
  for (const auto& [number, source, target] : whole.removed) {
    if (renumbered[source] >= 0 && renumbered[target] >= 0) {
      kept.insert(number);
      part.removed.push_back({number, renumbered[source], renumbered[target]});
    }
  }
  part.in_parent = std::make_shared<const std::vector<Index>>(kept.close());
  part.count = std::ssize(*part.in_parent);

  for (RemovedEdge& edge : part.removed) {
    edge.number = static_cast<Origin>(kept.rank(edge.number));
  }
  part.origins.reserve(entries.size());
  for (const Index entry : entries) {
    const Index listed = origins.listed(entry);
    const Index number = listed >= 0 ? kept.rank(listed) : added_origin;
    part.origins.push_back(
        static_cast<Origin>(origins.is_as_listed(entry) ? number : mirrored(number)));
  }
  drop_plain_origins(part);
  return part;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::subgraph_listing)
