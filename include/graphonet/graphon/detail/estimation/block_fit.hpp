#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/detail/estimation/simple_graph.hpp>
#include <graphonet/graphon/estimate.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A division of a simple graph's nodes into blocks, none empty, and the moves that improve it.
/// The graph must have both an edge and a pair without one.
class BlockFit {
 public:
  BlockFit(Graph<double> simple, std::vector<Index> labels)
      : graph_(std::move(simple)), labels_(std::move(labels)), counts_(recount()) {}

  Index blocks() const { return counts_.sizes.size(); }

  /// The integrated classification likelihood: ln P(edges, labels), less half the logarithm of the
  /// number of observations for each parameter.
  double score() const {
    double sum = -penalty(blocks());
    for (Index a = 0; a < blocks(); ++a) {
      sum += label_fit(counts_.sizes[a]);
      for (Index b = 0; b < blocks(); ++b) {
        sum += edge_fit(counts_.edges(a, b), counts_.pairs(a, b)) / 2;
      }
    }
    return sum;
  }

  /// Moves nodes to their likeliest blocks until a sweep moves at most `few`, and says if one did.
  bool refine(int sweeps, Index few) {
    for (int done = 0; done < sweeps; ++done) {
      if (sweep() <= few) {
        return true;
      }
    }
    return false;
  }

  /// Joins disjoint pairs of blocks that would each score better as one, and says if there were
  /// any.
  bool merge() {
    const Matrix<double> fits = Matrix<double>::NullaryExpr(
        blocks(), blocks(),
        [&](Index a, Index b) { return edge_fit(counts_.edges(a, b), counts_.pairs(a, b)); });
    std::vector<std::tuple<double, Index, Index>> gains;
    for (Index a = 0; a < blocks(); ++a) {
      for (Index b = 0; b < a; ++b) {
        if (const double gain = merging_gain(a, b, fits); gain > 0) {
          gains.emplace_back(-gain, a, b);
        }
      }
    }
    std::sort(gains.begin(), gains.end());
    std::vector<Index> joins(blocks(), -1);
    for (const auto& [loss, a, b] : gains) {
      // A pair far behind the best may only look good because its better partners are taken.
      if (joins[a] < 0 && joins[b] < 0 && loss <= std::get<0>(gains.front()) / 2) {
        joins[a] = joins[b] = b;
      }
    }
    for (Index& label : labels_) {
      label = joins[label] < 0 ? label : joins[label];
    }
    counts_ = recount();
    return !gains.empty();
  }

  /// The blocks in order of their mean degree.
  EstimateParts parts() const {
    const std::vector<Index> ranks =
        increasing_ranks(counts_.edges.rowwise().sum().cwiseQuotient(counts_.sizes));
    const Vector<double> places = Vector<double>::NullaryExpr(
        graph_.size(), [&](Index node) { return static_cast<double>(ranks[labels_[node]]); });
    return {.group_of = labels_, .order = increasing_order(places), .table = probabilities()};
  }

 private:
  double nodes() const { return static_cast<double>(graph_.size()); }

  static double log_share(double part, double whole) {
    return part > 0 ? part * std::log(part / whole) : 0;
  }
  static double edge_fit(double edges, double pairs) {
    return log_share(edges, pairs) + log_share(pairs - edges, pairs);
  }
  double label_fit(double size) const { return log_share(size, nodes()); }

  double penalty(Index block_count) const {
    const auto k = static_cast<double>(block_count);
    return k * (k + 1) / 4 * std::log(nodes() * (nodes() - 1) / 2) +
           (k - 1) / 2 * std::log(nodes());
  }

  /// Numbers the blocks that have nodes from 0, and counts.
  BlockCounts recount() {
    std::vector<Index> number(*std::max_element(labels_.begin(), labels_.end()) + 1, -1);
    Index used = 0;
    for (Index& label : labels_) {
      number[label] = number[label] < 0 ? used++ : number[label];
      label = number[label];
    }
    return {graph_, labels_, used};
  }

  /// Each block's share of edges, drawn towards the density by half an observation of the rarer
  /// outcome, so that no chance is 0 or 1.
  Matrix<double> probabilities() const {
    const double p = density_of(graph_);
    const double prior = 0.5 / std::min(p, 1 - p);
    return Matrix<double>::NullaryExpr(blocks(), blocks(), [&](Index a, Index b) {
      const double once = a == b ? 0.5 : 1;
      return (once * counts_.edges(a, b) + prior * p) / (once * counts_.pairs(a, b) + prior);
    });
  }

  /// One node at a time, with the chances held: moving all at once would oscillate.
  Index sweep() {
    const Matrix<double> chances = probabilities();
    const Matrix<double> unlinked = (-chances.array()).log1p();
    const Matrix<double> odds = chances.array().log() - unlinked.array();
    // What a node of no edges would score in each block.
    Eigen::RowVectorXd alone = counts_.sizes.transpose().lazyProduct(unlinked);
    alone += counts_.sizes.transpose().array().log().matrix();
    Eigen::RowVectorXd scores(blocks());
    std::vector<double> links(blocks());
    Index moved = 0;
    for (Index node = 0; node < graph_.size(); ++node) {
      const Index own = labels_[node];
      for (const Index neighbor : graph_.neighbors(node)) {
        links[labels_[neighbor]] += 1;
      }
      scores = alone - unlinked.row(own);
      for (Index b = 0; b < blocks(); ++b) {
        if (links[b] > 0) {
          scores += std::exchange(links[b], 0) * odds.row(b);
        }
      }
      Index best = 0;
      if (scores.maxCoeff(&best) > scores[own] + 1e-9) {
        labels_[node] = best;
        alone += unlinked.row(best) - unlinked.row(own);
        ++moved;
      }
    }
    counts_ = recount();
    return moved;
  }

  double merging_gain(Index a, Index b, const Matrix<double>& fits) const {
    const Matrix<double>& edges = counts_.edges;
    const double size = counts_.sizes[a] + counts_.sizes[b];
    double gain = penalty(blocks()) - penalty(blocks() - 1) + label_fit(size) -
                  label_fit(counts_.sizes[a]) - label_fit(counts_.sizes[b]);
    gain += (edge_fit(edges(a, a) + edges(b, b) + 2 * edges(a, b), size * (size - 1)) - fits(a, a) -
             fits(b, b)) /
                2 -
            fits(a, b);
    for (Index c = 0; c < blocks(); ++c) {
      if (c != a && c != b) {
        gain +=
            edge_fit(edges(a, c) + edges(b, c), size * counts_.sizes[c]) - fits(a, c) - fits(b, c);
      }
    }
    return gain;
  }

  Graph<double> graph_;
  std::vector<Index> labels_;
  BlockCounts counts_;
};

}  // namespace graphonet::detail
