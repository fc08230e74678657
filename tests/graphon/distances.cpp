#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/cut_norm.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <limits>
#include <numbers>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::distances_tests {

constexpr ConstantGraphon zero{0};

void check_refined(const Refined<double>& found, double exact) {
  CHECK(found.converged);
  CHECK_THAT(found.value, near(exact, found.error + 1e-12));
}

TEST_CASE("Distances have their closed forms") {
  const auto minimum = [](double u, double v) { return std::min(u, v); };
  check_refined(l1_distance(minimum, ProductGraphon{}), 1.0 / 12);
  check_refined(l2_distance(minimum, ProductGraphon{}), std::sqrt(1.0 / 90));
  // min(u, v) − uv is the Brownian bridge's covariance.
  check_refined(operator_norm_distance(ProductGraphon{}, minimum), std::pow(std::numbers::pi, -2));
  check_refined(l1_distance(ProductGraphon{}, ConstantGraphon{0.5}, {.tolerance = 1e-4}),
                0.125 + std::log(2) / 4);
  CHECK(operator_norm_distance(minimum, minimum).value == 0);
}

TEST_CASE("Distances between step functions are exact, on the breaks of both") {
  // They differ by 1 on [0, ½)² less [0, ¼)².
  const Matrix<double> corner{{1, 0}, {0, 0}};
  const BlockGraphon a(corner);
  const BlockGraphon b(corner, {1, 3});
  CHECK(l1_distance(a, b).error == 0);
  check_refined(l1_distance(a, b), 3.0 / 16);
  check_refined(l2_distance(a, b), std::sqrt(3.0) / 4);
  check_refined(operator_norm_distance(a, b), std::numbers::phi / 4);
  CHECK(cut_norm_distance(b, a).lower == 3.0 / 16);
  CHECK(cut_norm_distance(b, a).upper == 3.0 / 16);
}

/// Tries every pair of sets of blocks.
double brute_force(const Matrix<double>& masses) {
  const Index k = masses.rows();
  const Matrix<double> sets = Matrix<double>::NullaryExpr(
      Index{1} << k, k,
      [](Index set, Index block) { return static_cast<double>(set >> block & 1); });
  const Matrix<double> rows = sets.lazyProduct(masses);
  return rows.lazyProduct(sets.transpose()).cwiseAbs().maxCoeff();
}

TEST_CASE("The cut norm is the brute-force value, and its bounds enclose that") {
  Random random(Key{1});
  for (int trial = 0; trial < 48; ++trial) {
    const Index k = 1 + trial % 8;
    CAPTURE(trial, k);
    const auto chances = [&] {
      const Matrix<double> p = Matrix<double>::NullaryExpr(k, k, [&] { return random.uniform(); });
      return Matrix<double>((p + p.transpose()) / 2);
    };
    Vector<double> lengths = Vector<double>::NullaryExpr(k, [&] { return random.uniform(0.1, 1); });
    lengths /= lengths.sum();
    const BlockGraphon a(chances(), {lengths.begin(), lengths.end()});
    const BlockGraphon b(chances(), {lengths.begin(), lengths.end()});
    const double exact = brute_force(
        lengths.asDiagonal() * (a.probabilities() - b.probabilities()) * lengths.asDiagonal());

    const CutNorm tried = cut_norm_distance(a, b);
    CHECK(tried.lower == tried.upper);
    CHECK_THAT(tried.lower, near(exact, 1e-14));
    const CutNorm bounds = cut_norm_distance(a, b, {.exact_blocks = 0});
    CHECK(bounds.lower <= exact + 1e-14);
    CHECK(bounds.upper >= exact - 1e-14);
    CHECK(bounds.lower >= 0.9 * exact);
    CHECK(bounds.upper <= 2 * exact);
  }
}

TEST_CASE("The cut norm of a smooth difference is enclosed") {
  // The difference is f(u)·f(v)/2 for f = 2u − 1, whose positive part has the integral ¼.
  const auto saddle = [](double u, double v) { return 0.5 + (2 * u - 1) * (2 * v - 1) / 2; };
  const CutNorm bounds = cut_norm_distance(saddle, ConstantGraphon{0.5});
  CHECK_THAT(bounds.lower, near(1.0 / 32, 1e-12));
  CHECK_THAT(bounds.upper, near(1.0 / 24, 1e-4));
  CHECK_THAT(cut_norm_distance(ProductGraphon{}, zero).upper, near(0.25, 1e-12));
  CHECK((cut_norm_distance(zero, zero).certified && !bounds.certified));
  CHECK_THROWS_WITH(cut_norm_distance(saddle, zero, {.refinement = {.max_nodes = 40}}),
                    says("at least 64"));
  CHECK_THROWS_WITH(cut_norm_distance(zero, zero, {.exact_blocks = 31}), says("31"));
  const Index largest = std::numeric_limits<Index>::max();
  CHECK_THROWS_WITH(cut_norm_distance(saddle, zero, {.starts = largest}),
                    says("starts = " + std::to_string(largest)));
}

TEST_CASE("A sample is near its graphon in the cut norm, but not in L1") {
  const ConstantGraphon half{0.5};
  const InducedGraphon drawn(sample(half, 200, Key{2}).adjacency());
  CHECK_THAT(l1_distance(drawn, half).value, near(0.5, 1e-12));
  const CutNorm bounds = cut_norm_distance(drawn, half);
  CHECK(bounds.upper < 0.04);
  CHECK(bounds.lower > 0.01);
}

}  // namespace graphonet::test::distances_tests
