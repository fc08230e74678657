#pragma once

// Gripenberg's branch and bound. If every long product begins with a leaf P of the tree, and every
// leaf has ‖P‖^{1/length} ≤ γ, the joint spectral radius is at most γ.
//
// Rounding does not pile up along a branch. Take the norm |x| = max ‖Px‖/γ^length over the inner
// nodes as computed, the identity among them. P·A is a computed child plus an error E, so
// |Ax| ≤ (γ + max ‖E‖/γ^length) |x|.

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/best_product.hpp>
#include <queue>
#include <utility>
#include <vector>

namespace graphonet::detail::jsr {

/// Always branches at the leaf of fastest growth, so it has a bound whenever it is stopped.
class ProductTree {
 public:
  explicit ProductTree(Family family) : family_(std::move(family)), costs_(family_.size()) {}

  /// Branches until the count of work reaches `end` or no leaf grows faster than `goal`.
  void advance(double goal, BestProduct& best, Budget& budget, double end) {
    const double log_goal = std::log(goal);
    if (nodes_.empty()) {
      branch({}, Product::identity(family_.size()), log_goal, budget);
    }
    while (!leaves_.empty() && log_bound_ > log_goal && has_room() && budget.before(end)) {
      const Leaf leaf = leaves_.top();
      leaves_.pop();
      const Node node{leaf.parent, leaf.letter, nodes_[leaf.parent].length + 1};
      Word letters;
      const Index kept = spell(node, std::ssize(products_), letters);
      budget.spend(static_cast<double>(letters.size()) * costs_.product);
      Product product = multiply(family_, letters, products_[kept]);
      if (best.is_promising(product, node.length, budget)) {
        spell(node, 1, letters);
        best.offer(letters, family_, budget);
      }
      branch(node, std::move(product), log_goal, budget);
    }
  }

  /// An upper bound on the joint spectral radius.
  [[nodiscard]] double bound() const {
    const double log_rate = std::max(log_bound_, -600.0);
    double log_largest = -infinity;
    double log_range = 0;
    for (std::size_t length = 0; length < log_norms_.size(); ++length) {
      const double scale = length == 0 ? 0 : static_cast<double>(length) * log_rate;
      log_largest = std::max(log_largest, log_norms_[length] - scale);
      log_range = std::max(log_range, std::abs(scale) + std::abs(log_norms_[length]));
    }
    // A child's scale is held as a logarithm, whose rounding is relative to its size.
    const double error = family_.error + family_.largest_frobenius_norm() *
                                             (rounding(family_.size()) + rounding(0) * log_range);
    return std::exp(log_rate) * (1 + rounding(0) * (1 + std::abs(log_rate) + log_range)) +
           2 * std::exp(log_largest) * error;
  }

 private:
  struct Node {
    Index parent = 0;
    Index letter = 0;
    Index length = 0;
  };

  struct Leaf {
    double log_growth;
    Index parent;
    Index letter;

    friend auto operator<=>(const Leaf&, const Leaf&) = default;
  };

  /// For the nodes and leaves, and as much again for the products.
  static constexpr Index most_bytes = Index{1} << 26;

  [[nodiscard]] bool has_room() const {
    return (nodes_.size() + leaves_.size()) * sizeof(Leaf) < most_bytes;
  }

  /// Returns the nearest ancestor among the first `count` nodes, and the letters that follow it.
  Index spell(Node node, Index count, Word& letters) const {
    letters = {node.letter};
    while (node.parent >= count) {
      node = nodes_[node.parent];
      letters.push_back(node.letter);
    }
    std::ranges::reverse(letters);
    return node.parent;
  }

  void branch(const Node& node, Product product, double log_goal, Budget& budget) {
    log_norms_.resize(std::max<std::size_t>(log_norms_.size(), node.length + 1), -infinity);
    log_norms_[node.length] = std::max(log_norms_[node.length], product.log_norm);
    for (Index letter = 0; letter < family_.count(); ++letter) {
      if (!budget.spend(200 + 2 * costs_.product + costs_.singular_values)) {
        return;
      }
      const Product child = product.times(family_.matrices[letter]);
      const double log_norm = child.log_norm + std::log(spectral_norm_above(child.unit));
      const double log_growth = log_norm / static_cast<double>(node.length + 1);
      if (log_growth <= log_goal) {
        log_closed_ = std::max(log_closed_, log_growth);
      } else {
        leaves_.push({log_growth, std::ssize(nodes_), letter});
      }
    }
    nodes_.push_back(node);
    if (std::ssize(products_) * (8 * product.unit.size() + 64) < most_bytes) {
      products_.push_back(std::move(product));
    }
    log_bound_ = std::min(
        log_bound_, std::max(log_closed_, leaves_.empty() ? -infinity : leaves_.top().log_growth));
  }

  Family family_;
  Costs costs_;
  std::vector<Node> nodes_;
  std::vector<Product> products_;  ///< Of the first nodes. The others' are multiplied out again.
  std::priority_queue<Leaf> leaves_;
  std::vector<double> log_norms_;  ///< The largest Frobenius norm of an inner node of each length.
  double log_closed_ = -infinity;  ///< The fastest growth of a leaf that was not worth keeping.
  double log_bound_ = infinity;
};

}  // namespace graphonet::detail::jsr
