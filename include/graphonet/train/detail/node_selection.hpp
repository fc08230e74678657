#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/graph/graph.hpp>
#include <graphonet/train/detail/shuffle.hpp>
#include <iterator>
#include <numeric>
#include <optional>
#include <vector>

// The ways in which a `SubgraphSource` picks nodes. Each costs time for the nodes that it picks.
namespace graphonet::detail {

inline std::vector<Index> pick_uniformly(Index nodes, Index count, Random& random) {
  Shuffle shuffle(nodes, count, random);
  std::vector<Index> chosen(count);
  std::generate(chosen.begin(), chosen.end(), [&] { return shuffle.next(); });
  return chosen;
}

/// `count` of the increasing `rows`, in order.
inline std::vector<Index> pick_among(const std::vector<NodeId>& rows, Index count, Key key) {
  Random random(key);
  std::vector<Index> chosen = pick_uniformly(std::ssize(rows), count, random);
  sort_distinct(chosen, std::ssize(rows));
  for (Index& row : chosen) {
    row = rows[row];
  }
  return chosen;
}

/// All nodes, in groups.
struct NodeGroups {
  std::vector<NodeId> members;
  std::vector<Index> offsets{0};

  Index count() const { return std::ssize(offsets) - 1; }
  Index size_of(Index group) const { return offsets[group + 1] - offsets[group]; }

  /// `group_of` has each node's group, below the number of nodes. Members are in increasing order.
  static NodeGroups of(const std::vector<Index>& group_of) {
    NodeGroups groups{std::vector<NodeId>(group_of.size())};
    for (const Index group : group_of) {
      groups.offsets.resize(std::max(std::ssize(groups.offsets), group + 2));
      ++groups.offsets[group + 1];
    }
    std::partial_sum(groups.offsets.begin(), groups.offsets.end(), groups.offsets.begin());
    std::vector<Index> next = groups.offsets;
    for (Index node = 0; node < std::ssize(group_of); ++node) {
      groups.members[next[group_of[node]]++] = static_cast<NodeId>(node);
    }
    return groups;
  }
};

/// `count` nodes of at most two groups. The first gives two in three, or its share of all nodes if
/// that is more.
inline std::vector<Index> pick_stratified(const NodeGroups& groups, Index count, Random& random) {
  const Index nodes = std::ssize(groups.members);
  const Index in_first = groups.size_of(0);
  const double share =
      std::max(2.0 / 3, static_cast<double>(in_first) / static_cast<double>(nodes));
  Shuffle first(in_first, count, random);
  Shuffle second(nodes - in_first, count, random);
  std::vector<Index> chosen(count);
  for (Index i = 0, from_first = 0; i < count; ++i) {
    const bool is_due = static_cast<double>(from_first) < share * static_cast<double>(i + 1);
    const bool takes_first = second.empty() || (is_due && !first.empty());
    chosen[i] = groups.members[takes_first ? first.next() : in_first + second.next()];
    from_first += takes_first ? 1 : 0;
  }
  return chosen;
}

/// `count` nodes in whole clusters, but for the last.
inline std::vector<Index> pick_clusters(const NodeGroups& clusters, Index count, Random& random) {
  Shuffle shuffle(clusters.count(), 0, random);
  std::vector<Index> chosen;
  while (std::ssize(chosen) < count) {
    const Index cluster = shuffle.next();
    const Index size = clusters.size_of(cluster);
    // Start anywhere, so that a cluster that is cut short favours no node.
    const Index first = size == 0 ? 0 : random.below(size);
    for (Index i = 0; i < size && std::ssize(chosen) < count; ++i) {
      chosen.push_back(clusters.members[clusters.offsets[cluster] + (first + i) % size]);
    }
  }
  return chosen;
}

/// Gives every node in turn, at random but group after group. It borrows its arguments.
inline std::function<Index()> roots_in_turn(const NodeGroups& groups, Random& random) {
  return
      [&groups, &random, group = Index{-1}, shuffle = std::optional<Shuffle>()]() mutable -> Index {
        while (!shuffle || shuffle->empty()) {
          shuffle.emplace(groups.size_of(++group), 0, random);
        }
        return groups.members[groups.offsets[group] + shuffle->next()];
      };
}

/// `count` nodes in regions around the nodes of `roots`, of which there are at most two groups.
template <Real T>
std::vector<Index> pick_regions(const Graph<T>& graph, const NodeGroups& roots, Index count,
                                Index region_size, Random& random) {
  const std::function<Index()> next_root = roots_in_turn(roots, random);
  std::vector<Index> nodes;
  NodeMap taken(graph.size(), count);
  while (std::ssize(nodes) < count) {
    const Index end = std::min(count, std::ssize(nodes) + std::min(region_size, count));
    const auto take = [&](Index node) {
      if (std::ssize(nodes) < end && taken.find(node) < 0) {
        taken.set(node, 0);
        nodes.push_back(node);
      }
    };
    Index next = std::ssize(nodes);
    for (take(next_root()); next < std::ssize(nodes) && std::ssize(nodes) < end; ++next) {
      // A region may fill up part of the way through, so start anywhere to favour no node.
      const auto neighbors = graph.neighbors(nodes[next]);
      const Index first = neighbors.empty() ? 0 : random.below(std::ssize(neighbors));
      for (Index i = 0; i < std::ssize(neighbors) && std::ssize(nodes) < end; ++i) {
        take(neighbors[(first + i) % std::ssize(neighbors)]);
      }
    }
  }
  return nodes;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::pick_regions)
