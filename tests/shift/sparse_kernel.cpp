#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <thread>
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
void check_kernels(const detail::Csr<T>& matrix, Index cols, Index width) {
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

  detail::Buffer<T> strip(cols * detail::strip_row_bytes / sizeof(T));
  for (const int threads : {1, 3}) {
    const ThreadScope scope(threads);
    Matrix<T> by_strips = unwritten<T>(matrix.rows(), width);
    detail::multiply_strips(matrix, weights.data(), const_view(x), view(by_strips), strip.data());
    // One column is never cut into strips, and a compiler may add it up in another way.
    CHECK((width == 1 ? distance(by_strips, expected) <= rounding<T> : by_strips == by_rows));
  }
}

TEMPLATE_TEST_CASE("Both sparse kernels give the product, at any shape", "", float, double) {
  const auto uneven = [](Index row) { return row % 50 == 3 ? 300 : row % 5; };
  for (const Index rows : {1, 4, 37}) {
    for (const Index cols : {1, 45}) {
      const auto matrix = random_rows<TestType>(rows, cols, cols, uneven);
      for (const Index width : {1, 2, 7, 8, 9, 15, 16, 17, 29, 33, 64, 70}) {
        check_kernels(matrix, cols, width);
      }
    }
  }
  check_kernels(random_rows<TestType>(1500, 7000, 7000, uneven), 7000, 19);
}

TEST_CASE("Strips are for a large signal whose rows are read often and from all over") {
  constexpr Index nodes = 2000;
  constexpr Index wide = 4096;
  const auto graph = [](Index reach, Index degree) {
    return random_rows<float>(nodes, nodes, reach, [&](Index) { return degree; });
  };
  CHECK(detail::strips_may_pay(graph(nodes, 10), nodes, wide));
  CHECK_FALSE(detail::strips_may_pay(graph(nodes, 10), nodes, 64));
  CHECK_FALSE(detail::strips_may_pay(graph(nodes, 3), nodes, wide));
  CHECK_FALSE(detail::strips_may_pay(graph(50, 10), nodes, wide));
  CHECK_FALSE(detail::strips_may_pay(detail::Csr<float>(), 0, wide));

  constexpr Index most = detail::cached_bytes / detail::strip_row_bytes;
  const auto hubs = random_rows<float>(1, most, most, [](Index) { return 8 * (most + 1); });
  CHECK(detail::strips_may_pay(hubs, most, wide));
  CHECK_FALSE(detail::strips_may_pay(hubs, most + 1, wide));
}

TEST_CASE("A large signal is shifted alike whether or not another thread has the strip") {
  constexpr Index nodes = 300;
  constexpr Index width = 9001;
  const auto matrix = random_rows<double>(nodes, nodes, nodes, [](Index) { return 16; });
  REQUIRE(detail::strips_may_pay(matrix, nodes, width));
  const Matrix<double> x = random_matrix(nodes, 1, 2) * random_matrix(1, width, 3);
  const auto product = [&] {
    Matrix<double> y = unwritten<double>(nodes, width);
    detail::multiply_sparse(matrix, const_view(x), view(y));
    return y;
  };
  Matrix<double> by_rows;
  double* strip = nullptr;
  {
    const detail::HeldStrip<double> held(x.size());
    strip = held.data();
    REQUIRE(strip != nullptr);
    *strip = 0;
    std::thread([&] { by_rows = product(); }).join();
    CHECK(*strip == 0);
  }
  detail::strip_memory().races = {};  // A new race starts with strips.
  CHECK((product() == by_rows));
  CHECK(*strip == x(0, width - 1));  // The last strip is that one column.

  CHECK((product() == by_rows));
  *strip = 0;
  CHECK((product() == by_rows));
  CHECK(*strip == 0);  // The third turn is the rows'.
}

}  // namespace graphonet::test::sparse_kernel_tests
