#pragma once

#include <cmath>
#include <graphonet/analysis/detail/scaled.hpp>
#include <limits>
#include <vector>

namespace graphonet {

/// When `joint_spectral_radius` stops.
struct JsrOptions {
  double tolerance = 1e-3;  ///< Once upper ≤ lower · (1 + tolerance).
  double max_seconds = 10;  ///< After this much wall time. May be infinite.
  /// After this much work, in units of about a nanosecond. Unlike `max_seconds`, it stops at the
  /// same place on every run.
  double max_work = std::numeric_limits<double>::infinity();
};

/// An interval that holds the joint spectral radius, with rounding allowed for.
struct JsrBounds {
  double lower = 0;  ///< At most ρ(`product`)^{1/length}.
  double upper = 0;  ///< At least the joint spectral radius.
  /// The numbers of the matrices, from 0, whose product from left to right gives `lower`.
  std::vector<Index> product{0};
  bool converged = false;  ///< Whether the tolerance was met before the budget ran out.
};

namespace detail::jsr {

template <class = void>
JsrBounds search(const std::vector<Eigen::MatrixXd>& matrices, const JsrOptions& options);

}  // namespace detail::jsr

/// Bounds the joint spectral radius lim max ‖A_{i₁} ⋯ A_{i_k}‖^{1/k} of a finite set of real Eigen
/// matrices, on one thread. If the budget runs out first, the interval is wider than was asked but
/// still holds it. Throws if there are no matrices; if one is empty, not square, of another size
/// than the first or not finite; and unless the tolerance is positive and the budget at least 0.
template <EigenMatrix M = Matrix<double>>
JsrBounds joint_spectral_radius(const std::vector<M>& matrices, const JsrOptions& options = {}) {
  detail::require(options.tolerance > 0 && detail::is_finite(options.tolerance),
                  "the tolerance is ", options.tolerance, "; it must be positive and finite");
  detail::require(
      detail::is_non_negative(options.max_seconds) && detail::is_non_negative(options.max_work),
      "the budget is ", options.max_seconds, " seconds and ", options.max_work,
      " units of work; both must be at least 0");
  detail::require(!matrices.empty(), "the joint spectral radius needs at least one matrix");
  std::vector<Eigen::MatrixXd> checked;
  for (const M& matrix : matrices) {
    const std::string name = detail::text("matrix ", checked.size());
    checked.emplace_back(detail::checked_dense(matrix, name));
    detail::require_square_of(matrices.front().rows(), matrix.rows(), matrix.cols(), name);
  }
  return detail::jsr::search(checked, options);
}

}  // namespace graphonet

#if GRAPHONET_NEEDS_BODIES
#include <graphonet/analysis/detail/jsr/search.hpp>
#endif

GRAPHONET_COMPILE_ONCE(detail::jsr::search)
