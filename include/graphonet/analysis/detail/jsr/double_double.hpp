#pragma once

// Matrices of about 32 digits, for the few products whose rounding would otherwise limit a bound.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/family.hpp>
#include <utility>

namespace graphonet::detail::jsr {

/// The matrix `high` + `low`, where `high` is that sum rounded to `double`.
struct DoubleDoubleMatrix {
  Square high;
  Square low;

  explicit DoubleDoubleMatrix(Square matrix)
      : high(std::move(matrix)), low(Square::Zero(high.rows(), high.cols())) {}

  [[nodiscard]] DoubleDoubleMatrix operator-() const {
    DoubleDoubleMatrix negated(-high);
    negated.low = -low;
    return negated;
  }
};

/// sum ← sum + term, rounded. Returns exactly what the rounding lost.
inline double add_exactly(double& sum, double term) {
  const double before = std::exchange(sum, sum + term);
  const double taken = sum - before;
  return (before - (sum - taken)) + (term - taken);
}

/// c + a·b. Each entry is off by at most `precise_rounding(n)` times that of |c| + |a|·|b|.
inline DoubleDoubleMatrix multiply_add(const DoubleDoubleMatrix& a, const DoubleDoubleMatrix& b,
                                       DoubleDoubleMatrix c) {
  const Index n = c.high.rows();
  for (Index j = 0; j < n; ++j) {
    for (Index k = 0; k < n; ++k) {
      const double high = b.high(k, j);
      const double low = b.low(k, j);
      for (Index i = 0; i < n; ++i) {
        // A plain product could be fused into the sum, and its rounding would then be miscounted.
        const double product = std::fma(a.high(i, k), high, 0.0);
        c.low(i, j) += add_exactly(c.high(i, j), product) + std::fma(a.high(i, k), high, -product) +
                       (a.high(i, k) * low + a.low(i, k) * high);
      }
    }
    for (Index i = 0; i < n; ++i) {
      c.low(i, j) = add_exactly(c.high(i, j), c.low(i, j));
    }
  }
  return c;
}

inline DoubleDoubleMatrix operator*(const DoubleDoubleMatrix& a, const DoubleDoubleMatrix& b) {
  return multiply_add(a, b, DoubleDoubleMatrix(Square::Zero(a.high.rows(), a.high.cols())));
}

inline double precise_rounding(Index size) { return rounding(size) * rounding(size); }

/// {T A T⁻¹}, with a bound on its error, given a rough `inverse` of T, which is improved.
inline Family in_basis(const Family& family, const DoubleDoubleMatrix& t,
                       DoubleDoubleMatrix& inverse) {
  const Index n = family.size();
  const auto shortfall = [&] {
    return multiply_add(-t, inverse, DoubleDoubleMatrix(Square::Identity(n, n)));
  };
  for (int newton_step = 0; newton_step < 2; ++newton_step) {
    inverse = multiply_add(inverse, shortfall(), inverse);
  }
  const double unit = 3 * precise_rounding(n);
  const Square t_moduli = t.high.cwiseAbs();
  const Square inverse_moduli = inverse.high.cwiseAbs();
  // T · inverse = I − F, so T A T⁻¹ = T A · inverse · (I − F)⁻¹.
  const double f = shortfall().high.norm() + unit * Square(t_moduli * inverse_moduli).norm();
  const double inherited = family.error * t_moduli.norm() * inverse_moduli.norm();
  Family result;
  for (const Square& matrix : family.matrices) {
    const Square& similar =
        result.matrices.emplace_back((t * DoubleDoubleMatrix(matrix) * inverse).high);
    const Square moduli = t_moduli * Square(Square(matrix.cwiseAbs()) * inverse_moduli);
    const double error = unit * safe_norm(moduli) + (f + 0x1p-52) * safe_norm(similar) + inherited;
    result.error = f < 0.25 ? std::max(result.error, 1.5 * error) : infinity;
  }
  return result;
}

}  // namespace graphonet::detail::jsr
