#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/family.hpp>
#include <graphonet/core/detail/counting.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail::jsr {

/// The norm whose unit ball is the convex hull of ± some vertices V: |y| = min ‖x‖₁ with Vx = y.
/// The monotone kind, for vectors with no negative entry, asks only for Vx ≥ y, and so needs far
/// fewer vertices. The first vertices are the axes times `thickness`, so that the ball is solid.
class PolytopeNorm {
 public:
  PolytopeNorm(Index size, double thickness, bool monotone)
      : vertices_(thickness * Matrix<double>::Identity(size, size)),
        count_(size),
        thickness_(thickness),
        negative_cost_(monotone ? 0 : 1) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Eigen::VectorXd vertex(Index j) const { return vertices_.row(j).transpose(); }

  void add(const Eigen::VectorXd& vertex) {
    if (count_ == vertices_.rows()) {
      vertices_.conservativeResize(2 * count_, Eigen::NoChange);
    }
    vertices_.row(count_++) = vertex.transpose();
  }

  /// An upper bound on the norm of any vector whose Euclidean length is `error`.
  [[nodiscard]] double of_error(double error) const {
    return std::sqrt(static_cast<double>(vertices_.cols())) * error / thickness_;
  }

  /// An upper bound on |z| for every z within `error` of y, by the simplex method, which stops as
  /// soon as the bound is below `enough`. The bound rests on the residual alone, so it holds
  /// however well the simplex method did.
  double above(const Eigen::VectorXd& y, double error, double enough, Budget& budget) {
    const Index n = y.size();
    basis_ = counting_to(n);
    inverse_ = Square::Identity(n, n) / thickness_;
    x_ = y / thickness_;
    slopes_ = (y.array() < 0).select(-negative_cost_, Eigen::VectorXd::Ones(n));
    shortlist_.clear();
    for (Index pivots = 0; pivots < 30 * n + 30 && slopes_.dot(x_) > enough; ++pivots) {
      if (!budget.spend(300 + static_cast<double>(n * (n + 30))) || !pivot(budget)) {
        break;
      }
    }
    x_ += inverse_ * residual(y);
    double size = y.lpNorm<1>();
    double cost = 0;
    for (Index i = 0; i < n; ++i) {
      size += std::abs(x_[i]) * vertices_.row(basis_[i]).lpNorm<1>();
      cost += std::max(x_[i], -negative_cost_ * x_[i]);
    }
    const double rest = residual(y).lpNorm<1>() + rounding(n) * size;
    const double norm = (cost + rest / thickness_ + of_error(error)) * (1 + 2 * rounding(n));
    return is_nan(norm) ? infinity : norm;
  }

 private:
  [[nodiscard]] Eigen::VectorXd residual(Eigen::VectorXd y) const {
    for (Index i = 0; i < y.size(); ++i) {
      y -= x_[i] * vertices_.row(basis_[i]).transpose();
    }
    return y;
  }

  /// How fast the cost falls with a vertex on which the dual solution is `height`.
  [[nodiscard]] double gain(double height) const {
    return std::max(height - 1, -height - negative_cost_);
  }

  /// The vertex to bring in, or −1 at the optimum. Looking at all of them is most of the work, so
  /// the best few are remembered and used up first.
  Index entering(Budget& budget) {
    constexpr double negligible = 1e-12;
    const Index n = dual_.size();
    Index best = 0;
    if (negative_cost_ == 0 && dual_.minCoeff(&best) < -negligible) {
      return best;
    }
    double most = negligible;
    budget.spend(static_cast<double>(std::ssize(shortlist_) * (16 + n)) / 4);
    for (const auto& [old_gain, j] : shortlist_) {
      if (const double value = gain(vertices_.row(j).dot(dual_)); value > most) {
        most = value;
        best = j;
      }
    }
    if (most > negligible) {
      return best;
    }
    budget.spend(static_cast<double>(count_) * (3 + static_cast<double>(n) / 5));
    heights_.noalias() = vertices_.topRows(count_) * dual_;
    shortlist_.clear();
    for (Index j = 0; j < count_; ++j) {
      if (gain(heights_[j]) > negligible) {
        shortlist_.emplace_back(-gain(heights_[j]), j);
      }
    }
    const Index kept = std::min(std::ssize(shortlist_), 4 * n + 16);
    std::ranges::nth_element(shortlist_, shortlist_.begin() + kept);
    shortlist_.resize(kept);
    std::ranges::sort(shortlist_);
    return shortlist_.empty() ? -1 : shortlist_.front().second;
  }

  /// Any basis is feasible, since x may have either sign. So a step need not stop where an entry
  /// of x passes 0: it goes on for as long as the cost falls.
  bool pivot(Budget& budget) {
    dual_.noalias() = inverse_.transpose() * slopes_;
    const Index j = entering(budget);
    if (j < 0) {
      return false;
    }
    const double height = vertices_.row(j).dot(dual_);
    const double sign = height > 0 ? 1 : -1;
    column_.noalias() = inverse_ * vertices_.row(j).transpose();
    const double too_small = 1e-11 * column_.cwiseAbs().maxCoeff();
    crossings_.clear();
    for (Index i = 0; i < x_.size(); ++i) {
      if (sign * column_[i] * (slopes_[i] > 0 ? 1 : -1) > too_small) {
        crossings_.emplace_back(std::abs(x_[i] / column_[i]), i);
      }
    }
    if (crossings_.empty()) {
      return false;
    }
    std::ranges::sort(crossings_);
    double falling = gain(height);
    Index leaving = 0;
    for (std::size_t k = 0; k < crossings_.size() && (k == 0 || falling > 0); ++k) {
      leaving = crossings_[k].second;
      falling -= (1 + negative_cost_) * std::abs(column_[leaving]);
      slopes_[leaving] = slopes_[leaving] > 0 ? -negative_cost_ : 1;
    }
    const double step = x_[leaving] / column_[leaving];
    x_ -= step * column_;
    x_[leaving] = step;
    slopes_[leaving] = sign > 0 ? 1 : -negative_cost_;
    basis_[leaving] = j;
    row_ = inverse_.row(leaving) / column_[leaving];
    inverse_.noalias() -= column_ * row_;
    inverse_.row(leaving) = row_;
    return true;
  }

  Matrix<double> vertices_;  ///< One to a row, with room to grow.
  Index count_;
  double thickness_;
  double negative_cost_;  ///< Of a negative entry of x, for each unit.

  // The state of the simplex method, kept here for its memory.
  std::vector<Index> basis_;
  Square inverse_;
  Eigen::VectorXd x_;
  Eigen::VectorXd slopes_;  ///< Of the cost in each entry of x.
  Eigen::VectorXd dual_;
  Eigen::VectorXd heights_;
  Eigen::VectorXd column_;
  Eigen::RowVectorXd row_;
  std::vector<std::pair<double, Index>> shortlist_;
  std::vector<std::pair<double, Index>> crossings_;
};

}  // namespace graphonet::detail::jsr
