#include <cmath>
#include <graphonet/analysis/norms.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::norms_tests {

TEST_CASE("matrix norms match their closed forms at any scale") {
  for (const double scale : {1.0, 1e-250, 1e250}) {
    const Matrix<double> m = scale * Matrix<double>{{1, -2, 0}, {-3, 4, 0}};
    CHECK_THAT(operator_norm(m, 1) / scale, near(6, 1e-14));
    CHECK_THAT(operator_norm(m, INFINITY) / scale, near(7, 1e-14));
    CHECK_THAT(operator_norm(m) / scale, near(std::sqrt(15 + std::sqrt(221.0)), 1e-14));
    CHECK_THAT(entrywise_norm(m, 1, 1) / scale, near(10, 1e-14));
    CHECK_THAT(entrywise_norm(m, 2, 2) / scale, near(std::sqrt(30.0), 1e-14));
    CHECK_THAT(entrywise_norm(m, 2, 1) / scale, near(std::sqrt(10.0) + std::sqrt(20.0), 1e-14));
    CHECK_THAT(entrywise_norm(m, INFINITY, INFINITY) / scale, near(4, 1e-14));
  }
}

TEST_CASE("a stochastic matrix can have a spectral norm above 1") {
  CHECK_THAT(operator_norm(Matrix<double>{{0.9, 0.1}, {0.25, 0.75}}), near(1.0188, 5e-5));
}

TEST_CASE("sparse and dense matrices have the same norms, and the norms are equivalent") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Matrix<double> m = random_matrix(9, 16, seed).cwiseMax(0.5).array() - 0.5;
    const SparseMatrix<double> sparse = m.sparseView();
    CHECK_THAT(operator_norm(sparse), near(operator_norm(m), 1e-11));
    CHECK(operator_norm(sparse, 1) == operator_norm(m, 1));
    CHECK(operator_norm(m, INFINITY) / 4 <= operator_norm(m));
    CHECK(operator_norm(m) <= 3 * operator_norm(m, INFINITY));
  }
  CHECK(operator_norm(SparseMatrix<double>(3, 3)) == 0);
}

TEST_CASE("norms refuse bad exponents and bad matrices") {
  const Matrix<double> m{{1, 2}};
  CHECK_THROWS_WITH(operator_norm(m, 3), says("p = 3"));
  CHECK_THROWS_WITH(entrywise_norm(m, 0.5, 1), says("(0.5, 1)"));
  CHECK_THROWS_WITH(operator_norm(Matrix<double>(), 1), says("empty"));
  SparseMatrix<double> sparse(2, 2);
  sparse.insert(1, 0) = INFINITY;
  CHECK_THROWS_WITH(operator_norm(sparse), says("row 1, column 0"));
}

}  // namespace graphonet::test::norms_tests
