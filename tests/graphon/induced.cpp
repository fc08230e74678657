#include <cmath>
#include <graphonet/graphon/induced.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/graphon/template_graph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::induced_tests {

TEST_CASE("The template graph of an induced graphon is the graph that induced it") {
  // 49 · (1/49) is below 1 in floating point.
  for (const Index n : {1, 7, 49}) {
    const Matrix<double> noise = random_matrix(n, n, 1);
    const Matrix<double> a = (noise + noise.transpose()).cwiseMax(0).cwiseMin(1);
    const InducedGraphon w{Graph(a)};
    CHECK(distance(n * template_graph<double>(w, n).matrix(), a) < 1e-15);
    CHECK(w(1, 1) == a(n - 1, n - 1));
    CHECK(w.bound() == a.maxCoeff());
    const std::vector<double> breaks = detail::breaks_of(w);
    for (Index i = 0; i < n; ++i) {
      CHECK(w(std::nextafter(breaks[i + 1], 0), 0) == a(i, 0));
    }
  }
}

TEST_CASE("An induced graphon sums parallel edges, and refuses what is not a graphon") {
  const EdgeOptions keep{.duplicates = DuplicatePolicy::keep};
  CHECK(InducedGraphon(from_edges(2, {{0, 1, 0.25}, {0, 1, 0.5}, {1, 0, 0.75}}, keep))(0, 1) ==
        0.75);
  CHECK_THROWS_WITH(InducedGraphon(from_edges(2, {{0, 1}})), says("symmetric"));
  CHECK_THROWS_WITH(InducedGraphon(from_edges(2, {{1, 1, 2}})), says("1 -> 1 has weight 2"));
  CHECK_THROWS_WITH(InducedGraphon(Graph<float>()), says("no nodes"));
  CHECK_THROWS_WITH(InducedGraphon(from_edges(2, {}))(0, -0.5), says("-0.5"));
}

TEST_CASE("A signal is sampled from numbers, vectors and induced signals") {
  const Vector<double> u{{0, 0.5, 1}};
  CHECK(sample_signal([](double at) { return 2 * at; }, u) == Matrix<float>{{0}, {1}, {2}});
  const auto pair = [](double at) { return Eigen::Vector2d(at, 1); };
  CHECK(sample_signal<double>(pair, u) == Matrix<double>{{0, 1}, {0.5, 1}, {1, 1}});
  CHECK(sample_signal(pair, Vector<double>()).cols() == 2);

  const Matrix<double> x = random_matrix(49, 3, 2);
  CHECK(sample_signal<double>(InducedSignal(x), detail::draw_latents(LatentRule::grid, 49, {})) ==
        x);
}

TEST_CASE("A bad signal is an error that gives u") {
  const Vector<double> u{{0.25, 0.5}};
  CHECK_THROWS_WITH(sample_signal([](double at) { return 1 / (at - 0.5); }, u),
                    says("inf at u = 0.5"));
  CHECK_THROWS_WITH(
      sample_signal([](double at) { return Vector<double>::Zero(at < 0.5 ? 1 : 2); }, u),
      says("2 x 1 at u = 0.5"));
  CHECK_THROWS_WITH(InducedSignal(Matrix<float>(0, 2)), says("no nodes"));
}

}  // namespace graphonet::test::induced_tests
