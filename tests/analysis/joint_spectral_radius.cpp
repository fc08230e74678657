#include <cmath>
#include <graphonet/analysis/detail/jsr/double_double.hpp>
#include <graphonet/analysis/detail/jsr/invariant_polytope.hpp>
#include <graphonet/analysis/detail/jsr/product_tree.hpp>
#include <graphonet/analysis/joint_spectral_radius.hpp>
#include <numbers>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::joint_spectral_radius_tests {

using M = Matrix<double>;
using Set = std::vector<M>;

constexpr double phi = std::numbers::phi;
constexpr double forever = std::numeric_limits<double>::infinity();

Set golden_pair() { return {M{{1, 1}, {0, 1}}, M{{1, 0}, {1, 1}}}; }

/// ρ(product)^{1/length}, by Gelfand's formula.
double growth(const Set& set, const std::vector<Index>& product) {
  M power = M::Identity(set[0].rows(), set[0].rows());
  for (const Index letter : product) {
    power = power * set[letter];
  }
  double log_radius = 0;
  for (int j = 0; j < 50 && power.norm() > 0; ++j) {
    log_radius += std::ldexp(std::log(power.norm()), -j);
    power.normalize();
    power = power * power;
  }
  return power.norm() == 0 ? 0 : std::exp(log_radius / static_cast<double>(product.size()));
}

/// The same set in a basis of integer vectors, so that integer entries stay exact.
Set disguised(Set set) {
  for (M& matrix : set) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      const Index j = (i + 1) % matrix.rows();
      matrix.row(i) += matrix.row(j);
      matrix.col(j) -= matrix.col(i);
    }
  }
  return set;
}

/// Checks that the search converges on an interval that meets [low, high].
JsrBounds check_closes(const Set& set, double low, double high, double tolerance = 1e-3) {
  JsrBounds bounds =
      joint_spectral_radius(set, {.tolerance = tolerance, .max_seconds = forever, .max_work = 1e9});
  CAPTURE(bounds.lower, bounds.upper, low);
  CHECK(bounds.converged);
  CHECK(bounds.upper <= bounds.lower * (1 + tolerance));
  CHECK(bounds.lower <= high);
  CHECK(bounds.upper >= low);
  return bounds;
}

TEST_CASE("published joint spectral radii are met, with their products") {
  const auto check = [](const Set& set, double low, double high, Index length) {
    const JsrBounds bounds = check_closes(set, low, high, 1e-6);
    CHECK(std::ssize(bounds.product) == length);
    CHECK_THAT(bounds.lower, near(growth(set, bounds.product), 1e-9));
  };
  // Blondel, Theys and Vladimirov 2003.
  check(golden_pair(), phi, phi, 2);
  // Gripenberg 1996.
  check({M{{0.6, 0}, {0.2, 0.6}}, M{{0.6, -0.6}, {0, -0.2}}}, 0.6596789, 0.6596924, 13);
  // Parrilo and Jadbabaie 2008: in the first, no ellipsoid does better than √2.
  check({M{{1, 0}, {1, 0}}, M{{0, 1}, {0, -1}}}, 1, 1, 1);
  check({M{{0, 1, 7, 4}, {1, 6, -2, -3}, {-1, -1, -2, -6}, {3, 0, 9, 1}},
         M{{-3, 3, 0, -2}, {-2, 1, 4, 9}, {4, -3, 1, 1}, {1, -5, -1, -2}},
         M{{1, 4, 5, 10}, {0, 5, 1, -4}, {0, -1, 4, 6}, {-1, 5, 0, 1}}},
        8.914964, 8.914965, 2);
}

TEST_CASE("a best product of 119 factors is found") {
  // B·Aᵏ has the eigenvalue c·k, and with c = e^{1 + 1/n}/n its root is largest at k = n.
  constexpr double n = 118;
  const Set set{M{{1, 1}, {0, 1}}, M{{0, 0}, {std::exp(1 + 1 / n) / n, 0}}};
  const double radius = std::exp(1 / n);
  CHECK(check_closes(set, radius - 1e-14, radius + 1e-14, 1e-7).product.size() == 119);
}

TEST_CASE("triangular and nilpotent sets are exact") {
  const JsrBounds triangular = check_closes({M{{2, 9}, {0, 1}}, M{{1, 7}, {0, -3}}}, 3, 3);
  CHECK((triangular.lower == 3 && triangular.upper == 3));
  CHECK(triangular.product == std::vector<Index>{1});
  const Set strict{M{{0, 1, 2}, {0, 0, 3}, {0, 0, 0}}, M{{0, -5, 0.25}, {0, 0, 7}, {0, 0, 0}}};
  for (const Set& set : {strict, disguised(strict), Set{M::Zero(2, 2)}}) {
    CHECK(check_closes(set, 0, 0).upper == 0);
  }
  // Each is nilpotent, but not the pair.
  check_closes({M{{0, 1}, {0, 0}}, M{{0, 0}, {1, 0}}}, 1, 1);
  CHECK(joint_spectral_radius({M{{1, 1}, {-1, -1 + 0x1p-50}}}, {.max_work = 1e6}).upper >= 0x1p-25);
}

TEST_CASE("rounding does not carry a defective eigenvalue past the radius") {
  for (Index n = 2; n <= 5; ++n) {
    M jordan = M::Identity(n + 1, n + 1);
    jordan.diagonal(1).setOnes();
    jordan(n, n) = -0.5;
    check_closes(disguised({jordan}), 1, 1);
  }
}

TEST_CASE("precise products keep the digits that double loses") {
  using detail::jsr::DoubleDoubleMatrix;
  const DoubleDoubleMatrix a(Eigen::MatrixXd{{1 + 0x1p-30, 0x1p-80}, {0, 1}});
  const DoubleDoubleMatrix b(Eigen::MatrixXd{{1 - 0x1p-30, 0}, {1, 1}});
  const DoubleDoubleMatrix product = a * b;
  CHECK(product.high(0, 0) == 1);
  CHECK(product.low(0, 0) == 0x1p-80 - 0x1p-60);
  CHECK(multiply_add(-product, DoubleDoubleMatrix(Eigen::MatrixXd::Identity(2, 2)), product)
            .high.isZero(0));
}

TEST_CASE("a reducible set is bounded, whether or not its blocks show") {
  Set set;
  for (const M& golden : golden_pair()) {
    M& matrix = set.emplace_back(M::Zero(4, 4));
    matrix << golden, M{{1, -2}, {3, 1}}, M::Zero(2, 2), golden;
  }
  check_closes(set, phi, phi);
  check_closes(disguised(set), phi, phi);
}

TEST_CASE("rotations in a skewed basis have the radius of their scale") {
  Set set;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const M u = random_matrix(9, 1, seed).normalized();
    const M v = random_matrix(9, 1, seed + 9).normalized();
    const M identity = M::Identity(9, 9);
    set.emplace_back(3 * (identity - 2 * u * u.transpose()) * (identity - 2 * v * v.transpose()));
  }
  check_closes(disguised(set), 3 - 1e-12, 3 + 1e-12);
}

TEST_CASE("neither scale, nor repeats, nor the matrices' type matter") {
  for (const double scale : {0x1p-1060, 0x1p-600, 0x1p1020}) {
    check_closes({scale * golden_pair()[0], scale * golden_pair()[1]}, scale * phi, scale * phi);
  }
  check_closes({M{{1, 0x1p1000}, {0, 1}}, M{{1, 0}, {0x1p-1000, 1}}}, phi, phi);
  CHECK(joint_spectral_radius({M::Constant(2, 2, 1.5e308)}).upper == forever);

  Set many{M::Zero(2, 2), golden_pair()[0], -golden_pair()[0]};
  for (int k = 0; k <= 200; ++k) {
    many.emplace_back(k / 200.0 * golden_pair()[1] + (1 - k / 200.0) / 2 * golden_pair()[0]);
  }
  CHECK(check_closes(many, phi, phi).product == std::vector<Index>{1, 203});
  CHECK_THAT(joint_spectral_radius(std::vector{Eigen::Matrix2f{{3, -4}, {4, 3}}}).lower,
             near(5, 1e-12));
}

/// Every third has no negative entry.
Set random_set(std::uint64_t seed) {
  Set set;
  const auto n = static_cast<Index>(2 + seed % 4);
  for (std::uint64_t k = 0; k < 2 + seed % 2; ++k) {
    set.emplace_back(random_matrix(n, n, 10 * seed + k).cwiseMax(seed % 3 == 0 ? 0.0 : -9.0));
  }
  return set;
}

TEST_CASE("wherever the budget ends, the interval holds every product's growth") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Set set = random_set(seed);
    Random random(Key{seed});
    double attained = growth(set, check_closes(set, 0, forever).product);
    for (std::size_t trial = 0; trial < 12; ++trial) {
      std::vector<Index> product(1 + trial / 2);
      std::ranges::generate(product, [&] { return random.below(std::ssize(set)); });
      attained = std::max(attained, growth(set, product));
    }
    for (const double work : {0.0, 1e4, 1e5, 3e5, 1e6}) {
      const JsrBounds bounds = joint_spectral_radius(set, {.tolerance = 1e-9, .max_work = work});
      CHECK(bounds.upper >= attained * (1 - 1e-12));
      CHECK(bounds.lower <= growth(set, bounds.product) * (1 + 1e-12));
    }
  }
  const JsrBounds at_once = joint_spectral_radius(golden_pair(), {.max_seconds = 0});
  CHECK((!at_once.converged && at_once.lower <= phi && phi <= at_once.upper));
}

TEST_CASE("the tree and the polytope each close alone, and never fall below a product") {
  namespace jsr = detail::jsr;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const Set set = random_set(seed);
    const JsrBounds known = check_closes(set, 0, forever);
    const jsr::Family family{{set.begin(), set.end()}};
    jsr::Budget budget(forever, forever);
    jsr::BestProduct best(family, 1e-9);
    jsr::ProductTree tree(family);
    jsr::InvariantPolytope polytope(family, 1.01 * known.upper, 0.01, {0});
    jsr::InvariantPolytope too_low(family, 0.98 * known.lower, 0.01, known.product);
    const double goal = 1.05 * known.upper;
    for (int turn = 0; turn < 2000 && std::max(tree.bound(), polytope.bound()) > goal; ++turn) {
      tree.advance(0, best, budget, budget.spent() + 1e4);
      polytope.advance(0, best, budget, budget.spent() + 1e4);
      too_low.advance(0, best, budget, budget.spent() + 1e4);
      CHECK(std::min({tree.bound(), polytope.bound(), too_low.bound()}) >= known.lower);
    }
    CHECK(std::max(tree.bound(), polytope.bound()) <= goal);
    CHECK(best.growth() <= known.upper);
  }
}

TEST_CASE("the joint spectral radius refuses bad sets and options") {
  CHECK_THROWS_WITH(joint_spectral_radius(Set{}), says("at least one matrix"));
  CHECK_THROWS_WITH(joint_spectral_radius(Set{M()}), says("matrix 0 is 0 x 0"));
  CHECK_THROWS_WITH(joint_spectral_radius(Set{M::Ones(2, 3)}), says("square"));
  CHECK_THROWS_WITH(joint_spectral_radius(Set{M::Ones(2, 2), M::Ones(3, 3)}),
                    says("matrix 1 is 3 x 3") && says("2 x 2"));
  CHECK_THROWS_WITH(joint_spectral_radius(Set{M::Constant(1, 1, NAN)}), says("finite"));
  CHECK_THROWS_WITH(joint_spectral_radius(golden_pair(), {.tolerance = 0}), says("tolerance is 0"));
  CHECK_THROWS_WITH(joint_spectral_radius(golden_pair(), {.max_seconds = -1}), says("-1 seconds"));
}

}  // namespace graphonet::test::joint_spectral_radius_tests
