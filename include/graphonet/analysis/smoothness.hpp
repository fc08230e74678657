#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/consensus.hpp>
#include <graphonet/analysis/dirichlet.hpp>
#include <graphonet/analysis/rank.hpp>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace graphonet {

/// Every measure of one signal. Each field is the function of the same name.
struct Smoothness {
  double norm = 0;                              ///< ‖X‖_F.
  double mu = 0;                                ///< ‖X − 1γ‖_F.
  double relative_mu = 0;                       ///< μ/‖X‖_F.
  double rounding_floor = 0;                    ///< Below this, `relative_mu` is rounding.
  DirichletEnergy dirichlet_energy;             ///< (1/N) Σ A_ij ‖x_i − x_j‖².
  DirichletEnergy normalized_dirichlet_energy;  ///< The same of x_i/√d_i.
  double rayleigh_quotient = 0;                 ///< tr(XᵀLX)/‖X‖_F².
  double cosine_distance = 0;                   ///< The mean of 1 − cos over the edges.
  double numerical_rank = 0;                    ///< ‖X‖_F²/‖X‖₂².
  double effective_rank = 0;                    ///< exp of the entropy of σ/Σσ.
};

/// Every measure of `x`, any Eigen matrix of nodes × features. Throws if `x` is empty, not finite
/// or of another size than `graph`, and on a negative weight.
template <Real T, EigenMatrix M>
Smoothness measure_smoothness(const Graph<T>& graph, const M& x) {
  const Matrix<double> dense = detail::checked_dense(x, "the signal");
  const detail::Scaled scaled(dense);
  const double variation = detail::edge_variation(graph, scaled.values, false);
  const double normalized = detail::edge_variation(graph, scaled.values, true);
  const double floor = detail::rounding_floor<typename M::Scalar>(scaled);
  const std::vector<double> sigma = detail::singular_values(scaled, floor);
  return {.norm = scaled.restore(scaled.values.norm()),
          .mu = scaled.restore(detail::scaled_mu(scaled)),
          .relative_mu = detail::relative_mu(scaled),
          .rounding_floor = floor,
          .dirichlet_energy = detail::energy_per_node(scaled, variation),
          .normalized_dirichlet_energy = detail::energy_per_node(scaled, normalized),
          .rayleigh_quotient = detail::rayleigh_quotient(scaled, normalized),
          .cosine_distance = detail::cosine_distance(graph, dense),
          .numerical_rank = detail::numerical_rank(scaled, sigma.empty() ? 0 : sigma.front()),
          .effective_rank = detail::effective_rank(sigma)};
}

/// The least-squares fit of μ_t ≈ C · rateᵗ. With fewer than two points there is no fit, and the
/// first three fields are NaN.
struct DecayFit {
  double rate = std::numeric_limits<double>::quiet_NaN();           ///< The factor on μ a layer.
  double relative_rate = std::numeric_limits<double>::quiet_NaN();  ///< The same for μ/‖X‖_F.
  /// The share of the variance of ln μ that the line explains: near 1 if the decay is exponential.
  double r_squared = std::numeric_limits<double>::quiet_NaN();
  Index points = 0;                  ///< How many entries were fitted.
  std::optional<Index> floor_layer;  ///< The first entry at the rounding floor, if one is.
};

namespace detail {

/// Each layer's rounding fades only as fast as the signal smooths, so by layer t it has piled up to
/// Σ_{k≤t} qᵏ floors, with q the mean rate so far. A slow decay stalls far above one floor.
inline bool at_rounding_floor(std::span<const Smoothness> layers, Index t) {
  const Smoothness& layer = layers[t];
  const auto depth = static_cast<double>(t);
  const double q = t == 0 ? 1 : std::pow(layer.relative_mu / layers[0].relative_mu, 1 / depth);
  const double floors = q < 1 ? std::min(depth + 1, 1 / (1 - q)) : depth + 1;
  return layer.mu == 0 || layer.relative_mu <= floors * layer.rounding_floor;
}

struct Line {
  double slope = 0;
  double r_squared = 1;
};

/// The least-squares line through (t, values[t]).
template <class = void>
Line fit_line(const Vector<double>& values) {
  const double half = static_cast<double>(values.size() - 1) / 2;
  const Vector<double> t = Vector<double>::LinSpaced(values.size(), -half, half);
  const Vector<double> y = values.array() - values.mean();
  const double slope = t.dot(y) / t.squaredNorm();
  return {slope, y.isZero(1e-14) ? 1 : slope * t.dot(y) / y.squaredNorm()};
}

}  // namespace detail

/// Fits the decay of μ over `layers`, the input first, up to the first that rounding can account
/// for, and says which that is. Constant entries at the start are left out. Only `mu`,
/// `relative_mu` and `rounding_floor` are read. Throws if one of those is negative or not finite.
inline DecayFit fit_decay(std::span<const Smoothness> layers) {
  for (Index t = 0; t < std::ssize(layers); ++t) {
    for (const double value : {layers[t].mu, layers[t].relative_mu, layers[t].rounding_floor}) {
      detail::require(detail::is_finite(value) && value >= 0, "a measure of layer ", t, " is ",
                      value, "; it must be finite and at least 0");
    }
  }
  // A constant input, as a graph without features gets, has differences only after a layer or two.
  const auto varied = std::find_if(layers.begin(), layers.end(), [](const Smoothness& layer) {
    return layer.relative_mu > 1000 * layer.rounding_floor;
  });
  const bool starts_flat = varied != layers.end() && detail::at_rounding_floor(layers, 0);
  const Index skipped = starts_flat ? varied - layers.begin() : 0;
  layers = layers.subspan(skipped);
  DecayFit fit;
  while (fit.points < std::ssize(layers) && !detail::at_rounding_floor(layers, fit.points)) {
    ++fit.points;
  }
  if (fit.points < std::ssize(layers)) {
    fit.floor_layer = skipped + fit.points;
  }
  if (fit.points < 2) {
    return fit;
  }
  const auto line_through = [&](double Smoothness::* measure) {
    Vector<double> logs(fit.points);
    for (Index t = 0; t < fit.points; ++t) {
      logs[t] = std::log(layers[t].*measure);
    }
    return detail::fit_line(logs);
  };
  const detail::Line line = line_through(&Smoothness::mu);
  fit.rate = std::exp(line.slope);
  fit.r_squared = line.r_squared;
  fit.relative_rate = std::exp(line_through(&Smoothness::relative_mu).slope);
  return fit;
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::fit_line)
