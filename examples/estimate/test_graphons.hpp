#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/core/types.hpp>

namespace graphonet::examples {

/// A graphon that estimators are commonly compared on.
struct TestGraphon {
  const char* name;             ///< Its key in the results.
  const char* formula;          ///< For a person.
  double (*w)(double, double);  ///< W(u, v).
};

/// The usual seven.
inline constexpr std::array<TestGraphon, 7> test_graphons{{
    {"product", "uv", [](double u, double v) { return u * v; }},
    {"mean", "(u+v)/2", [](double u, double v) { return (u + v) / 2; }},
    {"distance", "|u-v|", [](double u, double v) { return std::abs(u - v); }},
    {"decay", "exp(-(u^0.7+v^0.7))",
     [](double u, double v) { return std::exp(-(std::pow(u, 0.7) + std::pow(v, 0.7))); }},
    {"powers", "(u^2+v^2+u^0.5+v^0.5)/4",
     [](double u, double v) { return (u * u + v * v + std::sqrt(u) + std::sqrt(v)) / 4; }},
    {"max_decay", "exp(-max^0.75)",
     [](double u, double v) { return std::exp(-std::pow(std::max(u, v), 0.75)); }},
    {"log_max", "ln(1+max/2)", [](double u, double v) { return std::log1p(std::max(u, v) / 2); }},
}};

/// The mean of (chance(i, j) − W(uᵢ, uⱼ))² over the pairs of distinct nodes.
template <class W, class Chance>
double probability_error(const W& w, const Vector<double>& latents, const Chance& chance) {
  const Index n = latents.size();
  double sum = 0;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double error = chance(i, j) - w(latents[i], latents[j]);
      sum += error * error;
    }
  }
  return 2 * sum / static_cast<double>(n * (n - 1));
}

}  // namespace graphonet::examples
