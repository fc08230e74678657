#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/core/threads.hpp>
#include <graphonet/graphon/detail/kernel.hpp>
#include <numbers>
#include <utility>
#include <vector>

namespace graphonet::detail {

struct GaussPoint {
  double position = 0;
  double weight = 0;
};

inline constexpr Index highest_gauss_order = 8;

/// The Gauss–Legendre rule on [0, 1], by Newton's method on the Legendre polynomial.
inline std::vector<GaussPoint> solve_gauss_rule(Index order) {
  std::vector<GaussPoint> points;
  const auto n = static_cast<double>(order);
  for (Index i = 0; i < order; ++i) {
    double x = -std::cos(std::numbers::pi * (static_cast<double>(i) + 0.75) / (n + 0.5));
    double slope = 1;
    for (int step = 0; step < 8; ++step) {
      double lower = 1;
      double value = x;
      for (Index degree = 2; degree <= order; ++degree) {
        const auto k = static_cast<double>(degree);
        lower = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * lower) / k);
      }
      slope = n * (x * value - lower) / (x * x - 1);
      x -= value / slope;
    }
    points.push_back({(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return points;
}

inline const std::vector<GaussPoint>& gauss_rule(Index order) {
  static const auto rules = [] {
    std::array<std::vector<GaussPoint>, highest_gauss_order + 1> all;
    for (Index k = 1; k <= highest_gauss_order; ++k) {
      all[k] = solve_gauss_rule(k);
    }
    return all;
  }();
  return rules[order];
}

/// Gauss–Legendre panels that cover [0, 1], and that no break falls inside.
class QuadratureRule {
 public:
  /// About `nodes` nodes, spread by length, and at least one between each two breaks. Then
  /// `times` as many in every interval, so that refinement reaches the short ones too.
  QuadratureRule(const std::vector<double>& breaks, Index nodes, Index times = 1) {
    require(nodes >= 1 && nodes <= Index{1} << 30, "a quadrature cannot have ", nodes, " nodes");
    std::vector<GaussPoint> points;
    for (std::size_t a = 0; a + 1 < breaks.size(); ++a) {
      const double length = breaks[a + 1] - breaks[a];
      const Index count =
          times * std::max<Index>(1, std::llround(length * static_cast<double>(nodes)));
      const Index panels = ceil_div(count, highest_gauss_order);
      for (Index p = 1; p <= panels; ++p) {
        const double left = ends_.back();
        const double right =
            p == panels ? breaks[a + 1] : breaks[a] + length * grid_point(p, panels);
        for (const GaussPoint& point : gauss_rule(ceil_div(count, panels))) {
          points.push_back({left + (right - left) * point.position, (right - left) * point.weight});
        }
        ends_.push_back(right);
        first_node_.push_back(std::ssize(points));
      }
    }
    latents_.resize(std::ssize(points));
    weights_.resize(size());
    for (Index i = 0; i < size(); ++i) {
      latents_[i] = points[i].position;
      weights_[i] = points[i].weight;
    }
  }

  Index size() const { return latents_.size(); }
  const Vector<double>& latents() const { return latents_; }
  const Vector<double>& weights() const { return weights_; }

  /// What the rule misses of ∫ kernel(u, v) dv on the panel that holds u, found by cutting that
  /// panel at u. Many graphons have a kink on the diagonal, which alone would make the error fall
  /// only as 1/nodes².
  double diagonal_correction(const Kernel& kernel, double u) const {
    if (kernel.is_step) {
      return 0;
    }
    const Index panel = interval_of(ends_, u);
    const double below = u - ends_[panel];
    const double above = ends_[panel + 1] - u;
    Index node = first_node_[panel];
    double missed = 0;
    for (const GaussPoint& point : gauss_rule(first_node_[panel + 1] - node)) {
      missed += point.weight * (below * kernel.value(u, u - below * point.position) +
                                above * kernel.value(u, u + above * point.position));
      missed -= weights_[node] * kernel.value(u, latents_[node]);
      ++node;
    }
    return missed;
  }

  /// ∫ kernel(u, v) dv for each u of `at`, in linear memory.
  Vector<double> row_integrals(const Kernel& kernel, const Vector<double>& at) const {
    Vector<double> integrals(at.size());
    parallel_ranges(at.size(), 16 * size(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        double sum = diagonal_correction(kernel, at[i]);
        for (Index j = 0; j < size(); ++j) {
          sum += weights_[j] * kernel.value(at[i], latents_[j]);
        }
        integrals[i] = sum;
      }
    });
    return integrals;
  }

  /// ∬ kernel.
  double integral(const Kernel& kernel) const {
    return weights_.dot(row_integrals(kernel, latents_));
  }

 private:
  Vector<double> latents_;
  Vector<double> weights_;
  std::vector<double> ends_{0};
  std::vector<Index> first_node_{0};
};

}  // namespace graphonet::detail
