#include <graphonet/graph/degrees.hpp>
#include <graphonet/graph/graph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::graph_tests {

const Matrix<double> directed{{0, 2, 3}, {0, 0, 0}, {5, 0, 7}};

TEST_CASE("a row of the matrix holds the nodes that reach a node") {
  const Graph graph(directed);
  CHECK(graph.size() == 3);
  CHECK(graph.entries() == 4);
  CHECK(std::ranges::equal(graph.neighbors(0), std::vector{1, 2}));
  CHECK(std::ranges::equal(graph.weights(2), std::vector{5, 7}));
  CHECK(graph.neighbors(1).empty());
  CHECK(distance(degrees(graph), directed.rowwise().sum()) == 0);
  CHECK_FALSE(graph.is_symmetric());
  CHECK(Graph(directed + directed.transpose()).is_symmetric());
  CHECK(Graph<double>().size() == 0);
}

TEST_CASE("every kind of Eigen matrix gives the same graph") {
  const Eigen::SparseMatrix<double> columns = directed.sparseView();
  SparseMatrix<double> uncompressed = columns;
  uncompressed.reserve(Eigen::VectorXi::Constant(3, 4));
  CHECK(distance(dense(Graph(columns)), directed) == 0);
  CHECK(distance(dense(Graph<float>(uncompressed)), directed) == 0);
  CHECK(distance(dense(Graph(2 * columns.transpose())), 2 * directed.transpose()) == 0);
  CHECK(distance(dense(Graph<float>(directed.cast<int>())), directed) == 0);
  CHECK(distance(dense(Graph(directed).cast<float>()), directed) == 0);
}

TEST_CASE("a sparse matrix whose rows are out of order is sorted") {
  SparseMatrix<double> matrix = directed.sparseView();
  std::swap(matrix.innerIndexPtr()[0], matrix.innerIndexPtr()[1]);
  std::swap(matrix.valuePtr()[0], matrix.valuePtr()[1]);
  const Graph graph(matrix);
  REQUIRE(std::ranges::is_sorted(graph.neighbors(0)));
  CHECK(distance(dense(graph), directed) == 0);
}

TEST_CASE("a graph refuses what it cannot hold, and says where") {
  CHECK_THROWS_WITH(Graph(directed.topRows(2)), says("square, not 2 x 3"));
  CHECK_THROWS_WITH(Graph(SparseMatrix<double>(4, 1)), says("square, not 4 x 1"));
  Matrix<double> large = directed;
  large(2, 0) = 1e300;
  CHECK_THROWS_WITH(Graph(large).cast<float>(), says("inf at row 2, column 0"));
  large(1, 2) = NAN;
  CHECK_THROWS_WITH(Graph(large), says("nan at row 1, column 2"));
  CHECK_THROWS_WITH(Graph(directed).neighbors(3), says("no node 3 in a graph of 3"));
  CHECK_THROWS_WITH(Graph(directed).weights(-1), says("no node -1"));
}

}  // namespace graphonet::test::graph_tests
