#include <graphonet/analysis/ergodicity.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::ergodicity_tests {

using Factors = std::vector<Matrix<double>>;

Matrix<double> random_stochastic(Index n, Index most_per_row, Random& random) {
  Matrix<double> p = Matrix<double>::Zero(n, n);
  for (Index row = 0; row < n; ++row) {
    for (Index left = random.below(most_per_row); left >= 0; --left) {
      p(row, random.below(n)) += random.uniform(0.2, 1);
    }
    p.row(row) /= p.row(row).sum();
  }
  return p;
}

TEST_CASE("Dobrushin's coefficient is half the largest distance between rows") {
  CHECK_THAT(dobrushin_coefficient(Matrix<double>{{0.9, 0.1}, {0.25, 0.75}}), near(0.65, 1e-15));
  Random random(Key{1});
  for (Index trial = 0; trial < 20; ++trial) {
    Matrix<double> p = 0.7 * random_stochastic(20, 2 + 3 * (trial % 2) * trial, random);
    p.col(0).array() += 0.3;
    double largest = 0;
    for (Index i = 0; i < p.rows(); ++i) {
      largest = std::max(largest, (p.rowwise() - p.row(i)).cwiseAbs().rowwise().sum().maxCoeff());
    }
    CHECK_THAT(dobrushin_coefficient(p), near(largest / 2, 1e-14));
  }
}

TEST_CASE("the gap of a product keeps its order and its digits") {
  const Matrix<double> gather{{1, 0, 0}, {1, 0, 0}, {0, 0, 1}};
  const Matrix<double> pick{{1, 0, 0}, {0, 1, 0}, {0, 1, 0}};
  CHECK(dobrushin_gap(Factors{gather, pick}) == 1);
  CHECK(dobrushin_gap(Factors{pick, gather}) == 0);
  const Matrix<double> sticky{{1, 1e-40}, {1e-40, 1}};
  CHECK_THAT(dobrushin_gap(Factors{sticky, sticky, sticky}), near(6e-40, 1e-54));
}

TEST_CASE("a product is ergodic exactly when a high power of it has overlapping rows") {
  Random random(Key{2});
  Index ergodic = 0;
  for (Index trial = 0; trial < 200; ++trial) {
    Factors factors;
    for (Index t = 0; t <= trial % 3; ++t) {
      factors.push_back(random_stochastic(5, 1 + trial % 2, random));
    }
    Factors repeated;
    for (int power = 0; power < 17; ++power) {
      repeated.insert(repeated.end(), factors.begin(), factors.end());
    }
    const bool found = check_ergodicity(factors).ergodic;
    CHECK(found == (dobrushin_gap(repeated) > 0));
    ergodic += found ? 1 : 0;
  }
  CHECK((ergodic > 20 && ergodic < 180));
}

TEST_CASE("the ergodicity check says why it fails") {
  const Matrix<double> swap{{0, 1}, {1, 0}};
  CHECK(check_ergodicity(Factors{swap}).period == 2);
  CHECK(check_ergodicity(Factors{swap}).rooted);
  CHECK_FALSE(check_ergodicity(Factors{swap, swap}).rooted);
  CHECK_THROWS_WITH(check_ergodicity(Factors{}), says("no factors"));
  CHECK_THROWS_WITH(check_ergodicity(Factors{swap, Matrix<double>::Identity(3, 3)}),
                    says("matrix 1 is 3 x 3"));
  CHECK_THROWS_WITH(check_ergodicity(Factors{2 * swap}), says("sums to 2"));
  CHECK_THROWS_WITH(dobrushin_coefficient(Matrix<double>{{2, -1}, {0, 1}}), says("negative"));
}

}  // namespace graphonet::test::ergodicity_tests
