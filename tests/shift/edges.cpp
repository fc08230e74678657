#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::edges_tests {

TEST_CASE("normalising keeps the members, and the listed edges unless it makes a Laplacian") {
  const auto part = from_edges<double>(3, {{2, 1}, {0, 1, 0.5}}, {.undirected = true});
  const auto batch = batch_graphs(std::vector{part, part});
  using enum Normalization;
  for (const Normalization how :
       {none, by_size, by_eigenvalue, symmetric, random_walk, laplacian, normalized_laplacian}) {
    const Graph<double> shift = normalize(batch, how);
    const bool is_new = how == laplacian || how == normalized_laplacian;
    CHECK(shift.graph_count() == 2);
    CHECK(shift.edge_count() == (is_new ? 14 : 4));
    CHECK(detail::rows(shift).order == (is_new ? nullptr : detail::rows(batch).order));
  }
}

TEST_CASE("a shift hands over the rows that it stores, with their order and members") {
  const auto batch = batch_graphs(std::vector{awkward_graph(5, 12, 1), awkward_graph(4, 7, 2)});
  CHECK(detail::stored_rows(AnyShift<double>(batch)) == &detail::rows(batch));
  const AnyShift<float> cast = batch;
  CHECK(detail::stored_rows(cast)->order == detail::rows(batch).order);
  CHECK(cast.to_graph().graph_count() == 2);
  CHECK(detail::stored_rows(AnyShift<double>(dense(batch))) == nullptr);
  CHECK(detail::table_of(cast).node_weights == nullptr);
  CHECK(detail::table_of(cast).quadrature_entries == nullptr);
}

TEST_CASE("relative positions are source less target, for each edge in order") {
  NeighborGraph<double> graph(
      GENERATE(NeighborGraphOptions{.radius = 0.8}, NeighborGraphOptions{.nearest = 3}));
  const Index width = GENERATE(2, 3);
  for (const Index nodes : {40, 0, 1, 17}) {
    const Matrix<double> points = random_matrix(nodes, width, nodes);
    graph.rebuild(points);
    const std::vector<Edge> edges = edge_list(graph.to_graph());
    REQUIRE(graph.edge_count() == std::ssize(edges));
    Matrix<double> expected(graph.edge_count(), width);
    for (Index k = 0; k < expected.rows(); ++k) {
      expected.row(k) = points.row(edges[k].source) - points.row(edges[k].target);
    }
    const auto relative = [&](const auto& positions) {
      Matrix<double> out(graph.edge_count(), positions.cols());
      graph.relative_positions(positions, view(out));
      return out;
    };
    CHECK(distance(relative(const_view(points)), expected) == 0);
    CHECK(distance(relative(Eigen::MatrixXd(points)), expected) == 0);
    CHECK(distance(relative(2 * points.array()), 2 * expected) == 0);
    if (nodes > 1) {
      CHECK(distance(relative(points.col(1)), expected.col(1)) == 0);
    }
  }
}

TEST_CASE("relative positions check their shapes and values before they write") {
  NeighborGraph<float> graph({.radius = 2});
  Matrix<double> points{{1e9, 0}, {1e9 + 1, 0}};
  graph.rebuild(points);
  Matrix<float> out(2, 2);
  graph.relative_positions(points, view(out));
  const Matrix<float> expected{{1, 0}, {-1, 0}};
  CHECK(out == expected);
  CHECK_THROWS_WITH(graph.relative_positions(points.topRows(1), view(out)),
                    says("1 rows") && says("2 nodes"));
  CHECK_THROWS_WITH(graph.relative_positions(points, View<float>(out.data(), 1, 2)),
                    says("are 2 x 2") && says("is 1 x 2"));
  points << 0, 0, 5, std::numeric_limits<double>::infinity();
  CHECK_THROWS_WITH(graph.relative_positions(points, view(out)), says("row 1, column 1"));
  CHECK(out == expected);
}

}  // namespace graphonet::test::edges_tests
