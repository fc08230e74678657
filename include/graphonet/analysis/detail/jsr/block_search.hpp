#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/ellipsoid.hpp>
#include <graphonet/analysis/detail/jsr/invariant_polytope.hpp>
#include <graphonet/analysis/detail/jsr/nilpotent.hpp>
#include <graphonet/analysis/detail/jsr/product_tree.hpp>
#include <optional>

namespace graphonet::detail::jsr {

/// The least of the bounds that the 1-, ∞- and Frobenius norms give.
inline double plain_norm_bound(const Family& family) {
  double columns = 0;
  double rows = 0;
  for (const Square& matrix : family.matrices) {
    columns = std::max(columns, matrix.cwiseAbs().colwise().sum().maxCoeff());
    rows = std::max(rows, matrix.cwiseAbs().rowwise().sum().maxCoeff());
  }
  const auto n = static_cast<double>(family.size());
  return (std::min({columns, rows, family.largest_frobenius_norm()}) + n * family.error) *
         (1 + rounding(family.size()));
}

/// Bounds one irreducible block. No one method suits every family, so they take turns of growing
/// length, and the best bound of any counts.
class BlockSearch {
 public:
  BlockSearch(const Family& family, double tolerance)
      : original_(family),
        conditioned_(family),
        tolerance_(tolerance),
        best_(family, std::clamp(tolerance * 1e-3, 1e-13, 1e-9)),
        ellipsoid_(family),
        upper_(plain_norm_bound(family)),
        turn_(2e4 +
              8 * static_cast<double>(family.count()) * Costs(family.size()).singular_vectors) {}

  [[nodiscard]] const BestProduct& best() const { return best_; }
  [[nodiscard]] double upper() const { return upper_; }

  /// Gives each method a turn. `known` is a lower bound from other blocks, in this one's units.
  /// False if there was nothing left to do, or no budget.
  bool take_turn(double known, Budget& budget) {
    known_ = known;
    if (!is_open(budget)) {
      return false;
    }
    turn_ *= 1.5;
    improve_lower(budget);
    if (best_.growth() == 0 && !std::exchange(tried_nilpotent_, true) &&
        is_nilpotent(original_, budget)) {
      upper_ = 0;
    }
    if (is_open(budget)) {
      improve_basis(budget);
    }
    if (is_open(budget) && lower() > 0) {
      grow_polytopes(budget);
    }
    if (is_open(budget)) {
      if (!tree_) {
        tree_.emplace(ellipsoid_.family());
      }
      const double share = tree_bound_ <= upper_ ? 3 : 0.25;
      tree_->advance(goal(), best_, budget, budget.spent() + share * turn_);
      tree_bound_ = tree_->bound();
      upper_ = std::min(upper_, tree_bound_);
    }
    return true;
  }

 private:
  [[nodiscard]] double lower() const { return std::max(known_, best_.growth()); }

  /// A little inside the tolerance, to leave room for rounding.
  [[nodiscard]] double goal() const { return lower() * (1 + 0.95 * tolerance_); }

  [[nodiscard]] bool is_open(const Budget& budget) const {
    return upper_ > goal() && !budget.exhausted();
  }

  /// Deep and narrow searches alternate with shallow and wide ones.
  void improve_lower(Budget& budget) {
    const double work = turn_ / 3;
    const double each = static_cast<double>(original_.count()) * Costs(original_.size()).product;
    const double products = std::clamp(work / (5 * each), 1.0, 4e6);
    deep_ = !deep_;
    const double depth = deep_ ? 4 * std::sqrt(products) : 2 * std::log2(products) + 2;
    const auto width = static_cast<Index>(std::clamp(products / depth, 1.0, 1e4));
    search_beam(ellipsoid_.family(), width, static_cast<Index>(depth), best_, budget,
                budget.spent() + 2 * work);
  }

  void improve_basis(Budget& budget) {
    const double before = ellipsoid_.bound();
    const double share = ellipsoid_.is_polishing() ? 0.7 : 2;
    ellipsoid_.advance(lower(), 0.95 * tolerance_, budget, budget.spent() + share * turn_);
    const double bound = ellipsoid_.bound();
    if (bound == before) {
      return;
    }
    upper_ = std::min(upper_, bound);
    best_.offer(Word(best_.word()), ellipsoid_.family(), budget);
    // A new basis is worth what starting again loses only if it is clearly better.
    if (tree_basis_ - bound > 0.1 * (upper_ - lower())) {
      tree_basis_ = bound;
      tree_.reset();
    }
    if (polytope_basis_ - bound > 0.1 * (bound - lower()) && !is_nonnegative(original_) &&
        ellipsoid_.family().error < 1e-6 * tolerance_ * lower()) {
      polytope_basis_ = bound;
      conditioned_ = ellipsoid_.family();
      final_.reset();
      interim_.reset();
    }
  }

  /// One polytope aims at the goal. It may be out of reach, so another aims part of the way.
  void grow_polytopes(Budget& budget) {
    const auto grow = [&](std::optional<InvariantPolytope>& polytope, double slack) {
      if (!polytope || polytope->closed() || polytope->rate() >= upper_ ||
          polytope->rate() < lower() * (1 + tolerance_ / 2)) {
        if (!budget.spend(static_cast<double>(best_.word().size() + 24) *
                          Costs(original_.size()).product)) {
          return;
        }
        polytope.emplace(conditioned_, lower() * (1 + slack), slack, best_.word());
      }
      const bool far_behind = polytope->count() > 10 * original_.size() &&
                              polytope->bound() - lower() > 20 * (upper_ - lower());
      polytope->advance(goal(), best_, budget, budget.spent() + (far_behind ? 0.5 : 2) * turn_);
      upper_ = std::min(upper_, polytope->bound());
    };
    grow(final_, 0.85 * tolerance_);
    const double slack = (upper_ / lower() - 1) / 3;
    if (is_open(budget) && slack > 2 * tolerance_) {
      grow(interim_, slack);
    }
  }

  Family original_;
  Family conditioned_;  ///< What the polytopes work on.
  double tolerance_;
  BestProduct best_;
  Ellipsoid ellipsoid_;
  std::optional<ProductTree> tree_;
  std::optional<InvariantPolytope> final_;
  std::optional<InvariantPolytope> interim_;
  double upper_;
  double turn_;  ///< The work of a turn: at first, about that of a few steps of the ellipsoid.
  double known_ = 0;
  double tree_bound_ = infinity;
  double tree_basis_ = infinity;      ///< The ellipsoid's bound when the tree took up its basis.
  double polytope_basis_ = infinity;  ///< The same for the polytopes.
  bool deep_ = true;
  bool tried_nilpotent_ = false;
};

}  // namespace graphonet::detail::jsr
