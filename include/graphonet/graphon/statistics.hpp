#pragma once

#include <algorithm>
#include <graphonet/graphon/detail/symmetric_form.hpp>
#include <graphonet/graphon/refine.hpp>

// A graphon's degrees, and the chance that random positions are joined in a pattern. Each is exact
// for a step function, and throws what `refine` does. graph_statistics.hpp has the same for graphs.
namespace graphonet {
namespace detail {

/// The trace of Sᵏ for a symmetric S, from a few columns at a time of S^⌊k/2⌋ and S^⌈k/2⌉.
template <class = void>
double trace_of_power(const AnyShift<double>& symmetric, Index power) {
  constexpr Index together = 64;
  const Index n = symmetric.size();
  double trace = 0;
  for (Index first = 0; first < n; first += together) {
    Matrix<double> half = Matrix<double>::Zero(n, std::min(together, n - first));
    half.middleRows(first, half.cols()).setIdentity();
    for (Index step = 0; step < power / 2; ++step) {
      half = symmetric * half;
    }
    trace += power % 2 == 0 ? half.squaredNorm() : half.cwiseProduct(symmetric * half).sum();
  }
  return trace;
}

}  // namespace detail

/// d(u) = ∫ W(u, v) dv at each position of `latents`. Also throws on one outside [0, 1].
template <Graphon W>
Refined<Vector<double>> degree_function(const W& w, const Vector<double>& latents,
                                        const RefinementOptions& options = {}) {
  detail::require_latents(latents);
  const detail::Kernel kernel = detail::kernel_of(w);
  return detail::refine_rule(
      kernel.breaks, kernel.is_step, options,
      [&](const detail::QuadratureRule& rule) { return rule.row_integrals(kernel, latents); });
}

/// ∫ d(u)^leaves du. Also throws unless there is a leaf.
template <Graphon W>
Refined<double> star_density(const W& w, Index leaves, const RefinementOptions& options = {}) {
  detail::require(leaves >= 1, "a star cannot have ", leaves, " leaves");
  const detail::Kernel kernel = detail::kernel_of(w);
  return detail::refine_rule(
      kernel.breaks, kernel.is_step, options, [&](const detail::QuadratureRule& rule) {
        const Vector<double> degree = rule.row_integrals(kernel, rule.latents());
        return rule.weights().dot(degree.array().pow(static_cast<double>(leaves)).matrix());
      });
}

/// ∬ W.
template <Graphon W>
Refined<double> edge_density(const W& w, const RefinementOptions& options = {}) {
  return star_density(w, 1, options);
}

/// ∫ W(u₁, u₂)·W(u₂, u₃) ⋯ W(uₖ, u₁) = Σ λᵏ, for k = `length`. Also throws unless that is at
/// least 3.
template <Graphon W>
Refined<double> cycle_density(const W& w, Index length, const RefinementOptions& options = {}) {
  detail::require(length >= 3, "a cycle cannot have length ", length);
  const detail::Kernel kernel = detail::kernel_of(w);
  return detail::refine_rule(
      kernel.breaks, kernel.is_step, options, [&](const detail::QuadratureRule& rule) {
        return detail::trace_of_power(detail::symmetric_operator(kernel, rule), length);
      });
}

/// The density of cycles of length 3.
template <Graphon W>
Refined<double> triangle_density(const W& w, const RefinementOptions& options = {}) {
  return cycle_density(w, 3, options);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::trace_of_power)
