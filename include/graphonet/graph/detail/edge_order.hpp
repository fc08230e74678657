#pragma once

#include <cstdint>
#include <functional>
#include <graphonet/graph/detail/csr.hpp>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

// A graph stores its entries by target and then source, but a model's edge inputs and outputs are
// in the order in which the user listed the edges. So each entry has an origin:
//
//     k ≥ 0     it is listed edge k;
//     −1        an edit added it, as `with_loops` adds a loop;
//     −2 − k    it is the mirror image of listed edge k, as `with_reverse_edges` makes them.
namespace graphonet::detail {

using Origin = std::int32_t;

inline constexpr Origin added_origin = -1;
inline constexpr Index most_listed_edges = std::numeric_limits<Origin>::max() - 1;

/// The origin of an entry's mirror image. Mirroring twice gives the entry back.
constexpr Index mirrored(Index origin) { return -2 - origin; }

/// A listed edge that has no entry.
struct RemovedEdge {
  Origin number;
  NodeId source;
  NodeId target;
};

/// How the entries of a graph stand to its listed edges.
struct EdgeListing {
  Index count = 0;           ///< Of listed edges.
  Buffer<Origin> origins{};  ///< One for each entry, or none if entry k is listed edge k.
  std::vector<RemovedEdge> removed{};
  std::string refusal{};  ///< Why the edges cannot carry values, if they cannot.
  /// For a subgraph, the number that each listed edge has in its parent.
  std::shared_ptr<const std::vector<Index>> in_parent{};
  /// False if there were too many edges to number. Only `count` and `refusal` then mean anything.
  bool numbered = true;
};

inline EdgeListing unnumbered_listing(Index count) {
  return {.count = count,
          .refusal = text("the order of a graph's edges is not kept past ", most_listed_edges,
                          " of them; split the list, and build a graph of each part"),
          .numbered = false};
}

/// An `EdgeListing`, which may be worked out on first use. Threads may share it.
class EdgeOrder {
 public:
  explicit EdgeOrder(EdgeListing listing) : listing_(std::move(listing)) {}
  /// `derive` is called at most once, and what it holds is then released.
  explicit EdgeOrder(std::function<EdgeListing()> derive) : derive_(std::move(derive)) {}

  const EdgeListing& listing() const {
    std::call_once(derived_, [this] {
      if (derive_) {
        listing_ = derive_();
        derive_ = nullptr;
      }
    });
    return listing_;
  }

  /// For the one owner of a graph that is rebuilt in place.
  EdgeListing& to_refill() { return listing_; }

 private:
  mutable std::once_flag derived_;
  mutable std::function<EdgeListing()> derive_;
  mutable EdgeListing listing_;
};

/// The origins of a graph's entries. It is valid for as long as the graph is.
class EdgeOrigins {
 public:
  /// Null stands for the stored order.
  explicit EdgeOrigins(const EdgeListing* listing = nullptr)
      : origins_(listing == nullptr || listing->origins.empty() ? nullptr
                                                                : listing->origins.data()) {}

  /// As encoded above.
  Index origin(Index entry) const { return origins_ != nullptr ? origins_[entry] : entry; }

  /// The listed edge whose features `entry` takes, which for a mirror image is its original. −1 for
  /// an added entry.
  Index listed(Index entry) const {
    const Index code = origin(entry);
    return code >= 0 ? code : mirrored(code);
  }

  /// Whether `entry` is a listed edge itself. No listed edge has two such entries.
  bool is_as_listed(Index entry) const { return origin(entry) >= 0; }

 private:
  const Origin* origins_;
};

/// Null if the stored order is the listed one.
template <Real T>
const EdgeListing* listing_of(const Csr<T>& csr) {
  return csr.order != nullptr ? &csr.order->listing() : nullptr;
}

/// The number of rows that edge inputs and outputs have.
template <Real T>
Index listed_count(const Csr<T>& csr) {
  return csr.order != nullptr ? csr.order->listing().count : csr.entries();
}

/// Throws if the edges have lost their identity. Only the first call on a subgraph allocates.
template <Real T>
EdgeOrigins usable_origins(const Csr<T>& csr) {
  const EdgeListing* const listing = listing_of(csr);
  if (listing != nullptr && !listing->refusal.empty()) {
    fail(listing->refusal.c_str());
  }
  return EdgeOrigins(listing);
}

}  // namespace graphonet::detail
