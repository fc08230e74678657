#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/quadrature.hpp>
#include <limits>
#include <type_traits>
#include <utility>

namespace graphonet {

/// When to stop doubling a quadrature's nodes.
struct RefinementOptions {
  double tolerance = 1e-5;  ///< For the absolute error of each entry; not negative.
  Index max_nodes = 4096;   ///< No doubling goes past this. Time and memory go as its square.
};

/// Something computed on a graphon, and how far to trust it.
template <class Value>
struct Refined {
  Value value{};  ///< On the finest quadrature.
  /// An estimate of the largest error of an entry: the change in the last doubling, or a sixteenth
  /// of the one before if that is more. It is 0 if the value is exact, and infinite if there was no
  /// room to double.
  double error = 0;
  Index nodes = 0;         ///< The size of the finest quadrature.
  bool converged = false;  ///< Whether `error` is within the tolerance.
};

namespace detail {

template <class Value>
double largest_change(const Value& before, const Value& after) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return std::abs(after - before);
  } else {
    require(before.rows() == after.rows() && before.cols() == after.cols(),
            "a refined value went from ", before.rows(), " x ", before.cols(), " to ", after.rows(),
            " x ", after.cols(), "; its shape must not depend on the quadrature");
    return after.size() == 0 ? 0
                             : (after - before).cwiseAbs().template maxCoeff<Eigen::PropagateNaN>();
  }
}

/// `compute(rule)` on finer and finer rules or, if that `is_exact`, on one node between breaks.
template <class Compute>
auto refine_rule(const std::vector<double>& breaks, bool is_exact, const RefinementOptions& options,
                 const Compute& compute) {
  require(is_non_negative(options.tolerance) && options.max_nodes >= 1,
          "refinement has tolerance = ", options.tolerance, " and max_nodes = ", options.max_nodes,
          "; it needs a tolerance of at least 0, and a node");
  const Index first = is_exact ? 1 : std::min<Index>(32, options.max_nodes);
  const QuadratureRule coarsest(breaks, first);
  Refined<decltype(compute(coarsest))> result{
      compute(coarsest), is_exact ? 0 : std::numeric_limits<double>::infinity(), coarsest.size()};
  double earlier_change = 0;
  for (int doubling = 0; !is_exact && 2 * result.nodes <= options.max_nodes; ++doubling) {
    const QuadratureRule rule(breaks, first, Index{2} << doubling);
    auto finer = compute(rule);
    const double change = largest_change(result.value, finer);
    // Two rules can agree by chance where W jumps, so one small change is not believed.
    result = {std::move(finer), std::max(change, earlier_change / 16), rule.size()};
    earlier_change = change;
    if (doubling > 0 && result.error <= options.tolerance) {
      break;
    }
  }
  result.converged = is_within(result.error, 0, options.tolerance);
  return result;
}

}  // namespace detail

/// Calls `compute(const Quadrature<T>&)` on quadratures of `w` of doubling size, until its result
/// settles. That is a number, or an Eigen matrix (not an expression) whose shape is the same each
/// time. Throws what `quadrature` does, and on an option out of range.
template <Real T = float, Graphon W, std::invocable<const Quadrature<T>&> Compute>
auto refine(const W& w, const Compute& compute, const RefinementOptions& options = {},
            const QuadratureOptions& layout = {}) {
  const detail::Kernel kernel = detail::kernel_of(w);
  return detail::refine_rule(detail::joined_breaks(kernel.breaks, layout.breaks), false, options,
                             [&](const detail::QuadratureRule& rule) {
                               return compute(Quadrature<T>(kernel, rule, layout.probes));
                             });
}

}  // namespace graphonet
