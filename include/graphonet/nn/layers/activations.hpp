#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/layer.hpp>
#include <numbers>
#include <string>
#include <unsupported/Eigen/SpecialFunctions>
#include <utility>

namespace graphonet {
namespace detail {

inline LayerInfo activation_info(std::string type, Index width, double lipschitz,
                                 bool slope_needs_input) {
  require(is_finite(lipschitz), type, " has a coefficient that is not finite");
  return {.type = std::move(type),
          .width = width,
          .backward_reads_input = slope_needs_input,
          .backward_reads_output = !slope_needs_input,
          .elementwise = true,
          .lipschitz = lipschitz};
}

}  // namespace detail

/// max(x, 0).
struct Relu {
  /// See `Activation`.
  static LayerInfo describe(Index width) {
    return detail::activation_info("Relu", width, 1, false);
  }
  /// σ(x).
  static auto value(const auto& x) { return x.max(detail::like(x, 0)); }
  /// σ′(x).
  static auto slope(const auto& /*x*/, const auto& y) { return detail::is_positive(y); }
};

/// x where x > 0, else `negative_slope` · x.
struct LeakyRelu {
  double negative_slope = 0.01;  ///< Any finite number.

  /// See `Activation`.
  LayerInfo describe(Index width) const {
    return detail::activation_info("LeakyRelu", width, std::max(std::abs(negative_slope), 1.0),
                                   negative_slope < 0);
  }
  /// σ(x).
  auto value(const auto& x) const {
    return Relu::value(x) + detail::like(x, negative_slope) * x.min(detail::like(x, 0));
  }
  /// σ′(x).
  auto slope(const auto& x, const auto& y) const {
    const auto low = detail::like(x, negative_slope);
    return low + (1 - low) * detail::is_positive(negative_slope < 0 ? x : y);
  }
};

/// tanh x.
struct Tanh {
  /// See `Activation`.
  static LayerInfo describe(Index width) {
    return detail::activation_info("Tanh", width, 1, false);
  }
  /// σ(x).
  static auto value(const auto& x) { return x.tanh(); }
  /// σ′(x).
  static auto slope(const auto& /*x*/, const auto& y) { return detail::like(y, 1) - y.square(); }
};

/// 1/(1 + e⁻ˣ).
struct Sigmoid {
  /// See `Activation`.
  static LayerInfo describe(Index width) {
    return detail::activation_info("Sigmoid", width, 0.25, false);
  }
  /// σ(x).
  static auto value(const auto& x) { return (detail::like(x, 1) + (-x).exp()).inverse(); }
  /// σ′(x).
  static auto slope(const auto& /*x*/, const auto& y) { return y * (detail::like(y, 1) - y); }
};

/// x where x > 0, else `alpha` · (eˣ − 1).
struct Elu {
  double alpha = 1;  ///< Positive.

  /// See `Activation`.
  LayerInfo describe(Index width) const {
    detail::require(detail::is_positive(alpha), "Elu has alpha = ", alpha, "; it must be positive");
    return detail::activation_info("Elu", width, std::max(alpha, 1.0), false);
  }
  /// σ(x).
  auto value(const auto& x) const {
    return Relu::value(x) + detail::like(x, alpha) * x.min(detail::like(x, 0)).expm1();
  }
  /// σ′(x).
  auto slope(const auto& /*x*/, const auto& y) const {
    const auto a = detail::like(y, alpha);
    return y.min(detail::like(y, 0)) + a + (1 - a) * detail::is_positive(y);
  }
};

/// x·Φ(x), with Φ the standard normal distribution function.
struct Gelu {
  /// See `Activation`. The slope is steepest at √2.
  static LayerInfo describe(Index width) {
    return detail::activation_info(
        "Gelu", width, (1 + std::erf(1.0)) / 2 + std::numbers::inv_sqrtpi / std::numbers::e, true);
  }
  /// σ(x).
  static auto value(const auto& x) {
    return x * detail::like(x, 0.5) *
           ((x * detail::like(x, std::numbers::sqrt2 / 2)).erf() + detail::like(x, 1));
  }
  /// σ′(x).
  static auto slope(const auto& x, const auto& /*y*/) {
    const auto half = detail::like(x, 0.5);
    return half * (x * detail::like(x, std::numbers::sqrt2 / 2)).erf() + half +
           x * (-half * x.square()).exp() *
               detail::like(x, std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  }
};

/// x/(1 + e⁻ˣ) (Elfwing, Uchibe and Doya, "Sigmoid-Weighted Linear Units for Neural Network
/// Function Approximation in Reinforcement Learning", 2018).
struct Silu {
  /// See `Activation`. The slope is steepest near 2.4.
  static LayerInfo describe(Index width) {
    return detail::activation_info("Silu", width, 1.0998394, true);
  }
  /// σ(x).
  static auto value(const auto& x) { return x * Sigmoid::value(x); }
  /// σ′(x).
  static auto slope(const auto& x, const auto& /*y*/) {
    return Sigmoid::value(x) * (detail::like(x, 1) + x * Sigmoid::value(-x));
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Relu)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, LeakyRelu)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Tanh)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Sigmoid)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Elu)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Gelu)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Silu)
