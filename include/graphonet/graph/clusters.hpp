#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/graph.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace graphonet {
namespace detail {

/// Label propagation under a limit on the size of a cluster.
template <Real T>
class LabelPropagation {
 public:
  /// Borrows both. If `sizes` are given, each node stands for so many, and each entry for as many
  /// as its weight.
  LabelPropagation(const Csr<T>& graph, std::span<const Index> sizes, Index most_nodes)
      : graph_(graph),
        own_sizes_(sizes),
        most_nodes_(most_nodes),
        cluster_(graph.rows()),
        sizes_(graph.rows(), 1),
        votes_(graph.rows()) {
    std::iota(cluster_.begin(), cluster_.end(), 0);
    std::ranges::transform(sizes, sizes_.begin(),
                           [](Index size) { return static_cast<NodeId>(size); });
  }

  /// Moves `node` to the cluster with room in which it has the most neighbours.
  void move(Index node) {
    const auto neighbors = graph_.part_of(graph_.columns, node);
    const auto size = static_cast<NodeId>(own_sizes_.empty() ? 1 : own_sizes_[node]);
    for (Index entry = graph_.offsets[node]; const NodeId neighbor : neighbors) {
      const auto weight = static_cast<float>(own_sizes_.empty() ? 1 : graph_.weights[entry++]);
      votes_[cluster_[neighbor]] += neighbor != node ? weight : 0;
    }
    NodeId best = cluster_[node];
    float best_votes = votes_[best];
    for (const NodeId neighbor : neighbors) {
      const NodeId other = cluster_[neighbor];
      const float votes = std::exchange(votes_[other], 0);
      if (votes >= best_votes && sizes_[other] <= most_nodes_ - size &&
          (votes > best_votes || sizes_[other] > sizes_[best])) {
        best = other;
        best_votes = votes;
      }
    }
    sizes_[cluster_[node]] -= size;
    sizes_[best] += size;
    cluster_[node] = best;
  }

  /// The clusters, numbered in the order of their first nodes.
  std::vector<Index> numbered() const {
    std::vector<Index> numbers(cluster_.size(), -1);
    std::vector<Index> clusters;
    clusters.reserve(cluster_.size());
    Index count = 0;
    for (const NodeId own : cluster_) {
      clusters.push_back(numbers[own] = numbers[own] < 0 ? count++ : numbers[own]);
    }
    return clusters;
  }

 private:
  const Csr<T>& graph_;
  std::span<const Index> own_sizes_;
  Index most_nodes_;
  std::vector<NodeId> cluster_;
  std::vector<NodeId> sizes_;
  std::vector<float> votes_;
};

/// The cluster of each node. The arguments are as for `LabelPropagation`.
template <Real T>
std::vector<Index> propagate_labels(const Csr<T>& graph, std::span<const Index> sizes,
                                    Index most_nodes, Key key) {
  constexpr int rounds = 3;
  LabelPropagation<T> labels(graph, sizes, most_nodes);
  const std::vector<Index> order = Random(key).permutation(graph.rows());
  for (int round = 0; round < rounds; ++round) {
    for (const Index node : order) {
      labels.move(node);
    }
  }
  return labels.numbered();
}

}  // namespace detail

/// For each node, the number of its cluster, from 0. A cluster has at most `most_nodes` nodes, and
/// holds many of its members' neighbours. The method is label propagation under that limit
/// (Meyerhenke, Sanders and Schulz, "Partitioning Complex Networks via Size-Constrained
/// Clustering", 2014), in time linear in the entries. Weights are ignored, and `key` orders the
/// nodes. Throws unless `most_nodes` is at least 1.
template <Real T>
std::vector<Index> find_clusters(const Graph<T>& graph, Index most_nodes, Key key = {}) {
  detail::require(most_nodes >= 1, "a cluster cannot have at most ", most_nodes, " nodes");
  return detail::propagate_labels(detail::rows(graph), {}, most_nodes, key);
}

}  // namespace graphonet

GRAPHONET_COMPILE(find_clusters)
