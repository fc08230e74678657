#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/build.hpp>
#include <graphonet/graphon/graph_statistics.hpp>
#include <graphonet/train/metrics.hpp>
#include <numeric>
#include <vector>

namespace graphonet::examples {

/// The graph that joins two nodes, with weight 1, if `graph` does in either direction.
inline Graph<float> plain_graph(const Graph<float>& graph) {
  std::vector<Edge> edges;
  for (const Edge& edge : to_edges(graph)) {
    if (edge.source != edge.target && edge.weight != 0) {
      edges.push_back({edge.source, edge.target});
    }
  }
  return from_edges(graph.size(), edges,
                    {.undirected = true, .duplicates = DuplicatePolicy::first});
}

/// How well edges that were not seen are predicted.
struct HeldOutScore {
  double log_likelihood = 0;  ///< The mean over the pairs of nodes, in nats.
  double roc_auc = 0;         ///< The chance that an edge is rated above a pair without one.
};

/// A graph less a random share of its edges, and the pairs to test on: those edges, and a sample of
/// the pairs that have none. In what is left, the two kinds look the same.
class HeldOut {
 public:
  /// `graph` is a `plain_graph`, and `share` lies in (0, 1). Throws unless it has two edges, and a
  /// pair without one.
  HeldOut(const Graph<float>& graph, double share, Key key) {
    std::vector<Edge> edges = to_edges(graph);
    std::erase_if(edges, [](const Edge& edge) { return edge.source > edge.target; });
    const Index count = std::ssize(edges);
    const Index gaps = graph.size() * (graph.size() - 1) / 2 - count;
    if (count < 2 || gaps == 0) {
      throw Error("holding out needs two edges, and two nodes that are not joined; the graph has " +
                  std::to_string(count) + " edges on " + std::to_string(graph.size()) + " nodes");
    }
    density_ = edge_density(graph);
    hidden_ = std::clamp<Index>(std::llround(share * static_cast<double>(count)), 1, count - 1);
    kept_share_ = 1 - static_cast<double>(hidden_) / static_cast<double>(count);
    Random random(key);
    std::vector<Edge> kept;
    for (const Index edge : random.permutation(count)) {
      (std::ssize(pairs_) < hidden_ ? pairs_ : kept).push_back(edges[edge]);
    }
    training_ = from_edges(graph.size(), kept, {.undirected = true});
    for (Index wanted = std::min(gaps, 5 * hidden_); wanted > 0;) {
      const Edge pair{random.below(graph.size()), random.below(graph.size())};
      const auto neighbors = graph.neighbors(pair.target);
      if (pair.source != pair.target &&
          !std::binary_search(neighbors.begin(), neighbors.end(), pair.source)) {
        pairs_.push_back(pair);
        --wanted;
      }
    }
  }

  /// What to fit on.
  const Graph<float>& training() const { return training_; }
  /// The number of edges held out.
  Index hidden() const { return hidden_; }

  /// Scores `chance(i, j)`, an estimate for the training graph. It is scaled up for the missing
  /// edges, and mixed with 1% of the density so that no single pair costs infinitely much.
  template <class Chance>
  HeldOutScore score(const Chance& chance) const {
    const Index count = std::ssize(pairs_);
    const Vector<double> chances = Vector<double>::NullaryExpr(count, [&](Index k) {
      return 0.99 * std::min(chance(pairs_[k].source, pairs_[k].target) / kept_share_, 1.0) +
             0.01 * density_;
    });
    Vector<double> labels = Vector<double>::Zero(count);
    labels.head(hidden_).setOnes();
    std::vector<Index> all(count);
    std::iota(all.begin(), all.end(), Index{0});
    return {density_ * chances.head(hidden_).array().log().mean() +
                (1 - density_) * (-chances.tail(count - hidden_)).array().log1p().mean(),
            graphonet::roc_auc(chances, labels, all)};
  }

 private:
  Graph<float> training_;
  std::vector<Edge> pairs_;  // The hidden edges come first.
  Index hidden_ = 0;
  double density_ = 0;
  double kept_share_ = 1;
};

}  // namespace graphonet::examples
