#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/scaled.hpp>
#include <limits>

namespace graphonet {
namespace detail {

/// X less its mean row. The first row goes first: that is exact between rows that nearly agree.
template <class = void>
Matrix<double> centered(const Matrix<double>& x) {
  Matrix<double> rest = x.rowwise() - x.row(0);
  const Eigen::RowVectorXd mean = rest.colwise().mean();
  rest.rowwise() -= mean;
  return rest;
}

/// μ of the scaled values.
template <class = void>
double scaled_mu(const Scaled& x) {
  return safe_norm(centered(x.values));
}

inline double relative_mu(const Scaled& x) {
  const double norm = x.values.norm();
  return norm == 0 ? 0 : scaled_mu(x) / norm;
}

template <class Scalar>
double rounding_floor(const Scaled& x) {
  using Limits = std::numeric_limits<
      std::conditional_t<std::is_integral_v<Scalar> || (sizeof(Scalar) > 8), double, Scalar>>;
  const double typical_entry = x.values.norm() / std::sqrt(static_cast<double>(x.values.size()));
  if (typical_entry == 0) {
    return 1;
  }
  const double smallest_normal = std::ldexp(static_cast<double>(Limits::min()), -x.exponent);
  return std::min(1.0,
                  8 * static_cast<double>(Limits::epsilon()) + smallest_normal / typical_entry);
}

// B is the last N − 1 rows of the reflection that takes 1/√N to −e₀.
template <class = void>
Matrix<double> project(const Matrix<double>& x) {
  const Matrix<double> rest = centered(x);
  const double root = std::sqrt(static_cast<double>(x.rows()));
  return rest.bottomRows(x.rows() - 1).rowwise() - rest.row(0) / (root + 1);
}

template <class = void>
Matrix<double> project_both_sides(const Matrix<double>& p) {
  require(p.rows() == p.cols(), "B P B^T needs a square matrix, not ", p.rows(), " x ", p.cols());
  if (p.rows() == 1) {
    return {};
  }
  return project(project(p).transpose()).transpose();
}

}  // namespace detail

/// μ(X) = ‖X − 1γ‖_F, with γ the mean row: 0 exactly when all nodes agree. `x` is nodes × features
/// and may be any Eigen matrix, dense or sparse. Like every measure, this works on a dense,
/// rescaled copy in `double`, so it does not underflow, and throws if `x` is empty or not finite.
template <EigenMatrix M>
double mu(const M& x) {
  const detail::Scaled scaled(detail::checked_dense(x, "the signal"));
  return scaled.restore(detail::scaled_mu(scaled));
}

/// μ(X)/‖X‖_F in [0, 1], or 0 for X = 0. Unlike μ, it does not fall when features merely shrink.
template <EigenMatrix M>
double relative_mu(const M& x) {
  return detail::relative_mu(detail::Scaled(detail::checked_dense(x, "the signal")));
}

/// The value of `relative_mu(x)` that rounding in the scalar type of `x` can account for: 8 machine
/// epsilons (1e-6 in `float`, 2e-15 in `double`), rising to 1 as the entries sink below the
/// type's smallest normal number.
template <EigenMatrix M>
double rounding_floor(const M& x) {
  return detail::rounding_floor<typename M::Scalar>(
      detail::Scaled(detail::checked_dense(x, "the signal")));
}

/// B·X, (N − 1) × features, where B has N − 1 orthonormal rows orthogonal to 1; ‖BX‖_F = μ(X). B is
/// never formed: the time is linear in the size of `x`. Throws if `x` is empty or not finite.
template <EigenMatrix M>
Matrix<double> project_disagreement(const M& x) {
  return detail::project(detail::checked_dense(x, "the signal"));
}

/// Bᵀ·Y, N × features, for Y of N − 1 rows. BᵀB removes the mean row, and BBᵀ = I. Throws if `y`
/// is empty or not finite.
template <EigenMatrix M>
Matrix<double> lift_disagreement(const M& y) {
  const Matrix<double> rest = detail::checked_dense(y, "the projected signal");
  const double root = std::sqrt(static_cast<double>(rest.rows() + 1));
  Matrix<double> x(rest.rows() + 1, rest.cols());
  x.row(0) = -rest.colwise().sum() / root;
  x.bottomRows(rest.rows()) = rest.rowwise() + x.row(0) / (root + 1);
  return x;
}

/// B·P·Bᵀ, dense. For a row-stochastic P it has the eigenvalues of P less one 1, and B·P =
/// (BPBᵀ)·B. Throws unless `p` is square, not empty and finite.
template <EigenMatrix M>
Matrix<double> restrict_to_disagreement(const M& p) {
  return detail::project_both_sides(detail::checked_dense(p, "the matrix"));
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::centered)
GRAPHONET_COMPILE_ONCE(detail::scaled_mu)
GRAPHONET_COMPILE_ONCE(detail::project)
GRAPHONET_COMPILE_ONCE(detail::project_both_sides)
