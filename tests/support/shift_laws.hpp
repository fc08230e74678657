#pragma once

#include <graphonet/core/threads.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test {
namespace shift_laws {

/// S·x or Sᵀ·x, into an output full of NaN, so that reading it or missing an entry shows.
template <Real T>
Matrix<T> applied(const AnyShift<T>& shift, const Matrix<T>& x, bool transposed, int threads) {
  const ThreadScope scope(threads);
  Matrix<T> y = Matrix<T>::Constant(x.rows(), x.cols(), std::numeric_limits<T>::quiet_NaN());
  if (transposed) {
    shift.apply_transposed(const_view(x), view(y));
  } else {
    shift.apply(const_view(x), view(y));
  }
  return y;
}

/// The same product from its definition.
template <Real T>
Matrix<double> reference(const Matrix<double>& s, const Matrix<T>& x, bool transposed) {
  Matrix<double> y = Matrix<double>::Zero(x.rows(), x.cols());
  for (Index i = 0; i < s.rows(); ++i) {
    for (Index j = 0; j < s.cols(); ++j) {
      if (s(i, j) != 0) {
        y.row(transposed ? j : i) += s(i, j) * x.row(transposed ? i : j).template cast<double>();
      }
    }
  }
  return y;
}

template <Real T>
void check_products(const AnyShift<T>& shift, const Matrix<double>& expected, Index width) {
  const Matrix<T> x = random_matrix<T>(shift.size(), width, 2 * width);
  for (const bool transposed : {false, true}) {
    CAPTURE(width, transposed);
    const Matrix<T> y = applied(shift, x, transposed, 1);
    CHECK(distance(y, reference(expected, x, transposed)) <= rounding<T>);
    for (const int threads : {2, 5}) {
      CAPTURE(threads);
      CHECK((applied(shift, x, transposed, threads) == y));
    }
  }
}

/// ⟨S·x, z⟩ = ⟨x, Sᵀ·z⟩.
template <Real T>
void check_adjoint(const AnyShift<T>& shift) {
  const Matrix<T> x = random_matrix<T>(shift.size(), 3, 1);
  const Matrix<T> z = random_matrix<T>(shift.size(), 3, 3);
  const Matrix<T> left = applied(shift, x, false, 1).cwiseProduct(z);
  const Matrix<T> right = applied(shift, z, true, 1).cwiseProduct(x);
  CHECK_THAT(left.sum(), near(right.sum(), rounding<T> * (1 + left.cwiseAbs().sum())));
}

template <Real T>
void check_entries(const AnyShift<T>& shift, const Matrix<double>& expected) {
  CHECK(distance(dense(shift.to_graph()), expected) <= rounding<T>);
  if (const auto loop_weight = detail::table_of(shift).loop_weight) {
    Matrix<T> loops(shift.size(), 1);
    for (Index node = 0; node < shift.size(); ++node) {
      loops(node, 0) = loop_weight(detail::object_of(shift).get(), node);
    }
    CHECK(distance(loops, expected.diagonal()) <= rounding<T>);
  }
}

template <Real T>
void check_refusals(const AnyShift<T>& shift) {
  const Index n = shift.size();
  Matrix<T> x = Matrix<T>::Zero(n, 2);
  Matrix<T> tall = Matrix<T>::Zero(n + 1, 2);
  Matrix<T> wide = Matrix<T>::Zero(n, 3);
  const auto shapes = says(std::to_string(n) + " nodes");
  CHECK_THROWS_WITH(shift.apply(const_view(tall), view(x)), shapes);
  CHECK_THROWS_WITH(shift.apply(const_view(x), view(tall)), shapes);
  CHECK_THROWS_WITH(shift.apply_transposed(const_view(x), view(wide)), shapes);
  if (n > 0) {
    CHECK_THROWS_WITH(shift.apply(const_view(x), view(x)), says("overlap"));
    CHECK_THROWS_WITH(shift.apply_transposed({tall.data() + 1, n, 2}, {tall.data(), n, 2}),
                      says("overlap"));
  }
}

}  // namespace shift_laws

/// The laws of every shift operator, where `expected` is its matrix, found some other way. Call as
/// `check_shift_laws<float>(anything, expected)`. Work is only shared between threads once there is
/// enough of it, so try a few hundred nodes as well as tiny sizes.
template <Real T>
void check_shift_laws(const AnyShift<T>& shift, const Matrix<double>& expected) {
  REQUIRE(shift.size() == expected.rows());
  for (const Index width : {0, 1, 2, 7, 16, 33, 70}) {
    shift_laws::check_products(shift, expected, width);
  }
  shift_laws::check_adjoint(shift);
  shift_laws::check_entries(shift, expected);
  shift_laws::check_refusals(shift);
}

}  // namespace graphonet::test
