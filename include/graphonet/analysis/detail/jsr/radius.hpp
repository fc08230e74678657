#pragma once

// A lower bound on the spectral radius of a product. A computed eigenvalue is none: rounding moves
// one in a Jordan block of size k by ε^{1/k}, outwards as often as inwards.

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/double_double.hpp>
#include <graphonet/core/detail/complex_schur.hpp>
#include <numeric>
#include <span>
#include <utility>

namespace graphonet::detail::jsr {

/// An exact matrix lies within `error` · 2^exponent of `matrix` · 2^exponent.
struct Enclosure {
  DoubleDoubleMatrix matrix;
  double error = 0;
  double exponent = 0;
};

/// Keeps a product of any length in range.
inline Enclosure normalized(Enclosure a) {
  const int exponent = binary_exponent(std::max(a.matrix.high.cwiseAbs().maxCoeff(), a.error));
  scale_by_power_of_two(a.matrix.high, -exponent);
  scale_by_power_of_two(a.matrix.low, -exponent);
  return {std::move(a.matrix), std::ldexp(a.error, -exponent), a.exponent + exponent};
}

/// Multiplies by halves, so that the error passes through log₂(length) products and not them all.
inline Enclosure enclose_product(const Family& family, std::span<const Index> word) {
  if (word.size() == 1) {
    return normalized({DoubleDoubleMatrix(family.matrices[word.front()]), family.error});
  }
  const Enclosure a = enclose_product(family, word.first(word.size() / 2));
  const Enclosure b = enclose_product(family, word.subspan(word.size() / 2));
  const double norm_a = safe_norm(a.matrix.high);
  const double norm_b = safe_norm(b.matrix.high);
  const double error = a.error * norm_b + (norm_a + a.error) * b.error +
                       precise_rounding(family.size()) * norm_a * norm_b;
  return normalized(
      {a.matrix * b.matrix, error * (1 + rounding(a.matrix.high.size())), a.exponent + b.exponent});
}

/// Whether every matrix within `error` of the triangular T has an eigenvalue within `radius` of
/// T(k, k). It has if ‖(zI − T)⁻¹‖ < 1/error all round that circle, since no eigenvalue can then
/// cross it; and the inverse is bounded entrywise by back substitution on moduli.
inline bool traps_eigenvalue(const Eigen::MatrixXcd& t, const Square& moduli, Index k,
                             double radius, double error) {
  const Index n = t.rows();
  Eigen::VectorXd row_sums(n);
  for (Index i = n - 1; i >= 0; --i) {
    const double distance = std::abs(t(i, i) - t(k, k));
    const double clearance = std::abs(distance - radius) - rounding(0) * distance;
    if (clearance <= 0) {
      return false;
    }
    row_sums[i] = (1 + moduli.row(i).tail(n - 1 - i).dot(row_sums.tail(n - 1 - i))) / clearance;
  }
  return all_finite(row_sums) &&
         1.01 * std::sqrt(static_cast<double>(n)) * row_sums.maxCoeff() * error < 1;
}

/// From the mean of the eigenvalues, which rounding hardly moves however defective they are.
inline double radius_below_by_trace(const Square& matrix, double error) {
  const Index n = matrix.rows();
  const double sum = std::abs(matrix.trace()) - rounding(n) * matrix.diagonal().cwiseAbs().sum();
  return std::max(0.0, sum / static_cast<double>(n) - error);
}

/// A lower bound on the spectral radius of every matrix within `error` of `matrix`.
inline double radius_below(const Square& matrix, double error) {
  double best = radius_below_by_trace(matrix, error);
  const std::optional<ComplexSchur> schur = complex_schur(matrix);
  if (!schur || matrix.isZero(0)) {
    return best;
  }
  const Index n = matrix.rows();
  const Eigen::MatrixXcd& t = schur->triangular;
  const Eigen::MatrixXcd& u = schur->unitary;
  const Eigen::MatrixXcd entries = matrix.cast<std::complex<double>>();
  const double residual = (entries.lazyProduct(u) - u.lazyProduct(t)).norm() +
                          2 * rounding(n) * std::sqrt(static_cast<double>(n)) * matrix.norm();
  // U is unitary to rounding, which this factor more than covers.
  const double distance = 1.01 * (residual + error);
  const Square moduli = t.cwiseAbs();
  Word order(n);
  std::iota(order.begin(), order.end(), Index{0});
  std::ranges::sort(order, {}, [&](Index k) { return std::pair(-moduli(k, k), k); });
  for (const Index k : order) {
    for (double radius = distance; moduli(k, k) - radius > best;) {
      if (traps_eigenvalue(t, moduli, k, radius, distance)) {
        best = (moduli(k, k) - radius) * (1 - rounding(0));
        break;
      }
      radius *= 1.5;
    }
  }
  return best;
}

/// A lower bound on ρ(product)^{1/length} for the exact matrices that `family` stands for.
inline double growth_below(const Family& family, const Word& word) {
  const Enclosure product = enclose_product(family, word);
  const Square& matrix = product.matrix.high;
  const double radius = radius_below(matrix, product.error + rounding(0) * matrix.norm());
  const auto length = static_cast<double>(word.size());
  const double log_growth = (std::log2(radius) + product.exponent) / length;
  return radius > 0 ? std::exp2(log_growth) * (1 - rounding(0) * (16 + std::abs(log_growth))) : 0;
}

}  // namespace graphonet::detail::jsr
