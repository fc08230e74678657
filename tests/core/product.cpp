#include <array>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/core/detail/reduce_rows.hpp>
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

/// Rows, depth and width: empty, ragged against every pack and tile, and enough to share out
/// or to copy.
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
                                                        {30, 1, 32},
                                                        {8200, 2, 64}});
}

TEMPLATE_TEST_CASE("the tall product agrees with its definition", "", float, double) {
  using T = TestType;
  const auto [rows, depth, width] = GENERATE(shapes());
  const bool transposed = GENERATE(false, true);
  CAPTURE(rows, depth, width, transposed);
  const Matrix<T> x = random_matrix<T>(rows, depth, 1);
  const Matrix<T> w = random_matrix<T>(depth, width, 2);
  const Matrix<T> stored = transposed ? Matrix<T>(w.transpose()) : w;
  const Matrix<T> bias = random_matrix<T>(1, width, 3);
  const Matrix<T> start = random_matrix<T>(rows, width, 4);
  detail::Buffer<T> memory;
  const auto packed = detail::pack_weights(stored.data(), depth, width, transposed, memory);
  // It starts from nothing, from a row, or from the output itself.
  const auto product = [&](const T* row, bool adds) -> Matrix<double> {
    Matrix<T> y = start;
    std::array upcoming{detail::Prefetcher(x.data(), x.size())};
    detail::multiply_by_weights(x.data(), x.rows(), packed, adds ? y.data() : row,
                                adds ? y.cols() : 0, y.data(), upcoming);
    return y.template cast<double>();
  };
  Matrix<double> sum = times(x.template cast<double>(), w.template cast<double>());
  CHECK(distance(product(nullptr, false), sum) <= rounding<T>);
  CHECK(distance(product(nullptr, true), sum + start.template cast<double>()) <= rounding<T>);
  sum.rowwise() += bias.row(0).template cast<double>();
  CHECK(distance(product(bias.data(), false), sum) <= rounding<T>);
}

TEMPLATE_TEST_CASE("a sum over rows agrees with its definition, on any threads", "", float,
                   double) {
  using T = TestType;
  const auto [rows, height, width] = GENERATE(shapes());
  CAPTURE(rows, height, width);
  const Matrix<T> a = random_matrix<T>(rows, height, 1);
  const Matrix<T> b = random_matrix<T>(rows, width, 2);
  detail::Buffer<T> scratch;
  std::vector<Matrix<T>> results;
  for (const int threads : {1, 2, 5}) {
    const ThreadScope scope(threads);
    Matrix<T>& out = results.emplace_back(random_matrix<T>(height, width, 3));
    detail::reduce_rows(a.rows(), out.size(), out.data(), out.size(), scratch,
                        [&](Index begin, Index end, T* sums) {
                          detail::add_transposed_product(a.data() + begin * a.cols(), a.cols(),
                                                         b.data() + begin * b.cols(), b.cols(),
                                                         end - begin, sums, {});
                        });
    CHECK((out == results.front()));
  }
  CHECK(distance(results.front(), times(a.transpose().template cast<double>(),
                                        b.template cast<double>())) <= rounding<T>);
}

}  // namespace graphonet::test::product_tests
