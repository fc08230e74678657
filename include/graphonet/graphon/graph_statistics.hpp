#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/graphon/detail/estimation/simple_graph.hpp>
#include <vector>

// A graph's degrees, and the chance that random distinct nodes are joined in a pattern. Over the
// samples of a graphon, the mean of each density is the graphon's. Weights and loops are ignored.
// Each throws unless the graph is undirected and has as many nodes as the pattern, and at least
// two.
namespace graphonet {
namespace detail {

/// The walks of two steps from one node, in time that does not depend on the size of the graph.
class TwoStepWalks {
 public:
  explicit TwoStepWalks(const Graph<double>& simple) : graph_(simple), to_(simple.size()) {}

  /// The node's share of the closed walks of `length` 3, 4 or 5 that repeat no node. Only the sum
  /// over all nodes has a meaning, since a walk with a repeat is taken off at the repeated node.
  double cycles_from(Index node, Index length) {
    walk_from(node);
    const auto degree = static_cast<double>(graph_.neighbors(node).size());
    if (length == 3) {
      return walks_ending_beside(node);
    }
    double closed = 0;
    for (const Index end : reached_) {
      closed += to_[end] * (length == 4 ? to_[end] : walks_ending_beside(end));
    }
    return closed -
           (length == 4 ? degree * (2 * degree - 1) : 5 * (degree - 1) * walks_ending_beside(node));
  }

 private:
  void walk_from(Index node) {
    for (const Index end : reached_) {
      to_[end] = 0;
    }
    reached_.clear();
    for (const Index middle : graph_.neighbors(node)) {
      for (const NodeId end : graph_.neighbors(middle)) {
        if (to_[end]++ == 0) {
          reached_.push_back(end);
        }
      }
    }
  }

  double walks_ending_beside(Index node) const {
    std::int64_t sum = 0;
    for (const Index neighbor : graph_.neighbors(node)) {
      sum += to_[neighbor];
    }
    return static_cast<double>(sum);
  }

  Graph<double> graph_;
  std::vector<std::int32_t> to_;
  std::vector<NodeId> reached_;
};

}  // namespace detail

/// The degrees over n − 1, in increasing order: entry i estimates the increasing rearrangement of
/// the graphon's degree function at (i + ½)/n.
template <Real T>
Vector<double> degree_function(const Graph<T>& graph) {
  Vector<double> shares = degrees(detail::simple_graph(graph, "a degree function"));
  std::sort(shares.begin(), shares.end());
  return shares / static_cast<double>(graph.size() - 1);
}

/// The chance that a node is joined to each of `leaves` others. Also throws unless there is a leaf.
template <Real T>
double star_density(const Graph<T>& graph, Index leaves) {
  const Index n = graph.size();
  detail::require(leaves >= 1 && leaves < n, "a star in a graph of ", n, " nodes cannot have ",
                  leaves, " leaves");
  double sum = 0;
  for (const double degree : degrees(detail::simple_graph(graph, "a density"))) {
    double chance = 1;
    for (Index leaf = 0; leaf < leaves && chance > 0; ++leaf) {
      chance *= (degree - static_cast<double>(leaf)) / static_cast<double>(n - 1 - leaf);
    }
    sum += chance;
  }
  return sum / static_cast<double>(n);
}

/// The share of pairs that are edges.
template <Real T>
double edge_density(const Graph<T>& graph) {
  return detail::density_of(detail::simple_graph(graph, "a density"));
}

/// The chance that `length` nodes are joined in a ring, in the order drawn. Lengths 3 and 4 take
/// time as the sum of the squared degrees, and 5 up to nodes · edges. Throws on any other length;
/// the density of the graph's `InducedGraphon`, which lets nodes repeat, has no such limit.
template <Real T>
double cycle_density(const Graph<T>& graph, Index length) {
  const Index n = graph.size();
  detail::require(length >= 3 && length <= std::min<Index>(5, n), "cannot count cycles of length ",
                  length, " on ", n,
                  " nodes; the length must be 3, 4 or 5, and no more than the nodes");
  const Graph<double> simple = detail::simple_graph(graph, "a density");
  Vector<double> cycles(n);
  const Index degree = 1 + simple.entries() / n;
  detail::parallel_ranges(n, degree * degree, [&](Index begin, Index end) {
    detail::TwoStepWalks walks(simple);
    for (Index node = begin; node < end; ++node) {
      cycles[node] = walks.cycles_from(node, length);
    }
  });
  double density = cycles.sum();
  for (Index drawn = 0; drawn < length; ++drawn) {
    density /= static_cast<double>(n - drawn);
  }
  return density;
}

/// The density of cycles of length 3.
template <Real T>
double triangle_density(const Graph<T>& graph) {
  return cycle_density(graph, 3);
}

}  // namespace graphonet
