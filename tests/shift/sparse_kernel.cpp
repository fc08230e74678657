#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::sparse_kernel_tests {

/// Row i has `degree(i)` entries, in the `reach` columns from i on, around the end.
template <Real T, class Degree>
detail::Csr<T> random_rows(Index rows, Index cols, Index reach, const Degree& degree) {
  Random random(Key{1});
  detail::Csr<T> matrix;
  for (Index row = 0; row < rows; ++row) {
    std::vector<Index> columns(degree(row));
    std::ranges::generate(columns, [&] { return (row + random.below(reach)) % cols; });
    std::ranges::sort(columns);
    for (const Index column : columns) {
      matrix.push(column, static_cast<T>(random.uniform(-1, 1)));
    }
    matrix.end_row();
  }
  return matrix;
}

template <Real T>
Matrix<T> unwritten(Index rows, Index cols) {
  return Matrix<T>::Constant(rows, cols, std::numeric_limits<T>::quiet_NaN());
}

template <Real T>
void check_kernel(const detail::Csr<T>& matrix, Index cols, Index width) {
  CAPTURE(matrix.rows(), cols, width);
  const Matrix<T> x = random_matrix<T>(cols, width, 2);
  const Matrix<T> weights = random_matrix<T>(matrix.entries(), 1, 3);
  Matrix<T> expected = Matrix<T>::Zero(matrix.rows(), width);
  matrix.for_each([&](Index row, Index entry) {
    expected.row(row) += weights(entry) * x.row(matrix.columns[entry]);
  });
  Matrix<T> by_rows = unwritten<T>(matrix.rows(), width);
  detail::multiply_sparse(matrix, weights.data(), const_view(x), view(by_rows));
  CHECK(distance(by_rows, expected) <= rounding<T>);
}

TEMPLATE_TEST_CASE("The sparse kernel gives the product, at any shape", "", float, double) {
  const auto uneven = [](Index row) { return row % 50 == 3 ? 300 : row % 5; };
  for (const Index rows : {1, 4, 37}) {
    for (const Index cols : {1, 45}) {
      const auto matrix = random_rows<TestType>(rows, cols, cols, uneven);
      for (const Index width : {1, 2, 7, 8, 9, 15, 16, 17, 29, 33, 64, 70}) {
        check_kernel(matrix, cols, width);
      }
    }
  }
  check_kernel(random_rows<TestType>(1500, 7000, 7000, uneven), 7000, 19);
}

}  // namespace graphonet::test::sparse_kernel_tests
