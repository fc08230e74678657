#include <graphonet/shift/detail/bit_kernel.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::bit_kernel_tests {

struct Pattern {
  Pattern(Index rows, Index cols) : bits(rows, cols), matrix(Matrix<double>::Zero(rows, cols)) {
    Random random(Key{7});
    for (Index i = 0; i < matrix.size(); ++i) {
      if (random.bits() % 2 == 0) {
        bits.set(i / cols, i % cols);
        matrix.data()[i] = 1;
      }
    }
  }

  detail::BitRows bits;
  Matrix<double> matrix;
};

template <Real T>
Matrix<T> product(const detail::BitRows& bits, const Matrix<T>& x, int threads) {
  const ThreadScope scope(threads);
  Matrix<T> y = Matrix<T>::Constant(bits.rows(), x.cols(), std::numeric_limits<T>::quiet_NaN());
  detail::multiply_bits(bits, T{0.5}, const_view(x), view(y));
  return y;
}

template <Real T>
void check_product(const Pattern& pattern, Index width) {
  CAPTURE(pattern.bits.rows(), pattern.bits.cols(), width, sizeof(T));
  const Matrix<T> x = random_matrix<T>(pattern.bits.cols(), width, 1);
  const Matrix<T> y = product(pattern.bits, x, 1);
  const Matrix<double> expected = pattern.matrix.lazyProduct(x.template cast<double>()) / 2;
  CHECK(distance(y, expected) <= rounding<T>);
  CHECK((product(pattern.bits, x, 3) == y));
}

TEST_CASE("A 0/1 matrix of any shape multiplies a signal of any width") {
  for (const Index rows : {0, 1, 33}) {
    for (const Index cols : {1, 31, 32, 71}) {
      const Pattern pattern(rows, cols);
      for (Index width = 0; width <= 35; ++width) {
        check_product<float>(pattern, width);
        check_product<double>(pattern, width);
      }
    }
  }
  for (const Index rows : {detail::bit_block_rows, 2 * detail::bit_block_rows + 1}) {
    const Pattern tall(rows, 130);
    check_product<float>(tall, 17);
    check_product<double>(tall, 9);
  }
}

TEST_CASE("An infinite entry reaches only the rows that name it") {
  const Pattern pattern(40, 37);
  Matrix<float> x = Matrix<float>::Zero(37, 17);
  x.row(36).setConstant(std::numeric_limits<float>::infinity());
  const Matrix<float> y = product(pattern.bits, x, 1);
  for (Index row = 0; row < 40; ++row) {
    CHECK((y.row(row) == x.row(pattern.matrix(row, 36) == 1 ? 36 : 0)));
  }
}

TEST_CASE("Bits are counted, listed and transposed") {
  const Pattern pattern(45, 70);
  CHECK(pattern.bits.entries() == pattern.matrix.sum());
  CHECK(Matrix<double>(detail::to_eigen(detail::to_csr(pattern.bits, 3.0), 70)) ==
        3 * pattern.matrix);

  detail::BitTile tile{};
  std::copy_n(pattern.bits.panel(0), tile.size(), tile.begin());
  tile = detail::transposed(tile);
  Matrix<double> mirrored = Matrix<double>::Zero(32, 32);
  for (Index row = 0; row < 32; ++row) {
    detail::for_each_bit(tile[row], 0, [&](Index column) { mirrored(column, row) = 1; });
  }
  CHECK(mirrored == pattern.matrix.topLeftCorner(32, 32));
}

}  // namespace graphonet::test::bit_kernel_tests
