#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/consensus.hpp>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <vector>

namespace graphonet {
namespace detail {

/// `x` or its transpose, whichever has fewer columns, less its columns of zeros.
template <class = void>
Eigen::MatrixXd tall(const Matrix<double>& x) {
  Eigen::MatrixXd result = x;
  if (x.rows() < x.cols()) {
    result = x.transpose();
  }
  Index kept = 0;
  for (Index column = 0; column < result.cols(); ++column) {
    if (!result.col(column).isZero(0)) {
      result.col(kept++) = result.col(column);
    }
  }
  return result.leftCols(kept);
}

/// The lower triangle of XᵀX.
template <class = void>
Eigen::MatrixXd gram(const Eigen::MatrixXd& x) {
  Eigen::MatrixXd product = Eigen::MatrixXd::Zero(x.cols(), x.cols());
  product.triangularView<Eigen::Lower>() = x.transpose() * x;
  return product;
}

/// σ₁ of the scaled values.
template <class = void>
double largest_singular_value(const Scaled& x) {
  const Eigen::MatrixXd columns = tall(x.values);
  return columns.cols() == 0 ? 0
                             : std::sqrt(symmetric_eigen(gram(columns), false).values.maxCoeff());
}

/// The singular values of the scaled values that exceed `floor` · σ₁, largest first. XᵀX loses
/// those below 1e-8 · σ₁, so the directions that it resolves poorly are taken apart and done again.
template <class = void>
std::vector<double> singular_values(const Scaled& x, double floor) {
  constexpr double resolved = 1e-8;
  const ThreadScope one_thread(1);  // Eigen's products round differently on several.
  std::vector<double> sigma;
  Eigen::MatrixXd columns = tall(x.values);
  while (columns.cols() > 0 && (sigma.empty() || columns.norm() > floor * sigma.front())) {
    const Eigen::MatrixXd product = gram(columns);
    const Eigen::VectorXd squares = symmetric_eigen(product, false).values;
    Index left = squares.size();
    for (; left > 0 && squares[left - 1] >= resolved * squares[squares.size() - 1]; --left) {
      sigma.push_back(std::sqrt(squares[left - 1]));
    }
    if (left == 0) {
      break;
    }
    const Eigen::MatrixXd directions = symmetric_eigen(product).vectors.leftCols(left);
    columns = columns * directions;
  }
  while (sigma.size() > 1 && sigma.back() <= floor * sigma.front()) {
    sigma.pop_back();
  }
  return sigma;
}

inline double numerical_rank(const Scaled& x, double largest) {
  return largest == 0 ? 0 : std::max(1.0, x.values.squaredNorm() / (largest * largest));
}

inline double effective_rank(const std::vector<double>& sigma) {
  double sum = 0;
  for (const double value : sigma) {
    sum += value;
  }
  double entropy = 0;
  for (const double value : sigma) {
    entropy -= value / sum * std::log(value / sum);
  }
  return sigma.empty() ? 0 : std::exp(entropy);
}

}  // namespace detail

/// ‖X‖_F²/‖X‖₂², from 1 to the rank, or 0 for X = 0. Throws if `x` is empty or not finite.
template <EigenMatrix M>
double numerical_rank(const M& x) {
  const detail::Scaled scaled(detail::checked_dense(x, "the signal"));
  return detail::numerical_rank(scaled, detail::largest_singular_value(scaled));
}

/// exp(−Σ p_k ln p_k) with p_k = σ_k/Σσ, from 1 to the rank, or 0 for X = 0. Singular values below
/// `rounding_floor(x)` · σ₁ count as 0. Throws if `x` is empty or not finite.
template <EigenMatrix M>
double effective_rank(const M& x) {
  const detail::Scaled scaled(detail::checked_dense(x, "the signal"));
  return detail::effective_rank(
      detail::singular_values(scaled, detail::rounding_floor<typename M::Scalar>(scaled)));
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::largest_singular_value)
GRAPHONET_COMPILE_ONCE(detail::singular_values)
