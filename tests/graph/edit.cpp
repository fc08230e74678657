#include <graphonet/graph/edit.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::edit_tests {

TEST_CASE("loops are added where they are missing, and removed") {
  const Graph graph(Matrix<double>{{0, 2, 0}, {3, 4, 5}, {0, 0, 0}});
  CHECK(distance(dense(with_loops(graph)), Matrix<double>{{1, 2, 0}, {3, 4, 5}, {0, 0, 1}}) == 0);
  CHECK(distance(dense(without_loops(graph)), Matrix<double>{{0, 2, 0}, {3, 0, 5}, {0, 0, 0}}) ==
        0);
  const auto parallel =
      from_edges(1, {{0, 0, 2}, {0, 0, 3}}, {.duplicates = DuplicatePolicy::keep});
  CHECK(dense(with_loops(parallel))(0, 0) == 3);
}

TEST_CASE("symmetrising averages a graph with its reverse") {
  const auto graph = awkward_graph(10, 50, 1);
  CHECK(distance(dense(symmetrize(graph)), (dense(graph) + dense(graph).transpose()) / 2) == 0);
  CHECK(symmetrize(graph).is_symmetric());
  CHECK(symmetrize(Graph<double>()).size() == 0);
}

TEST_CASE("top-k keeps the largest values, and the lower node in a tie") {
  const Graph graph(Matrix<double>{{1, 2, 2, 2}, {-9, 1, 0, 3}, {0, 0, -1, 0}, {0, 0, 0, 0}});
  const Matrix<double> two{{0, 2, 2, 0}, {0, 1, 0, 3}, {0, 0, -1, 0}, {0, 0, 0, 0}};
  CHECK(distance(dense(top_k(graph, 2)), two) == 0);
  CHECK(top_k(graph, 0).entries() == 0);
  CHECK(distance(dense(top_k(graph, 9)), dense(graph)) == 0);
  CHECK_THROWS_WITH(top_k(graph, -1), says("-1"));
}

}  // namespace graphonet::test::edit_tests
