#include <analysis/small_graphs.hpp>
#include <cmath>
#include <graphonet/analysis/mixing.hpp>
#include <graphonet/analysis/smoothness.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::smoothness_tests {

/// A 40-row matrix with the given singular values.
Matrix<double> with_singular_values(const Vector<double>& sigma) {
  const auto reflection = [](Index n, std::uint64_t seed) -> Matrix<double> {
    const Matrix<double> v = random_matrix(n, 1, seed).normalized();
    return Matrix<double>::Identity(n, n) - 2 * v * v.transpose();
  };
  const Matrix<double> left = reflection(40, 1).leftCols(sigma.size()) * sigma.asDiagonal();
  return left * reflection(sigma.size(), 2);
}

TEST_CASE("the measures of a small signal match their definitions") {
  const Matrix<double> x{{1, 0}, {0, 2}, {0, 2}};
  const Smoothness s = measure_smoothness(looped_path(3), x);
  CHECK_THAT(s.norm, near(3, 1e-15));
  CHECK_THAT(s.mu, near(std::sqrt(10.0 / 3), 1e-15));
  CHECK_THAT(s.relative_mu, near(std::sqrt(10.0 / 27), 1e-15));
  CHECK_THAT(s.dirichlet_energy.value(), near(10.0 / 3, 1e-14));
  CHECK_THAT(s.cosine_distance, near(0.5, 1e-15));
  CHECK_THAT(s.numerical_rank, near(9.0 / 8, 1e-14));
  const double p = 1 / (1 + std::sqrt(8.0));
  CHECK_THAT(s.effective_rank, near(std::pow(p, -p) * std::pow(1 - p, p - 1), 1e-14));
  const Matrix<double> laplacian =
      dense(normalize(looped_path(3), Normalization::normalized_laplacian));
  const double quadratic = x.cwiseProduct(laplacian * x).sum();
  CHECK_THAT(s.rayleigh_quotient, near(quadratic / 9, 1e-15));
  CHECK_THAT(s.normalized_dirichlet_energy.value(), near(2 * quadratic / 3, 1e-14));

  CHECK(mu(x) == s.mu);
  CHECK(relative_mu(x) == s.relative_mu);
  CHECK(rounding_floor(x) == s.rounding_floor);
  CHECK(dirichlet_energy(looped_path(3), x).root == s.dirichlet_energy.root);
  CHECK(normalized_dirichlet_energy(looped_path(3), x).root == s.normalized_dirichlet_energy.root);
  CHECK(rayleigh_quotient(looped_path(3), x) == s.rayleigh_quotient);
  CHECK(cosine_distance(looped_path(3), x) == s.cosine_distance);
  CHECK_THAT(numerical_rank(x), near(s.numerical_rank, 1e-14));
  CHECK(effective_rank(x) == s.effective_rank);
}

TEST_CASE("the measures take any Eigen matrix") {
  const Eigen::Matrix<int, 3, 2> x{{1, 0}, {0, 2}, {0, 2}};
  const double expected = std::sqrt(10.0 / 3);
  CHECK_THAT(mu(x), near(expected, 1e-15));
  CHECK_THAT(mu(x.cast<float>().array() + 5), near(expected, 1e-15));
  CHECK_THAT(mu(Eigen::SparseMatrix<float>(x.cast<float>().sparseView())), near(expected, 1e-15));
}

TEST_CASE("the measures neither underflow nor overflow") {
  const Matrix<double> x = random_matrix(6, 3, 1);
  const Smoothness plain = measure_smoothness(looped_path(6), x);
  for (const double scale : {1e-300, 1e-170, 1e170, 1e300}) {
    const Smoothness s = measure_smoothness(looped_path(6), Matrix<double>(x * scale));
    CHECK_THAT(s.mu / scale, near(plain.mu, 1e-14));
    CHECK_THAT(s.relative_mu, near(plain.relative_mu, 1e-14));
    CHECK_THAT(s.dirichlet_energy.log10() - 2 * std::log10(scale),
               near(plain.dirichlet_energy.log10(), 1e-12));
    CHECK_THAT(s.rayleigh_quotient, near(plain.rayleigh_quotient, 1e-14));
    CHECK_THAT(s.cosine_distance, near(plain.cosine_distance, 1e-14));
    CHECK_THAT(s.effective_rank, near(plain.effective_rank, 1e-13));
  }
  CHECK_THAT(mu(Matrix<float>((x * 1e-30).cast<float>())) * 1e30, near(plain.mu, 1e-6));
  const Matrix<double> faint{{1, 1e-200}, {1, -1e-200}};
  CHECK_THAT(mu(faint) * 1e200, near(std::sqrt(2.0), 1e-15));
  CHECK_THAT(dirichlet_energy(looped_path(2), faint).root * 1e200, near(2, 1e-15));
  CHECK_THAT(cosine_distance(looped_path(2), Matrix<double>{{1, 0}, {1, 1e-12}}),
             near(5e-25, 1e-35));
}

TEST_CASE("consensus and zero have exact measures") {
  const Matrix<double> same = random_matrix(1, 4, 2).replicate(7, 1);
  const Smoothness s = measure_smoothness(looped_path(7), same);
  CHECK(s.mu == 0);
  CHECK(s.dirichlet_energy.value() == 0);
  CHECK(s.effective_rank == 1);
  const Smoothness zero =
      measure_smoothness(looped_path(7), Matrix<double>(Matrix<double>::Zero(7, 2)));
  CHECK(zero.relative_mu + zero.cosine_distance + zero.numerical_rank + zero.effective_rank == 0);
  CHECK(zero.rounding_floor == 1);
}

TEST_CASE("the effective rank sees singular values that the Gram matrix loses") {
  const Vector<double> sigma{{1, 1e-3, 1e-9, 1e-10, 1e-12}};
  const Vector<double> p = sigma / sigma.sum();
  const double expected = std::exp(-p.dot(p.array().log().matrix()));
  const Matrix<double> x = with_singular_values(sigma);
  CHECK_THAT(effective_rank(x), near(expected, 1e-11));
  CHECK_THAT(effective_rank(Matrix<double>(x.transpose())), near(expected, 1e-11));
}

TEST_CASE("the projection has orthonormal rows orthogonal to 1") {
  const Matrix<double> identity = Matrix<double>::Identity(6, 6);
  const Matrix<double> b = project_disagreement(identity);
  CHECK(distance(b * b.transpose(), Matrix<double>::Identity(5, 5)) < 1e-15);
  CHECK(b.rowwise().sum().norm() < 1e-15);
  const Matrix<double> x = random_matrix(6, 6, 3);
  const Matrix<double> projected = project_disagreement(x);
  CHECK(distance(projected, b * x) < 1e-14);
  CHECK_THAT(projected.norm(), near(mu(x), 1e-14));
  CHECK(distance(lift_disagreement(projected), b.transpose() * projected) < 1e-14);
  CHECK(distance(restrict_to_disagreement(x), projected * b.transpose()) < 1e-14);
}

TEST_CASE("the fit finds the walk's rate, and stops where rounding takes over") {
  for (const Index nodes : {4, 24}) {
    const Graph<double> graph = looped_path(nodes);
    const AnyShift<float> walk(normalize(graph, Normalization::random_walk));
    Matrix<float> x = Vector<float>::LinSpaced(nodes, 1, 3);
    std::vector<Smoothness> layers;
    for (int t = 0; t < 4000; ++t) {
      layers.push_back(
          {.mu = mu(x), .relative_mu = relative_mu(x), .rounding_floor = rounding_floor(x)});
      x = walk * x;
    }
    const DecayFit fit = fit_decay(layers);
    const double gap = 1 - walk_mixing(graph).lambda;
    CHECK_THAT(1 - fit.rate, near(gap, gap / 100));
    CHECK(fit.r_squared > 0.9999);
    CHECK(fit.floor_layer == fit.points);
  }
}

TEST_CASE("the fit tells shrinking from smoothing, and stops at underflow") {
  Matrix<float> x = random_matrix<float>(5, 2, 4);
  std::vector<Smoothness> layers;
  for (int t = 0; t < 60; ++t, x /= 10) {
    layers.push_back(
        {.mu = mu(x), .relative_mu = relative_mu(x), .rounding_floor = rounding_floor(x)});
  }
  const DecayFit fit = fit_decay(layers);
  CHECK_THAT(fit.rate, near(0.1, 1e-7));
  CHECK_THAT(fit.relative_rate, near(1, 1e-6));
  CHECK_THAT(fit.floor_layer.value_or(0), near(37, 1));
  CHECK_FALSE(fit_decay(std::span(layers).first(30)).floor_layer);
  CHECK(std::isnan(fit_decay(std::span(layers).first(1)).rate));
  layers[0].mu = layers[0].relative_mu = 0;
  CHECK_THAT(fit_decay(layers).rate, near(0.1, 1e-7));
}

TEST_CASE("the measures refuse what they cannot measure") {
  CHECK_THROWS_WITH(mu(Matrix<double>(0, 3)), says("0 x 3") && says("empty"));
  CHECK_THROWS_WITH(mu(Matrix<double>{{1, NAN}}), says("column 1") && says("finite"));
  CHECK_THROWS_WITH(dirichlet_energy(looped_path(3), random_matrix(4, 1, 1)), says("4 rows"));
  CHECK_THROWS_WITH(dirichlet_energy(from_edges<double>(2, {{0, 1, -2}}), random_matrix(2, 1, 1)),
                    says("weight -2"));
  CHECK_THROWS_WITH(restrict_to_disagreement(random_matrix(2, 3, 1)), says("square"));
  CHECK_THROWS_WITH(fit_decay(std::vector<Smoothness>{{.mu = NAN}}), says("layer 0"));
}

}  // namespace graphonet::test::smoothness_tests
