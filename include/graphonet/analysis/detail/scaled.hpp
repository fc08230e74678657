#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/error.hpp>
#include <graphonet/core/types.hpp>
#include <string_view>
#include <utility>

namespace graphonet::detail {

inline void require_not_empty(Index rows, Index cols, std::string_view what) {
  require(rows > 0 && cols > 0, what, " is ", rows, " x ", cols, "; it must not be empty");
}

/// For one of several matrices that are to be multiplied, the first of which has `size` rows.
inline void require_square_of(Index size, Index rows, Index cols, std::string_view what) {
  require(rows == cols, what, " is ", rows, " x ", cols, "; it must be square");
  require(rows == size, what, " is ", rows, " x ", cols, ", but the first is ", size, " x ", size);
}

/// A dense copy in `double`. Throws if it is empty or not finite.
template <EigenMatrix M>
Matrix<double> checked_dense(const M& matrix, std::string_view what) {
  require_not_empty(matrix.rows(), matrix.cols(), what);
  Matrix<double> copy;
  if constexpr (EigenSparse<M>) {
    copy = matrix.template cast<double>();
  } else {
    copy = matrix.matrix().template cast<double>();
  }
  require_finite(const_view(copy), what);
  return copy;
}

/// The non-zero entries in `double`, with the errors of `checked_dense`.
template <EigenMatrix M>
SparseMatrix<double> checked_sparse(const M& matrix, std::string_view what) {
  if constexpr (EigenSparse<M>) {
    require_not_empty(matrix.rows(), matrix.cols(), what);
    SparseMatrix<double> copy = matrix.template cast<double>();
    copy.prune([&](Index row, Index column, double value) {
      require(is_finite(value), what, " is ", value, " at row ", row, ", column ", column,
              "; it must be finite");
      return value != 0;
    });
    return copy;
  } else {
    return checked_dense(matrix, what).sparseView();
  }
}

/// The power of two that takes `largest` into [½, 1), or 0 for 0.
inline int binary_exponent(double largest) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return exponent;
}

/// values ← values · 2^exponent, in two steps since that power may itself be out of range.
template <class Values>
void scale_by_power_of_two(Values&& values, int exponent) {
  values *= std::ldexp(1.0, exponent / 2);
  values *= std::ldexp(1.0, exponent - exponent / 2);
}

/// The matrix `values` · 2^exponent, with the largest entry of `values` in [½, 1), so that its
/// squares neither underflow nor overflow.
struct Scaled {
  Matrix<double> values;
  int exponent = 0;

  explicit Scaled(Matrix<double> matrix)
      : values(std::move(matrix)), exponent(binary_exponent(values.cwiseAbs().maxCoeff())) {
    scale_by_power_of_two(values, -exponent);
  }

  /// A length measured on `values`, in the units of the matrix.
  [[nodiscard]] double restore(double length) const { return std::ldexp(length, exponent); }
};

/// The square root of a sum of squares, none of which is ever formed out of range.
class RootSumOfSquares {
 public:
  /// Adds weight · ‖values‖².
  template <class Values>
  void add(const Values& values, double weight = 1) {
    const double largest = values.cwiseAbs().maxCoeff();
    if (largest == 0) {
      return;
    }
    constexpr double safe = 0x1p400;
    const bool in_range = largest > 1 / safe && largest < safe;
    const double length = in_range ? values.norm() : largest * (values / largest).norm();
    root_ = std::hypot(root_, std::sqrt(weight) * length);
  }

  [[nodiscard]] double root() const { return root_; }

 private:
  double root_ = 0;
};

/// The Euclidean or Frobenius norm, without underflow or overflow on the way.
template <class Values>
double safe_norm(const Values& values) {
  RootSumOfSquares sum;
  sum.add(values);
  return sum.root();
}

}  // namespace graphonet::detail
