#include <graphonet/graph/build.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::build_tests {

TEST_CASE("an edge list adds up to its matrix, and comes back from the graph") {
  Random random(Key{1});
  std::vector<Edge> edges;
  Matrix<double> expected = Matrix<double>::Zero(12, 12);
  for (int i = 0; i < 200; ++i) {
    edges.push_back({random.below(11), random.below(11), random.normal()});
    expected(edges.back().target, edges.back().source) += edges.back().weight;
  }
  const auto graph = from_edges<double>(12, edges);
  CHECK(distance(dense(graph), expected) == 0);
  CHECK(graph.entries() == (expected.array() != 0).count());
  CHECK(distance(dense(from_edges<double>(12, to_edges(graph))), expected) == 0);
}

TEST_CASE("duplicates follow their policy") {
  const auto weights = [](DuplicatePolicy policy) {
    const auto graph = from_edges(3, {{0, 1, 5}, {2, 1, 1}, {0, 1, 2}}, {.duplicates = policy});
    return std::vector(graph.weights(1).begin(), graph.weights(1).end());
  };
  CHECK(weights(DuplicatePolicy::sum) == std::vector<float>{7, 1});
  CHECK(weights(DuplicatePolicy::first) == std::vector<float>{5, 1});
  CHECK(weights(DuplicatePolicy::keep) == std::vector<float>{5, 2, 1});
  CHECK_THROWS_WITH(weights(DuplicatePolicy::refuse), says("0 -> 1 is listed more than once"));
}

TEST_CASE("loops follow their policy") {
  const std::vector<Edge> edges{{0, 1}, {1, 1}};
  CHECK(from_edges(2, edges).entries() == 2);
  CHECK(from_edges(2, edges, {.loops = LoopPolicy::remove}).entries() == 1);
  CHECK_THROWS_WITH(from_edges(2, edges, {.loops = LoopPolicy::refuse}), says("loop at node 1"));
}

TEST_CASE("an undirected edge may be listed in one direction or in both") {
  const auto graph =
      from_edges(3, {{0, 1, 2}, {1, 2, 3}, {2, 1, 3}, {2, 2, 4}}, {.undirected = true});
  CHECK(distance(dense(graph), Matrix<double>{{0, 2, 0}, {2, 0, 3}, {0, 3, 4}}) == 0);
  CHECK(from_edges(2, {{0, 1}, {0, 1}}, {.undirected = true, .duplicates = DuplicatePolicy::keep})
            .entries() == 4);
  CHECK_THROWS_WITH(from_edges(3, {{1, 2, 3}, {2, 1, 4}}, {.undirected = true}),
                    says("nodes 1 and 2"));
}

TEST_CASE("only the missing reverse edges are added") {
  const auto graph = awkward_graph(15, 80, 2);
  const Matrix<double> s = dense(graph);
  const Matrix<double> expected = (s.array() != 0).select(s, s.transpose());
  CHECK(distance(dense(with_reverse_edges(graph)), expected) == 0);
}

TEST_CASE("a batch of graphs is block-diagonal") {
  const auto a = awkward_graph(4, 9, 3);
  const auto b = awkward_graph(6, 20, 4);
  Matrix<double> expected = Matrix<double>::Zero(10, 10);
  expected.topLeftCorner(4, 4) = dense(a);
  expected.bottomRightCorner(6, 6) = dense(b);
  CHECK(distance(dense(block_diagonal<double>({a, Graph<double>(), b})), expected) == 0);
}

TEST_CASE("a bad edge is named") {
  CHECK_THROWS_WITH(from_edges(3, {{0, 1}, {3, 0}}), says("edge 1 (3 -> 0)") && says("of 3 nodes"));
  CHECK_THROWS_WITH(from_edges(3, {{0, -1}}), says("(0 -> -1) is out of range"));
  CHECK_THROWS_WITH(from_edges(3, {{0, 1, NAN}}), says("weight nan"));
  CHECK_THROWS_WITH(from_edges(3, {{0, 1, 1e39}}), says("weight 1e+39"));
  CHECK_THROWS_WITH(from_edges(3, {{0, 1, 3e38}, {0, 1, 3e38}}), says("0 -> 1 overflow"));
  CHECK_THROWS_WITH(from_edges(-1, {}), says("node count is -1"));
  CHECK_THROWS_WITH(from_edges(Index{1} << 31, {}), says("2147483648"));
}

}  // namespace graphonet::test::build_tests
