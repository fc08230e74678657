#include <graphonet/core/detail/product.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::product_tests {

/// A·B from its definition.
Matrix<double> times(const Matrix<double>& a, const Matrix<double>& b) {
  Matrix<double> c = Matrix<double>::Zero(a.rows(), b.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index k = 0; k < a.cols(); ++k) {
      c.row(i) += a(i, k) * b.row(k);
    }
  }
  return c;
}

/// `count` random matrices, one below the other.
template <Real T>
struct Blocks {
  Blocks(Index count, Index rows, Index cols, std::uint64_t seed)
      : all(random_matrix<T>(count * rows, cols, seed)),
        stack{{all.data(), rows, cols}, all.data() + rows * cols, count} {}
  Matrix<double> operator[](Index k) const {
    const Index rows = stack.first.rows();
    return all.middleRows(k % stack.count * rows, rows).template cast<double>();
  }
  Matrix<T> all;
  detail::Stack<T> stack;
};

/// Rows, depth and width: empty, ragged against every pack and tile, and enough to share out,
/// to copy or to fetch ahead.
auto shapes() {
  return Catch::Generators::table<Index, Index, Index>({{0, 3, 2},
                                                        {1, 1, 1},
                                                        {5, 0, 3},
                                                        {7, 3, 17},
                                                        {49, 9, 8},
                                                        {65, 16, 70},
                                                        {70, 65, 131},
                                                        {9, 30, 5},
                                                        {1100, 13, 33},
                                                        {8200, 2, 64}});
}

/// What `compute` leaves in a copy of `start`, which must not depend on the number of threads.
template <Real T>
Matrix<T> on_any_threads(const Matrix<T>& start,
                         const std::function<void(View<T>, detail::Buffer<T>&)>& compute) {
  detail::Buffer<T> scratch;
  std::vector<Matrix<T>> results;
  for (const int threads : {1, 2, 5}) {
    const ThreadScope scope(threads);
    compute(view(results.emplace_back(start)), scratch);
    CHECK((results.back() == results.front()));
  }
  return results.front();
}

TEMPLATE_TEST_CASE("the tall product agrees with its definition", "", float, double) {
  using T = TestType;
  const auto [rows, depth, width] = GENERATE(shapes());
  const Index count = GENERATE(1, 5);
  const bool transpose = GENERATE(false, true);
  CAPTURE(rows, depth, width, count, transpose);
  const Blocks<T> a(count, rows, depth, 1);
  const Blocks<T> b(count, transpose ? width : depth, transpose ? depth : width, 2);
  const Matrix<T> bias = random_matrix<T>(1, width, 3);
  const Matrix<T> start = random_matrix<T>(rows, width, 4);
  Matrix<double> sum = Matrix<double>::Zero(rows, width);
  for (Index k = 0; k < count; ++k) {
    sum += times(a[k], transpose ? Matrix<double>(b[k].transpose()) : b[k]);
  }
  const auto product = [&](const T* row, bool accumulate) -> Matrix<double> {
    const auto compute = [&](View<T> out, detail::Buffer<T>& scratch) {
      detail::multiply(a.stack, b.all.data(), out, scratch,
                       {.transpose = transpose, .bias = row, .accumulate = accumulate});
    };
    return on_any_threads<T>(start, compute).template cast<double>();
  };
  CHECK(distance(product(nullptr, false), sum) <= rounding<T>);
  CHECK(distance(product(nullptr, true), sum + start.template cast<double>()) <= rounding<T>);
  sum.rowwise() += bias.row(0).template cast<double>();
  CHECK(distance(product(bias.data(), false), sum) <= rounding<T>);
}

TEMPLATE_TEST_CASE("sums over rows agree with their definitions", "", float, double) {
  using T = TestType;
  const auto [rows, height, width] = GENERATE(shapes());
  const auto [a_count, b_count] = GENERATE(table<Index, Index>({{3, 1}, {1, 3}, {3, 3}}));
  CAPTURE(rows, height, width, a_count, b_count);
  const Blocks<T> a(a_count, rows, height, 1);
  const Blocks<T> b(b_count, rows, width, 2);

  const Matrix<T> products =
      on_any_threads<T>(random_matrix<T>(3 * height, width, 3), [&](View<T> out, auto& scratch) {
        detail::multiply_transposed(a.stack, b.stack, out.data(), scratch);
      });
  for (Index k = 0; k < 3; ++k) {
    CHECK(distance(products.middleRows(k * height, height), times(a[k].transpose(), b[k])) <=
          rounding<T>);
  }
  const Matrix<T> sums = on_any_threads<T>(
      random_matrix<T>(1, width, 4),
      [&](View<T> out, auto& scratch) { detail::sum_rows(b.stack.first, out.data(), scratch); });
  CHECK(distance(sums, times(Matrix<double>::Ones(1, rows), b[0])) <= rounding<T>);
}

}  // namespace graphonet::test::product_tests
