#pragma once

// Seeks the basis T in which max ‖T A T⁻¹‖₂ is least. That maximum bounds the joint spectral
// radius, and the other methods close faster in that basis.

#include <algorithm>
#include <cmath>
#include <deque>
#include <graphonet/analysis/detail/jsr/double_double.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet::detail::jsr {

/// The soft maximum (1/2p) ln Σ σ^{2p} over the singular values of all the matrices.
struct SoftNorm {
  double value = 0;
  Square gradient;  ///< In the symmetric X, of the value for {e^X A e^−X}.
};

inline std::optional<SoftNorm> soft_norm(const std::vector<Square>& matrices, double p,
                                         Budget& budget) {
  const Index n = matrices.front().rows();
  const Costs costs(n);
  std::vector<SymmetricEigen> grams;
  double largest = 0;
  for (const Square& a : matrices) {
    if (!budget.spend(costs.singular_vectors + 6 * costs.product)) {
      return std::nullopt;
    }
    largest =
        std::max(largest, grams.emplace_back(symmetric_eigen(a.transpose() * a)).values[n - 1]);
  }
  SoftNorm result{.gradient = Square::Zero(n, n)};
  double sum = 0;
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Eigen::ArrayXd squares = (grams[i].values.array() / largest).max(1e-30);
    const Eigen::ArrayXd weights = (p * squares.log()).max(-200).exp();
    const Square right = grams[i].vectors * weights.sqrt().matrix().asDiagonal();
    const Square left = matrices[i] * right * (squares * largest).rsqrt().matrix().asDiagonal();
    result.gradient += left * left.transpose() - right * right.transpose();
    sum += weights.sum();
  }
  result.gradient /= sum;
  result.value = (std::log(largest) + std::log(sum) / p) / 2;
  return result;
}

/// Minimises the soft maximum for rising p by L-BFGS. It is convex along every path e^{tX} T, and
/// each step is taken in the basis reached so far, so T may grow as ill-conditioned as a defective
/// matrix needs.
class Ellipsoid {
 public:
  explicit Ellipsoid(const Family& original)
      : original_(original),
        family_(original),
        best_(original),
        basis_(Square::Identity(original.size(), original.size())),
        inverse_(basis_) {}

  /// The matrices in the best basis so far.
  [[nodiscard]] const Family& family() const { return best_; }

  /// An upper bound on the joint spectral radius.
  [[nodiscard]] double bound() const { return bound_; }

  /// Whether p has been through its whole range once.
  [[nodiscard]] bool is_polishing() const { return pass_ > 0; }

  /// Takes steps until the count of work reaches `end`. A p is left when its steps no longer pay
  /// against what separates the bound from `lower`. Couplings between hidden blocks fade slowly,
  /// and best at low p, so there are a few passes, each more patient than the last.
  void advance(double lower, double tolerance, Budget& budget, double end) {
    const double log_terms = std::log(static_cast<double>(original_.size() * original_.count()));
    while (pass_ < passes && bound_ > lower * (1 + tolerance) && budget.before(end)) {
      const double gap = std::clamp(std::log(bound_ / lower), std::min(tolerance, 0.2), 0.2);
      const double softness = log_terms / (2 * p_);
      if (descend(budget) >= 0.003 * std::pow(0.01, pass_) * std::min(gap, softness)) {
        continue;
      }
      history_.clear();
      p_ *= 4;
      if (softness < gap / 4) {
        p_ = 1;
        ++pass_;
        return;
      }
    }
  }

 private:
  static constexpr int passes = 4;

  struct Secant {
    Square step;
    Square change;  ///< Of the gradient.
  };

  /// Where a run of steps has got to, relative to `basis_`.
  struct Position {
    std::vector<Square> matrices;
    SoftNorm norm;
    Square basis;
    Square inverse;
  };

  static double dot(const Square& a, const Square& b) { return a.cwiseProduct(b).sum(); }

  [[nodiscard]] Square direction(const Square& gradient) const {
    Square d = -gradient;
    std::vector<double> shares(history_.size());
    for (std::size_t k = history_.size(); k-- > 0;) {
      shares[k] = dot(history_[k].step, d) / dot(history_[k].step, history_[k].change);
      d -= shares[k] * history_[k].change;
    }
    d *= history_.empty() ? 1 / p_
                          : dot(history_.back().step, history_.back().change) /
                                history_.back().change.squaredNorm();
    for (std::size_t k = 0; k < history_.size(); ++k) {
      const auto& [step, change] = history_[k];
      d += (shares[k] - dot(change, d) / dot(step, change)) * step;
    }
    return d;
  }

  bool step(Position& at, Budget& budget) {
    constexpr std::size_t remembered = 24;
    const Square d = direction(at.norm.gradient);
    const double slope = dot(d, at.norm.gradient);
    if (!(slope < -1e-17) || !budget.spend(2 * Costs(d.rows()).singular_vectors)) {
      return false;
    }
    const SymmetricEigen axes = symmetric_eigen(d);
    const auto exponential = [&](double t) -> Square {
      const Square scaled = axes.vectors * (t * axes.values).array().exp().matrix().asDiagonal();
      return scaled * axes.vectors.transpose();
    };
    double t = std::min(1.0, 1 / axes.values.cwiseAbs().maxCoeff());
    for (int attempt = 0; attempt < 12; ++attempt, t /= 3) {
      const Square forward = exponential(t);
      const Square backward = exponential(-t);
      std::vector<Square> moved = at.matrices;
      for (Square& matrix : moved) {
        matrix = forward * Square(matrix * backward);
      }
      std::optional<SoftNorm> norm = soft_norm(moved, p_, budget);
      if (norm && norm->value < at.norm.value + 1e-4 * t * slope) {
        Secant secant{t * d, norm->gradient - at.norm.gradient};
        if (dot(secant.step, secant.change) > 0) {
          history_.push_back(std::move(secant));
        }
        if (history_.size() > remembered) {
          history_.pop_front();
        }
        at = {std::move(moved), std::move(*norm), forward * at.basis, at.inverse * backward};
        return true;
      }
    }
    return false;
  }

  /// A few steps in `double`, then a proof of where they led. Returns how far the value fell.
  double descend(Budget& budget) {
    constexpr int steps = 8;
    const Index n = original_.size();
    const std::optional<SoftNorm> start = soft_norm(family_.matrices, p_, budget);
    if (!start) {
      return 0;
    }
    Position at{family_.matrices, *start, Square::Identity(n, n), Square::Identity(n, n)};
    int taken = 0;
    while (taken < steps && step(at, budget)) {
      ++taken;
    }
    const Costs costs(n);
    const auto count = static_cast<double>(original_.count());
    if (!budget.spend((7 + 2 * count) * costs.precise_product + count * costs.singular_values)) {
      return 0;
    }
    DoubleDoubleMatrix basis = DoubleDoubleMatrix(at.basis) * basis_;
    DoubleDoubleMatrix inverse = inverse_ * DoubleDoubleMatrix(at.inverse);
    Family family = in_basis(original_, basis, inverse);
    // What a still more skewed basis gains is lost to its rounding.
    if (!(family.error < 1e-3 * family.largest_frobenius_norm())) {
      return 0;
    }
    double norm = 0;
    for (const Square& matrix : family.matrices) {
      norm = std::max(norm, spectral_norm_above(matrix));
    }
    if (const double bound = (norm + family.error) * (1 + rounding(0)); bound < bound_) {
      bound_ = bound;
      best_ = family;
    }
    family_ = std::move(family);
    basis_ = std::move(basis);
    inverse_ = std::move(inverse);
    return taken < steps ? 0 : start->value - at.norm.value;
  }

  Family original_;
  Family family_;  ///< In `basis_`.
  Family best_;
  DoubleDoubleMatrix basis_;
  DoubleDoubleMatrix inverse_;
  double bound_ = infinity;
  double p_ = 1;
  int pass_ = 0;
  std::deque<Secant> history_;
};

}  // namespace graphonet::detail::jsr
