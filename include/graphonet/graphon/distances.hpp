#pragma once

#include <cmath>
#include <graphonet/graphon/detail/symmetric_form.hpp>
#include <graphonet/graphon/refine.hpp>

// Norms of the difference of two graphons as they stand: no order of positions is searched for.
// Each is exact if both are step functions, and throws what `refine` does. For the norm of one
// graphon, take the other to be `ConstantGraphon{0}`.
namespace graphonet {
namespace detail {

inline Kernel modulus(const Kernel& kernel) {
  return mapped(kernel, [](double value) { return std::abs(value); });
}

inline double l2_norm(const Kernel& kernel, const QuadratureRule& rule) {
  return std::sqrt(std::max(rule.integral(mapped(kernel, [](double x) { return x * x; })), 0.0));
}

}  // namespace detail

/// ∬ |a − b|, in memory linear in the quadrature's nodes.
template <Graphon A, Graphon B>
Refined<double> l1_distance(const A& a, const B& b, const RefinementOptions& options = {}) {
  const detail::Kernel gap =
      detail::modulus(detail::difference(detail::kernel_of(a), detail::kernel_of(b)));
  return detail::refine_rule(
      gap.breaks, gap.is_step, options,
      [&](const detail::QuadratureRule& rule) { return rule.integral(gap); });
}

/// (∬ (a − b)²)^½, in memory linear in the quadrature's nodes.
template <Graphon A, Graphon B>
Refined<double> l2_distance(const A& a, const B& b, const RefinementOptions& options = {}) {
  const detail::Kernel gap = detail::difference(detail::kernel_of(a), detail::kernel_of(b));
  return detail::refine_rule(
      gap.breaks, gap.is_step, options,
      [&](const detail::QuadratureRule& rule) { return detail::l2_norm(gap, rule); });
}

/// ‖T_a − T_b‖ on L²: the most that one shift of a signal of norm 1 can differ between the two.
template <Graphon A, Graphon B>
Refined<double> operator_norm_distance(const A& a, const B& b,
                                       const RefinementOptions& options = {}) {
  const detail::Kernel gap = detail::difference(detail::kernel_of(a), detail::kernel_of(b));
  LeadingEigenvalue norm;
  auto result = detail::refine_rule(
      gap.breaks, gap.is_step, options, [&](const detail::QuadratureRule& rule) {
        norm = detail::symmetric_norm(detail::symmetric_operator(gap, rule));
        return norm.value;
      });
  result.converged = result.converged && norm.converged;
  return result;
}

}  // namespace graphonet
