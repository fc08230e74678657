#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <numbers>
#include <string>
#include <utility>

namespace graphonet {

namespace detail {

inline LayerInfo activation_info(std::string type, Index width, double lipschitz) {
  require(is_finite(lipschitz), type, " has a coefficient that is not finite");
  return {.type = std::move(type), .width = width, .elementwise = true, .lipschitz = lipschitz};
}

}  // namespace detail

/// max(x, 0).
struct Relu {
  /// See `ComposedLayer`.
  static LayerInfo describe(Index width) { return detail::activation_info("Relu", width, 1); }
  /// See `ComposedLayer`.
  template <Real T>
  static Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) {
    return detail::each_entry<"at_least">(x, 0);
  }
};

/// x where x > 0, else `negative_slope` · x.
struct LeakyRelu {
  double negative_slope = 0.01;  ///< Any finite number.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    return detail::activation_info("LeakyRelu", width, std::max(std::abs(negative_slope), 1.0));
  }
  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    describe(x.width());
    return detail::each_entry<"leaky_relu">(x, negative_slope);
  }
};

/// tanh x.
struct Tanh {
  /// See `ComposedLayer`.
  static LayerInfo describe(Index width) { return detail::activation_info("Tanh", width, 1); }
  /// See `ComposedLayer`.
  template <Real T>
  static Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) {
    return detail::each_entry<"tanh">(x);
  }
};

/// 1/(1 + e⁻ˣ).
struct Sigmoid {
  /// See `ComposedLayer`.
  static LayerInfo describe(Index width) { return detail::activation_info("Sigmoid", width, 0.25); }
  /// See `ComposedLayer`.
  template <Real T>
  static Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) {
    return detail::each_entry<"sigmoid">(x);
  }
};

/// x where x > 0, else `alpha` · (eˣ − 1).
struct Elu {
  double alpha = 1;  ///< Positive.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require(detail::is_positive(alpha), "Elu has alpha = ", alpha, "; it must be positive");
    return detail::activation_info("Elu", width, std::max(alpha, 1.0));
  }
  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    describe(x.width());
    return detail::each_entry<"elu">(x, alpha);
  }
};

/// x·Φ(x), with Φ the standard normal distribution function.
struct Gelu {
  /// See `ComposedLayer`. The slope is steepest at √2.
  static LayerInfo describe(Index width) {
    return detail::activation_info(
        "Gelu", width, (1 + std::erf(1.0)) / 2 + std::numbers::inv_sqrtpi / std::numbers::e);
  }
  /// See `ComposedLayer`.
  template <Real T>
  static Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) {
    return detail::each_entry<"gelu">(x);
  }
};

/// x/(1 + e⁻ˣ) (Elfwing, Uchibe and Doya, "Sigmoid-Weighted Linear Units for Neural Network
/// Function Approximation in Reinforcement Learning", 2018).
struct Silu {
  /// See `ComposedLayer`. The slope is steepest near 2.4.
  static LayerInfo describe(Index width) {
    return detail::activation_info("Silu", width, 1.0998394);
  }
  /// See `ComposedLayer`.
  template <Real T>
  static Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) {
    return detail::each_entry<"silu">(x);
  }
};

}  // namespace graphonet
