#pragma once

#include <graphonet/graphon/quadrature.hpp>
#include <graphonet/shift/leading_eigenvalue.hpp>
#include <utility>

namespace graphonet::detail {

/// diag(√w)·S·diag(1/√w) in `double`, on as many of the first nodes as there are weights w. It has
/// the eigenvalues of a quadrature's S, and is symmetric.
template <Real T>
class SymmetricForm {
 public:
  using Scalar = double;

  SymmetricForm(AnyShift<T> shift, const Vector<double>& weights)
      : shift_(std::move(shift)), roots_(weights.cwiseSqrt()) {}

  Index size() const { return roots_.size(); }

  void apply(ConstView<double> x, View<double> y) const {
    Matrix<T> scaled = Matrix<T>::Zero(shift_.size(), x.cols());
    scaled.topRows(size()) = (x.array().colwise() / roots_.array()).template cast<T>();
    const Matrix<T> shifted = shift_ * scaled;
    y = shifted.topRows(size()).template cast<double>().array().colwise() * roots_.array();
  }
  void apply_transposed(ConstView<double> x, View<double> y) const { apply(x, y); }

 private:
  AnyShift<T> shift_;
  Vector<double> roots_;
};

/// The operator of `kernel` on `rule`, in that form.
template <class = void>
AnyShift<double> symmetric_operator(const Kernel& kernel, const QuadratureRule& rule) {
  return SymmetricForm<double>(Quadrature<double>(kernel, rule), rule.weights());
}

/// A vector of length 1 in a random direction.
template <class = void>
Matrix<double> random_direction(Index size, Random& random) {
  return random.normal_matrix<double>(size, 1).normalized();
}

/// The norm of a symmetric operator with entries of either sign, approached from below.
template <class = void>
LeadingEigenvalue symmetric_norm(const AnyShift<double>& symmetric,
                                 const IterationOptions& options = {}, Key key = {}) {
  Random random(key);
  return symmetric_radius(symmetric, random_direction(symmetric.size(), random), options.tolerance,
                          options.max_iterations);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::symmetric_operator)
GRAPHONET_COMPILE_ONCE(detail::random_direction)
GRAPHONET_COMPILE_ONCE(detail::symmetric_norm)
