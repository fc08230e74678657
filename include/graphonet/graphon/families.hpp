#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/graphon.hpp>

// Graphons given by a formula. As with any graphon, a value outside [0, 1] is an error where it
// is used.
namespace graphonet {

/// W(u, v) = p, whose samples are Erdős–Rényi graphs.
struct ConstantGraphon {
  double probability = 0.5;  ///< p, in [0, 1].

  /// W(u, v).
  double operator()(double /*u*/, double /*v*/) const { return probability; }
  /// True: see `Graphon`.
  static bool constant_between_breaks() { return true; }
};

/// W(u, v) = scale · exp(−rate · |u − v|).
struct ExponentialGraphon {
  double scale = 1;  ///< The value on the diagonal, in [0, 1].
  double rate = 1;   ///< At least 0.

  /// W(u, v).
  double operator()(double u, double v) const { return scale * std::exp(-rate * std::abs(u - v)); }
  /// The largest value.
  double bound() const { return scale; }
};

/// W(u, v) = p where |u − v| ≤ radius, and 0 elsewhere.
struct GeometricGraphon {
  double radius = 0.25;    ///< At least 0.
  double probability = 1;  ///< p, in [0, 1].

  /// W(u, v). Throws if the radius is negative or NaN.
  double operator()(double u, double v) const {
    detail::require(detail::is_non_negative(radius), "the graphon's radius is ", radius,
                    "; it must be at least 0");
    return probability * static_cast<double>(std::abs(u - v) <= radius);
  }
  /// The largest value.
  double bound() const { return probability; }
};

/// W(u, v) = scale · u · v, whose one non-zero eigenvalue is scale / 3.
struct ProductGraphon {
  double scale = 1;  ///< In [0, 1].

  /// W(u, v).
  double operator()(double u, double v) const { return scale * (u * v); }
  /// The largest value.
  double bound() const { return scale; }
};

/// W(u, v) = min(1, scale · (u · v)^−exponent). Below the cap a node's degree goes as u^−exponent,
/// so the share of nodes with degree over d falls as d^(−1 / exponent).
struct PowerLawGraphon {
  double scale = 0.05;    ///< The value at u = v = 1; above 0.
  double exponent = 0.5;  ///< At least 0.

  /// W(u, v).
  double operator()(double u, double v) const {
    return std::min(scale * std::pow(u * v, -exponent), 1.0);
  }
};

}  // namespace graphonet
