#include <algorithm>
#include <cmath>
#include <functional>
#include <graphonet/shift/neighbor_graph.hpp>
#include <support/shift_laws.hpp>
#include <utility>
#include <vector>

namespace graphonet::test::neighbor_graph_tests {

/// The adjacency matrix from its definition.
Matrix<double> all_pairs(const Matrix<double>& points, const NeighborGraphOptions& options) {
  const Index n = points.rows();
  const double radius = options.radius.value_or(HUGE_VAL);
  Matrix<double> links = Matrix<double>::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    std::vector<std::pair<double, Index>> others;
    for (Index j = 0; j < n; ++j) {
      double squared = 0;
      for (Index at = 0; at < points.cols(); ++at) {
        squared += (points(i, at) - points(j, at)) * (points(i, at) - points(j, at));
      }
      if (j != i && squared <= radius * radius) {
        others.emplace_back(squared, j);
      }
    }
    const Index kept = std::min(std::ssize(others), options.nearest.value_or(n));
    std::partial_sort(others.begin(), others.begin() + kept, others.end());
    for (Index rank = 0; rank < kept; ++rank) {
      links(i, others[rank].second) = 1;
    }
  }
  return links;
}

/// Points on a lattice of quarters. Their distances are exact, and many tie or equal the radius.
Matrix<double> lattice_points(Index count, Index dimensions, double spread) {
  return (4 * spread * random_matrix(count, dimensions, count)).array().round() / 4;
}

template <Real T>
void check_links(NeighborGraph<T>& graph, const Matrix<double>& points,
                 const NeighborGraphOptions& options) {
  graph.rebuild(points);
  const Matrix<double> expected = all_pairs(points, options);
  REQUIRE(graph.size() == points.rows());
  Index wrong_rows = 0;
  for (Index i = 0; i < graph.size(); ++i) {
    std::vector<Index> row;
    for (Index j = 0; j < graph.size(); ++j) {
      if (expected(i, j) != 0) {
        row.push_back(j);
      }
    }
    wrong_rows += std::ranges::equal(graph.neighbors(i), row) ? 0 : 1;
  }
  CHECK(wrong_rows == 0);
}

TEMPLATE_TEST_CASE("a neighbour graph has the links of its definition", "", float, double) {
  for (const NeighborGraphOptions& options :
       {NeighborGraphOptions{.radius = 1.25}, {.nearest = 5}, {.radius = 1.25, .nearest = 3}}) {
    NeighborGraph<TestType> graph(options);
    for (const Index dimensions : {2, 3}) {
      for (const Index count : {385, 0, 1, 2, 33, 64, 600, 100, 384}) {
        CAPTURE(options.radius.value_or(0), options.nearest.value_or(0), dimensions, count);
        check_links(graph, lattice_points(count, dimensions, dimensions == 2 ? 8 : 3), options);
      }
    }
  }
}

TEST_CASE("a neighbour graph has no cap on neighbours") {
  NeighborGraph<float> graph({.radius = 1});
  graph.rebuild(random_matrix(34, 2, 1) / 100);
  CHECK(graph.entries() == 1122);
  graph.rebuild(Matrix<float>::Constant(500, 3, -7));
  CHECK(graph.entries() == 500 * 499);
}

TEST_CASE("the nearest of coincident points are the lowest") {
  NeighborGraph<float> graph({.nearest = 2});
  graph.rebuild(Matrix<float>::Ones(20'000, 2));
  CHECK(std::ranges::equal(graph.neighbors(0), std::vector{1, 2}));
  CHECK(std::ranges::equal(graph.neighbors(19'999), std::vector{0, 1}));
}

TEMPLATE_TEST_CASE("neighbours are found however far points spread", "", float, double) {
  // Pairs half a unit apart along y, at every scale along x.
  Matrix<double> points(480, 2);
  for (Index pair = 0; pair < 240; ++pair) {
    const double x = std::ldexp(pair % 2 == 0 ? 1 : -1, static_cast<int>(pair / 2) + 2);
    points.middleRows(2 * pair, 2) << x, 0, x, 0.5;
  }
  for (const NeighborGraphOptions& options : {NeighborGraphOptions{.radius = 1}, {.nearest = 1}}) {
    NeighborGraph<TestType> graph(options);
    check_links(graph, points, options);
    check_links(graph, points.rowwise().reverse(), options);
    CHECK(graph.entries() == 480);
  }
}

TEMPLATE_TEST_CASE("a neighbour graph is a normalised shift", "", float, double) {
  const Matrix<double> points = lattice_points(150, 2, 3);
  for (NeighborGraphOptions options : {NeighborGraphOptions{.radius = 1.25}, {.nearest = 4}}) {
    const Graph<double> plain(all_pairs(points, options));
    for (const Normalization normalization :
         {Normalization::none, Normalization::by_size, Normalization::by_eigenvalue,
          Normalization::symmetric, Normalization::random_walk}) {
      CAPTURE(options.nearest.value_or(0), normalization);
      options.normalization = normalization;
      NeighborGraph<TestType> graph(options);
      graph.rebuild(points.topRows(1));
      check_shift_laws<TestType>(graph, Matrix<double>::Zero(1, 1));
      graph.rebuild(points);
      // Power iteration gives the reference's eigenvalue of a directed graph to 1e-10 only.
      const bool is_regular = options.nearest && normalization == Normalization::by_eigenvalue;
      check_shift_laws<TestType>(std::cref(graph), is_regular
                                                       ? Matrix<double>(dense(plain) / 4)
                                                       : dense(normalize(plain, normalization)));
    }
  }
}

TEST_CASE("a path is divided by its eigenvalue 2 cos(pi/(n + 1))") {
  Matrix<double> points = Matrix<double>::Zero(31, 2);
  points.col(0).setLinSpaced(0, 30);
  NeighborGraph<double> graph({.radius = 1.5, .normalization = Normalization::by_eigenvalue});
  graph.rebuild(points);
  CHECK_THAT(1 / graph.weights(7)[0], near(2 * std::cos(std::numbers::pi / 32), 1e-9));
}

TEST_CASE("a rebuild that is refused leaves the graph as it was") {
  NeighborGraph<float> graph({.radius = 1});
  graph.reserve({.nodes = 400, .entries = 6});
  Matrix<double> points = Matrix<double>::Zero(3, 2);
  graph.rebuild(points);
  CHECK_THROWS_WITH(graph.rebuild(Matrix<double>::Zero(4, 2)), says("capacity of 6"));
  CHECK_THROWS_WITH(graph.rebuild(Matrix<double>::Zero(400, 2)), says("capacity of 6"));
  CHECK_THROWS_WITH(graph.rebuild(Matrix<double>::Zero(401, 2)), says("401 nodes") && says("400"));
  CHECK_THROWS_WITH(graph.rebuild(Matrix<double>::Zero(3, 4)), says("3 x 4"));
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    points(2, 1) = bad;
    CHECK_THROWS_WITH(graph.rebuild(points), says("position") && says("row 2, column 1"));
  }
  CHECK_THROWS_WITH(graph.neighbors(3), says("no node 3"));
  CHECK(distance(dense(graph.to_graph()),
                 Matrix<float>::Ones(3, 3) - Matrix<float>::Identity(3, 3)) == 0);
}

TEST_CASE("a neighbour graph refuses options out of range") {
  const auto make = [](const NeighborGraphOptions& options) {
    return NeighborGraph<float>(options);
  };
  CHECK_THROWS_WITH(make({}), says("needs a radius"));
  CHECK_THROWS_WITH(make({.radius = 0}), says("radius = 0"));
  CHECK_THROWS_WITH(make({.radius = 1e30}), says("radius = 1e+30"));
  CHECK_THROWS_WITH(make({.nearest = 0}), says("nearest = 0"));
  CHECK_THROWS_WITH(make({.radius = 1, .normalization = Normalization::laplacian}),
                    says("Laplacian"));
  CHECK_THROWS_WITH(make({1, 1, Normalization::by_eigenvalue}), says("not both"));
}

}  // namespace graphonet::test::neighbor_graph_tests
