#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/frequency_response.hpp>
#include <limits>
#include <numbers>

// The bounds of the growing-graphs paper. They hold under the assumptions that
// `check_transfer_assumptions` tests, for one input and one output feature.
namespace graphonet {

/// The sizes of a network that its bounds depend on. Each is at least 1.
struct NetworkShape {
  Index layers = 1;  ///< L, the number of filters.
  Index width = 1;   ///< F, the number of features between them.
  Index taps = 1;    ///< K.
};

/// The part of the spectrum on which a graph is taken to follow its graphon.
struct SpectralBand {
  double threshold = 1;   ///< c, in (0, 1]: the band holds the eigenvalues with |λ| ≥ c.
  Index cardinality = 0;  ///< B, from `band_cardinality` of the graph's eigenvalues.
  double margin = 1;      ///< δ, from `eigenvalue_margin`; not negative.
};

/// The constants of condition 16.
struct GrowthCondition {
  double learning_rate = 0;  ///< η; not negative.
  double gradient_lipschitz =
      1;               ///< A, the Lipschitz constant of the loss's gradient; not negative.
  double epsilon = 0;  ///< ε; not negative. Training takes O(1/ε) steps.
};

namespace detail {

inline void require_threshold(double threshold) {
  require(is_positive(threshold) && threshold <= 1, "the band's threshold is ", threshold,
          "; it must lie in (0, 1]");
}

inline void require_failure_chance(double failure) {
  require(is_positive(failure) && failure < 1, "the chance of failure is ", failure,
          "; it must lie in (0, 1)");
}

/// The smallest modulus in a list of leading eigenvalues, which no unlisted one passes.
inline double unlisted_radius(const Vector<double>& eigenvalues) {
  require(eigenvalues.size() > 0 && all_finite(eigenvalues), "a list of ", eigenvalues.size(),
          " eigenvalues must have at least one, and all finite");
  return eigenvalues.cwiseAbs().minCoeff();
}

/// 1, 2, … for the positive eigenvalues from the largest down; −1, −2, … for the negative ones.
inline Index signed_rank(const Vector<double>& eigenvalues, Index i) {
  const Index sign = eigenvalues[i] > 0 ? 1 : -1;
  Index rank = 0;
  for (Index j = 0; j < eigenvalues.size(); ++j) {
    const double excess = static_cast<double>(sign) * (eigenvalues[j] - eigenvalues[i]);
    rank += excess > 0 || (excess == 0 && j <= i) ? 1 : 0;
  }
  return sign * rank;
}

/// L·F^(L−1), by which the layers can amplify one filter's error.
inline double amplification(const NetworkShape& shape) {
  require(shape.layers >= 1 && shape.width >= 1 && shape.taps >= 1, "a network of ", shape.layers,
          " layers, width ", shape.width, " and ", shape.taps, " taps has no bound");
  return static_cast<double>(shape.layers) * std::pow(shape.width, shape.layers - 1);
}

/// √(K·F^(L−1)).
inline double root_of_coefficients(const NetworkShape& shape) {
  return std::sqrt(static_cast<double>(shape.taps) * std::pow(shape.width, shape.layers - 1));
}

/// (1 + πB/δ)·2(1 + √(n·ln(2n/ξ)))/n.
inline double sampling_term(const SpectralBand& band, double n, double failure) {
  require_threshold(band.threshold);
  require(band.cardinality >= 0 && is_non_negative(band.margin) && n >= 1, "there is no bound for ",
          band.cardinality, " eigenvalues with the margin ", band.margin, " on ", n, " nodes");
  const double crowding =
      band.cardinality == 0
          ? 0
          : std::numbers::pi * static_cast<double>(band.cardinality) / band.margin;
  return (1 + crowding) * 2 * (1 + std::sqrt(n * std::log(2 * n / failure))) / n;
}

}  // namespace detail

/// L, F and K of `model`: the number of its `GraphFilter` and `Linear` layers, and their largest
/// width and taps. Throws if it has none.
template <Real T>
NetworkShape network_shape(const Model<T>& model) {
  NetworkShape shape{.layers = 0, .width = model.input_width()};
  for (Index layer = 0; layer < model.depth(); ++layer) {
    const Index taps = detail::taps_of(model, layer);
    shape.layers += taps > 0 ? 1 : 0;
    shape.taps = std::max(shape.taps, taps);
    shape.width = std::max(shape.width, model.layers()[layer].width);
  }
  detail::require(shape.layers > 0, "none of the model's ", model.depth(), " layers is a filter");
  return shape;
}

/// B, the number of eigenvalues with |λ| ≥ `threshold`, given those of largest modulus. Throws
/// unless the list reaches below the threshold, so end a complete list with a 0.
inline Index band_cardinality(const Vector<double>& eigenvalues, double threshold) {
  detail::require_threshold(threshold);
  detail::require(detail::unlisted_radius(eigenvalues) < threshold, "all ", eigenvalues.size(),
                  " eigenvalues reach the threshold ", threshold, "; list more, or end with a 0");
  return (eigenvalues.array().abs() >= threshold).count();
}

/// δ = min |λᵢ(Wₙ) − λⱼ(W)| over j ≠ i and |λᵢ(Wₙ)| ≥ `threshold`, or infinity if that band is
/// empty. Positive and negative eigenvalues are numbered apart, each from the largest modulus. Both
/// lists hold those of largest modulus. The graphon's unlisted ones are taken to lie as near as
/// they could, so a short list makes δ too small, never too large. Throws as `band_cardinality`.
inline double eigenvalue_margin(const Vector<double>& of_graphon, const Vector<double>& of_graph,
                                double threshold) {
  band_cardinality(of_graph, threshold);
  const double unlisted = detail::unlisted_radius(of_graphon);
  double margin = std::numeric_limits<double>::infinity();
  for (Index i = 0; i < of_graph.size(); ++i) {
    if (std::abs(of_graph[i]) < threshold) {
      continue;
    }
    margin = std::min(margin, std::max(std::abs(of_graph[i]) - unlisted, 0.0));
    const Index rank = detail::signed_rank(of_graph, i);
    for (Index j = 0; j < of_graphon.size(); ++j) {
      const double distance = std::abs(of_graph[i] - of_graphon[j]);
      if (distance < margin && detail::signed_rank(of_graphon, j) != rank) {
        margin = distance;
      }
    }
  }
  return margin;
}

/// γ = 12·√(K·F^(L−1))·L²·F^(2L−2), equation 74. γ·c is the part of the gradient's bound that no
/// size of graph removes. Throws on a size below 1.
inline double transfer_gamma(const NetworkShape& shape) {
  const double gain = detail::amplification(shape);
  return 12 * detail::root_of_coefficients(shape) * gain * gain;
}

/// Lemma 1: but for a chance ξ = `failure`, `output_gap` on n nodes is at most
///
///     L·F^(L−1)·((1 + πB/δ)·2(1 + √(n·ln(2n/ξ)))/n + 4c) + 1/n.
///
/// Throws on an argument out of range.
inline double output_gap_bound(const NetworkShape& shape, const SpectralBand& band, Index nodes,
                               double failure = 0.05) {
  detail::require_failure_chance(failure);
  const auto n = static_cast<double>(nodes);
  return detail::amplification(shape) *
             (detail::sampling_term(band, n, failure) + 4 * band.threshold) +
         1 / n;
}

/// Theorem 1 in full, equation 75: the mean of `gradient_gap` over graphs of n nodes is at most
///
///     γ·c + √(K·F^(L−1))·(6L²F^(2L−2)·(1 + πB/δ)·(1 + √(n·ln(2n^1.5)))/n + 4L·F^(L−1)/n)
///         + 2F^(2L)·√(K/n).
///
/// Throws on an argument out of range.
inline double gradient_gap_bound(const NetworkShape& shape, const SpectralBand& band, Index nodes) {
  const auto n = static_cast<double>(nodes);
  const double gain = detail::amplification(shape);
  const double sampling = detail::sampling_term(band, n, 1 / std::sqrt(n));
  return transfer_gamma(shape) * band.threshold +
         detail::root_of_coefficients(shape) * (3 * gain * gain * sampling + 4 * gain / n) +
         2 * std::pow(shape.width, 2 * shape.layers) *
             std::sqrt(static_cast<double>(shape.taps) / n);
}

/// Condition 16, under which a step on the graph descends on the graphon too:
/// gap < (1 − A·η − ε)/2 · ‖gradient on the graph‖. The paper's gap is `gradient_gap_bound`; a
/// measured one serves as well. Throws on a negative argument.
inline bool meets_growth_condition(double gap, double gradient_norm,
                                   const GrowthCondition& condition = {}) {
  for (const double value : {gap, gradient_norm, condition.learning_rate,
                             condition.gradient_lipschitz, condition.epsilon}) {
    detail::require(detail::is_non_negative(value), "the growth condition was given ", value,
                    "; none of its numbers may be negative");
  }
  return gap < (1 - condition.gradient_lipschitz * condition.learning_rate - condition.epsilon) /
                   2 * gradient_norm;
}

}  // namespace graphonet
