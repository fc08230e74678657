#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <graphonet/graphon/distances.hpp>

namespace graphonet {

/// How `cut_norm_distance` searches.
struct CutNormOptions {
  /// Up to this many blocks, from 0 to 30, every set of them is tried. Each doubles the time.
  Index exact_blocks = 20;
  /// The random sets that the search for the lower bound climbs from, 1 to 2³⁰.
  Index starts = 16;
  Key key{};  ///< What they are drawn from.
  /// For graphons that are not step functions. The bounds are widened by its error estimate.
  RefinementOptions refinement{.tolerance = 1e-4};
};

/// An interval for a cut norm. Its ends are equal if the norm is known exactly.
struct CutNorm {
  double lower = 0;  ///< What the best pair of sets found attains.
  double upper = 0;  ///< What no pair of sets passes.
  /// Whether the ends are bounds, as they are between step functions. No finite set of values pins
  /// down any other graphon, so there they are estimates, which may miss where it jumps.
  bool certified = false;
};

namespace detail {

/// Walks through all sets T in Gray-code order. The best S for a T is all the rows of one sign.
template <class = void>
double exact_cut_norm(const AnyShift<double>& shift, const Vector<double>& weights) {
  const Index k = shift.size();
  const Matrix<double> masses = weights.asDiagonal() * (shift * Matrix<double>::Identity(k, k));
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(k);
  double best = 0;
  for (std::uint32_t step = 1; step < std::uint32_t{1} << k; ++step) {
    const int block = std::countr_zero(step);
    const bool enters = ((step ^ step >> 1) >> block & 1) != 0;
    sums += (enters ? 1.0 : -1.0) * masses.row(block);
    best = std::max(best, (sums.cwiseAbs().sum() + std::abs(sums.sum())) / 2);
  }
  return best;
}

/// Replaces each set by its best partner until none gains. Even columns climb towards the largest
/// integral and odd ones towards the smallest; the first two start from all of [0, 1].
template <class = void>
double cut_norm_from_below(const AnyShift<double>& shift, const Vector<double>& weights,
                           const CutNormOptions& options) {
  constexpr int most_rounds = 100;
  const Index columns = 2 * (options.starts + 1);
  Matrix<double> sets =
      (Random(options.key).normal_matrix<double>(shift.size(), columns).array() > 0).cast<double>();
  sets.leftCols(2).setOnes();
  Eigen::RowVectorXd signs(columns);
  for (Index column = 0; column < columns; ++column) {
    signs[column] = column % 2 == 0 ? 1 : -1;
  }
  Eigen::RowVectorXd values = Eigen::RowVectorXd::Zero(columns);
  for (int round = 0; round < most_rounds; ++round) {
    const Matrix<double> gains = ((shift * sets) * signs.asDiagonal()).cwiseMax(0.0);
    const Eigen::RowVectorXd reached = weights.transpose().lazyProduct(gains);
    const bool stalled = (reached - values).maxCoeff() <= 1e-9 * reached.maxCoeff();
    values = reached;
    if (stalled) {
      break;
    }
    sets = (gains.array() > 0).cast<double>();
  }
  return values.maxCoeff();
}

/// The least of three bounds: the mass of one sign; the operator norm; and what the indicators give
/// as (1 + s)/2 with |s| = 1, which is (|∬K| + 2‖K·1‖₁ + ‖K‖)/4.
template <class = void>
double cut_norm_from_above(const Kernel& kernel, const QuadratureRule& rule,
                           const AnyShift<double>& shift) {
  const Vector<double> degree = shift * Vector<double>::Ones(shift.size());
  const double total = std::abs(rule.weights().dot(degree));
  const LeadingEigenvalue found = symmetric_norm(SymmetricForm<double>(shift, rule.weights()));
  const double norm = found.converged ? found.value * (1 + 1e-6) : l2_norm(kernel, rule);
  return std::min({(rule.integral(modulus(kernel)) + total) / 2, norm,
                   (total + 2 * rule.weights().dot(degree.cwiseAbs()) + norm) / 4});
}

template <class = void>
CutNorm cut_norm(const Kernel& kernel, const CutNormOptions& options) {
  require(options.exact_blocks >= 0 && options.exact_blocks <= 30 && options.starts >= 1 &&
              options.starts <= Index{1} << 30,
          "the cut norm has exact_blocks = ", options.exact_blocks,
          " and starts = ", options.starts, "; it needs 0 to 30, and 1 to 2^30");
  const Index steps = std::ssize(kernel.breaks) - 1;
  require(kernel.is_step || 2 * std::max<Index>(steps, 32) <= options.refinement.max_nodes,
          "the cut norm on ", steps, " steps needs refinement.max_nodes of at least ",
          2 * std::max<Index>(steps, 32), ", not ", options.refinement.max_nodes);
  const auto bounds =
      refine_rule(kernel.breaks, kernel.is_step, options.refinement,
                  [&](const QuadratureRule& rule) -> Eigen::Vector2d {
                    const AnyShift<double> shift = Quadrature<double>(kernel, rule);
                    if (kernel.is_step && rule.size() <= options.exact_blocks) {
                      return Eigen::Vector2d::Constant(exact_cut_norm(shift, rule.weights()));
                    }
                    return {cut_norm_from_below(shift, rule.weights(), options),
                            cut_norm_from_above(kernel, rule, shift)};
                  });
  return {std::max(bounds.value[0] - bounds.error, 0.0),
          std::min(bounds.value.maxCoeff() + bounds.error, 1.0), kernel.is_step};
}

}  // namespace detail

/// The cut norm of a − b: the largest |∫_S ∫_T (a − b)| over sets S and T, with no search for an
/// order of positions. It is exact for step functions with few blocks between them, enclosed for
/// other step functions, and otherwise estimated. Throws what `refine` does, on an option out of
/// range, and if refinement has no room to double.
template <Graphon A, Graphon B>
CutNorm cut_norm_distance(const A& a, const B& b, const CutNormOptions& options = {}) {
  return detail::cut_norm(detail::difference(detail::kernel_of(a), detail::kernel_of(b)), options);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::cut_norm)
