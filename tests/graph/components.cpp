#include <graphonet/graph/components.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::components_tests {

TEST_CASE("components ignore direction, and are numbered by their lowest node") {
  const auto graph = from_edges(8, {{0, 0}, {5, 1}, {3, 5}, {7, 2}, {7, 6}});
  const Components components = connected_components(graph);
  CHECK(components.labels == std::vector<Index>{0, 1, 2, 1, 3, 1, 2, 2});
  CHECK(components.sizes == std::vector<Index>{1, 3, 3, 1});
  CHECK(largest_component(graph).nodes == std::vector<Index>{1, 3, 5});
  CHECK(largest_component(graph).graph.entries() == 2);
  CHECK(largest_component(Graph<float>()).nodes.empty());
}

TEST_CASE("two nodes share a component exactly when a path joins them") {
  constexpr Index n = 40;
  const auto graph = awkward_graph(n, 30, GENERATE(1, 2, 3));
  Matrix<double> joined = dense(graph) + dense(graph).transpose() + Matrix<double>::Identity(n, n);
  for (int doubling = 0; doubling < 6; ++doubling) {
    joined = joined.lazyProduct(joined).cwiseSign().eval();
  }
  const auto labels = connected_components(graph).labels;
  const auto same = [&](Index i, Index j) { return labels[i] == labels[j] ? 1.0 : 0.0; };
  CHECK(distance(Matrix<double>::NullaryExpr(n, n, same), joined) == 0);
}

}  // namespace graphonet::test::components_tests
