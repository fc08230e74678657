#pragma once

#include <cmath>
#include <functional>
#include <graphonet/analysis/rank.hpp>
#include <graphonet/shift/leading_eigenvalue.hpp>
#include <limits>

namespace graphonet {
namespace detail {

/// ‖values‖_p, with no power formed out of range.
template <class Values>
double vector_norm(const Values& values, double p) {
  const double largest = values.size() == 0 ? 0 : values.cwiseAbs().maxCoeff();
  if (largest == 0 || is_infinite(largest) || is_infinite(p)) {
    return largest;
  }
  if (p == 1) {
    return values.cwiseAbs().sum();
  }
  return largest * std::pow((values.array().abs() / largest).pow(p).sum(), 1 / p);
}

/// The q-norm of the p-norms of the rows.
template <class = void>
double norm_of_rows(const SparseMatrix<double>& matrix, double p, double q) {
  Vector<double> norms(matrix.rows());
  const auto* offsets = matrix.outerIndexPtr();
  for (Index row = 0; row < matrix.rows(); ++row) {
    norms[row] = vector_norm(Eigen::Map<const Vector<double>>(matrix.valuePtr() + offsets[row],
                                                              offsets[row + 1] - offsets[row]),
                             p);
  }
  return vector_norm(norms, q);
}

/// MᵀM as a shift operator.
template <class = void>
struct GramOperator {
  using Scalar = double;
  SparseMatrix<double> matrix;

  [[nodiscard]] Index size() const { return matrix.cols(); }
  void apply(ConstView<double> x, View<double> y) const { y = matrix.transpose() * (matrix * x); }
  void apply_transposed(ConstView<double> x, View<double> y) const { apply(x, y); }
};

template <class = void>
double sparse_spectral_norm(GramOperator<> gram) {
  SparseMatrix<double>& matrix = gram.matrix;
  if (matrix.nonZeros() == 0) {
    return 0;
  }
  const int exponent = binary_exponent(matrix.coeffs().abs().maxCoeff());
  scale_by_power_of_two(matrix.coeffs(), -exponent);
  Matrix<double> start = Random(Key{}).normal_matrix<double>(matrix.cols(), 1).normalized();
  const auto [value, converged, iterations] =
      symmetric_radius(AnyShift<double>(std::cref(gram)), std::move(start), 1e-13, 20'000);
  require(converged, "the spectral norm did not converge in ", iterations, " iterations");
  return std::ldexp(std::sqrt(value), exponent);
}

}  // namespace detail

/// ‖M‖_{p,q} = (Σ_j (Σ_i |M_ij|ᵖ)^{q/p})^{1/q}, the q-norm of the p-norms of the columns, for any
/// Eigen matrix. (2, 2) is the Frobenius norm and (∞, ∞) the largest modulus. Throws if `matrix` is
/// empty or not finite, or if p or q is below 1.
template <EigenMatrix M>
double entrywise_norm(const M& matrix, double p, double q) {
  detail::require(detail::is_non_negative(p - 1) && detail::is_non_negative(q - 1), "the (", p,
                  ", ", q, ")-norm is no norm; both must be at least 1");
  return detail::norm_of_rows(detail::checked_sparse(matrix, "the matrix").transpose(), p, q);
}

/// ‖M‖_p = sup ‖Mv‖_p/‖v‖_p, for any Eigen matrix: the largest absolute column sum for p = 1, the
/// largest singular value for 2 (by Lanczos if sparse), and the largest absolute row sum for ∞.
/// Throws on another p, and if `matrix` is empty or not finite.
template <EigenMatrix M>
double operator_norm(const M& matrix, double p = 2) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (p == 1) {
    return entrywise_norm(matrix, 1, infinity);
  }
  if (p == infinity) {
    return detail::norm_of_rows(detail::checked_sparse(matrix, "the matrix"), 1, infinity);
  }
  detail::require(p == 2, "the operator norm for p = ", p,
                  " has no closed form; p must be 1, 2 or infinity");
  if constexpr (detail::EigenSparse<M>) {
    return detail::sparse_spectral_norm({detail::checked_sparse(matrix, "the matrix")});
  } else {
    const detail::Scaled scaled(detail::checked_dense(matrix, "the matrix"));
    return scaled.restore(detail::largest_singular_value(scaled));
  }
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::norm_of_rows)
GRAPHONET_COMPILE_ONCE(detail::sparse_spectral_norm)
