#include <graphonet/core/types.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::types_tests {

template <class M>
concept Viewable = requires { const_view(std::declval<M>()); };
static_assert(Viewable<Matrix<float>&> && !Viewable<Matrix<float>>);

/// Whether `as_signal` reads `expression` where it lies. It must give its values either way.
template <class Expression>
bool in_place(const Expression& expression) {
  Matrix<double> copy;
  CHECK(distance(detail::as_signal(expression, copy), expression.matrix()) == 0);
  return copy.size() == 0;
}

TEST_CASE("a signal is copied only if it is laid out in another way") {
  const Matrix<double> rows = random_matrix(4, 3, 1);
  const Eigen::MatrixXd columns = rows;
  CHECK(in_place(rows));
  CHECK(in_place(rows.middleRows(1, 2)));
  CHECK(in_place(columns.transpose()));
  CHECK(in_place(columns.col(1)));
  CHECK_FALSE(in_place(columns));
  CHECK_FALSE(in_place(columns.row(1)));
  CHECK_FALSE(in_place(rows.col(1)));
  CHECK_FALSE(in_place(rows.leftCols(2)));
  CHECK_FALSE(in_place(rows.array().abs()));
  CHECK_FALSE(in_place(rows.cast<float>().eval()));
}

}  // namespace graphonet::test::types_tests
