#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/graphon/spectrum.hpp>
#include <graphonet/graphon/template_graph.hpp>
#include <limits>
#include <numbers>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::spectrum_tests {

using std::numbers::pi;

double minimum(double u, double v) { return std::min(u, v); }

/// S·ψ = λ·ψ, and the ψ are orthonormal.
void check_pairs(const AnyShift<double>& shift, const Spectrum& found, double tolerance) {
  const Index count = found.values.size();
  CHECK(found.converged);
  CHECK(distance(shift * found.vectors, Matrix<double>(found.vectors * found.values.asDiagonal())) <
        tolerance);
  CHECK(distance(fourier_transform(found, found.vectors), Matrix<double>::Identity(count, count)) <
        1e-10);
}

TEST_CASE("Graphons with known spectra have them") {
  const auto product = graphon_eigenvalues(ProductGraphon{}, 3);
  CHECK(product.converged);
  CHECK(distance(product.value, Vector<double>{{1.0 / 3, 0, 0}}) < 1e-12);

  const auto constant = graphon_eigenvalues(ConstantGraphon{0.3}, 2);
  CHECK(constant.error == 0);
  CHECK(distance(constant.value, Vector<double>{{0.3, 0}}) < 1e-15);

  const auto brownian = graphon_eigenvalues(&minimum, 5, {.tolerance = 1e-8});
  CHECK(brownian.converged);
  for (int k = 0; k < 5; ++k) {
    CHECK_THAT(brownian.value[k] * std::pow((k + 0.5) * pi, 2), near(1, 1e-5));
  }

  const BlockGraphon bipartite(Matrix<double>{{0, 1}, {1, 0}}, {1, 4});
  CHECK(distance(graphon_eigenvalues(bipartite, 2).value, Vector<double>{{0.4, -0.4}}) < 1e-15);
}

TEST_CASE("Eigenfunctions are found at the nodes and at probes, and diagonalise the operator") {
  const auto q = quadrature<double>(&minimum, 256, {.probes = Vector<double>{{0, 0.37, 1}}});
  const Spectrum found = spectrum(q, 3);
  check_pairs(q, found, 1e-9);
  const auto exact = [](double u) -> Eigen::Array3d {
    return std::sqrt(2) * (Eigen::Array3d(0.5, 1.5, 2.5) * pi * u).sin();
  };
  CHECK(distance(found.vectors, sample_signal<double>(exact, q.latents())) < 1e-5);

  const Matrix<double> x =
      sample_signal<double>([&](double u) { return 2 * exact(u)[0] - exact(u)[2]; }, q.latents());
  const Matrix<double> coefficients = fourier_transform(found, x);
  CHECK(distance(coefficients, Vector<double>{{2, 0, -1}}) < 1e-5);
  CHECK(distance(inverse_fourier_transform(found, coefficients), x) < 1e-5);
  CHECK_THROWS_WITH(fourier_transform(found, coefficients), says("3 rows"));
  CHECK_THROWS_WITH(inverse_fourier_transform(found, x), says("3 eigenvalues"));
}

TEST_CASE("A sampled graph's spectrum agrees with the dense one, on any number of threads") {
  const auto graph =
      sample<double>([](double u, double v) { return std::abs(u - v); }, 300, Key{1});
  const Spectrum found = spectrum(graph, 6);
  check_pairs(graph, found, 1e-9);
  CHECK(distance(found.values, spectrum(graph, 100).values.head(6)) < 1e-10);
  CHECK(found.values[1] < 0);
  CHECK(distance(spectrum(graph.to_graph().cast<float>(), 6).values, found.values) < 1e-6);
  const ThreadScope threads(3);
  CHECK((spectrum(graph, 6).vectors == found.vectors));
}

TEST_CASE("Repeated eigenvalues are all found") {
  // Three cycles of 50 nodes: 2 and −2 occur three times each, and ±2·cos(2π/50) six times.
  std::vector<Edge> edges;
  edges.reserve(150);
  for (Index node = 0; node < 150; ++node) {
    edges.push_back({node, node / 50 * 50 + (node + 1) % 50});
  }
  const auto cycles = from_edges<double>(150, edges, {.undirected = true});
  const Spectrum found = spectrum(cycles, 8);
  check_pairs(cycles, found, 1e-8);
  const double next = 2 * std::cos(2 * pi / 50);
  CHECK(distance(found.values.cwiseAbs(), Vector<double>{{2, 2, 2, 2, 2, 2, next, next}}) < 1e-9);
  CHECK(distance(found.values.head(6), Vector<double>{{2, 2, 2, -2, -2, -2}}) < 1e-9);
}

TEST_CASE("Operators of low rank have their zeros") {
  const Matrix<double> p = 0.1 + 0.6 * Matrix<double>::Identity(3, 3).array();
  const auto planted = template_graph<double>(BlockGraphon(p), 300);
  check_pairs(planted, spectrum(planted, 5), 1e-9);
  CHECK(distance(spectrum(planted, 5).values, Vector<double>{{0.3, 0.2, 0.2, 0, 0}}) < 1e-12);

  const auto product = quadrature<float>(ProductGraphon{}, 200);
  CHECK(distance(spectrum(product, 3).values, Vector<double>{{1.0 / 3, 0, 0}}) < 1e-6);

  const auto smooth =
      quadrature<double>([](double u, double v) { return std::exp(-(u - v) * (u - v)); }, 200);
  check_pairs(smooth, spectrum(smooth, 12), 1e-7);

  const auto empty = from_edges<double>(200, std::vector<Edge>{});
  check_pairs(empty, spectrum(empty, 2), 1e-15);
  CHECK(spectrum(Graph<double>(), 0).values.size() == 0);
}

Graph<double> path_of(Index nodes) {
  std::vector<Edge> edges;
  for (Index node = 0; node + 1 < nodes; ++node) {
    edges.push_back({node, node + 1});
  }
  return from_edges<double>(nodes, edges, {.undirected = true});
}

TEST_CASE("The largest number of iterations is as good as no limit") {
  const Spectrum found =
      spectrum(path_of(130), 2, {.max_iterations = std::numeric_limits<Index>::max()});
  CHECK(found.converged);
  CHECK_THAT(found.values[0], near(2 * std::cos(pi / 131), 1e-9));
}

TEST_CASE("Pairs that have not converged are close, and orthonormal") {
  // The eigenvalues of a path are 2·cos(πk/(n + 1)), which crowd together at ±2.
  const Spectrum found = spectrum(path_of(3000), 2, {.max_iterations = 30});
  CHECK_FALSE(found.converged);
  CHECK(distance(found.values.cwiseAbs(), Vector<double>{{2, 2}}) < 0.005);
  CHECK(distance(fourier_transform(found, found.vectors), Matrix<double>::Identity(2, 2)) < 1e-10);
}

TEST_CASE("A spectrum says when it has not converged, and refuses bad input") {
  std::vector<Edge> edges;
  for (Index node = 0; node + 1 < 1000; ++node) {
    edges.push_back({node, node + 1});
  }
  const auto path = from_edges<double>(1000, edges, {.undirected = true});
  CHECK_FALSE(spectrum(path, 2, {.max_iterations = 30}).converged);
  CHECK_THROWS_WITH(spectrum(path, 1001), says("1001 eigenvalues on 1000 nodes"));
  CHECK_THROWS_WITH(spectrum(from_edges<double>(1000, edges), 1), says("symmetric"));
}

}  // namespace graphonet::test::spectrum_tests
