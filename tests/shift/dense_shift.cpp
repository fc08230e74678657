#include <graphonet/shift/dense_shift.hpp>
#include <support/shift_laws.hpp>

namespace graphonet::test::dense_shift_tests {

TEMPLATE_TEST_CASE("a dense shift obeys the laws of a shift", "", float, double) {
  const Index nodes = GENERATE(0, 1, 13, 261);
  const Matrix<double> s = random_matrix(nodes, nodes, 1);
  check_shift_laws<TestType>(DenseShift<TestType>(s), s);
}

TEST_CASE("a dense shift sums over more sources than it takes at a time") {
  const Matrix<double> s = random_matrix(1030, 1030, 2);
  const Matrix<double> x = random_matrix(1030, 3, 3);
  CHECK(distance(AnyShift<double>(s) * x, s.lazyProduct(x)) <= rounding<double>);
}

TEST_CASE("a dense shift takes over a temporary, and its copies share it") {
  Matrix<double> s = random_matrix(4, 4, 4);
  const double* const memory = s.data();
  const std::vector copies(2, DenseShift<double>(std::move(s)));
  CHECK(copies[1].matrix().data() == memory);
}

TEST_CASE("a dense shift must be square and finite") {
  Matrix<double> s = Matrix<double>::Zero(3, 3);
  CHECK_THROWS_WITH(DenseShift(s.topRows(2)), says("2 x 3"));
  CHECK_THROWS_WITH(DenseShift(s).loop_weight(3), says("no node 3"));
  s(1, 2) = 1e300;
  CHECK_THROWS_WITH(DenseShift<float>(s), says("inf at row 1, column 2"));
}

}  // namespace graphonet::test::dense_shift_tests
