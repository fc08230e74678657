#include <graphonet/shift/leading_eigenvalue.hpp>
#include <numbers>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::leading_eigenvalue_tests {

template <Real T>
Graph<T> path(Index nodes, double weight) {
  std::vector<Edge> edges;
  for (Index i = 1; i < nodes; ++i) {
    edges.push_back({i - 1, i, weight});
  }
  return from_edges<T>(nodes, edges, {.undirected = true});
}

TEMPLATE_TEST_CASE("the leading eigenvalue matches closed forms at any scale", "", float, double) {
  using T = TestType;
  const double scale = GENERATE(1e-25, 1.0, 1e25);
  const auto check = [&](const Graph<T>& graph, double expected) {
    const LeadingEigenvalue found = leading_eigenvalue(graph);
    CAPTURE(scale, graph.size());
    CHECK(found.converged);
    CHECK_THAT(found.value / scale, near(expected, std::same_as<T, float> ? 1e-5 : 1e-9));
  };
  for (const Index nodes : {1, 2, 9, 200}) {
    check(path<T>(nodes, scale), 2 * std::cos(std::numbers::pi / (nodes + 1.0)));
  }
  // The eigenvalues are −5 and 1.
  check(Graph<T>(scale * Matrix<double>{{-2, 3}, {3, -2}}), 5);
  // A directed cycle has the geometric mean of its weights, times every root of unity.
  check(from_edges<T>(3, {{0, 1, scale}, {1, 2, 2 * scale}, {2, 0, 4 * scale}}), 2);
  std::vector<Edge> ring(100);
  for (Index node = 0; node < 100; ++node) {
    ring[node] = {node, (node + 1) % 100, scale};
  }
  check(from_edges<T>(100, ring), 1);
  check(Graph<T>(), 0);
}

TEST_CASE("an eigenvalue that was not found is not passed off as found") {
  const LeadingEigenvalue early = leading_eigenvalue(path<double>(200, 1), {.max_iterations = 3});
  CHECK((!early.converged && early.iterations == 3 && early.value < 2));
  const auto cycle = from_edges<double>(3, {{0, 1}, {1, 2}, {2, 0, 8}});
  CHECK(leading_eigenvalue(cycle, {.max_iterations = 3}).iterations == 3);
  // Power iteration with an added diagonal would settle on 0.9 here, where the answer is 1.
  CHECK_FALSE(leading_eigenvalue(Matrix<double>{{-1, 0.1}, {0, 0.9}}).converged);
}

}  // namespace graphonet::test::leading_eigenvalue_tests
