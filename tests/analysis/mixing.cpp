#include <analysis/small_graphs.hpp>
#include <cmath>
#include <graphonet/analysis/mixing.hpp>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <numbers>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::mixing_tests {

TEST_CASE("lambda is the second eigenvalue by modulus, not by value") {
  Matrix<double> sides = Matrix<double>::Ones(6, 6);
  sides.topLeftCorner(3, 3).setIdentity();
  sides.bottomRightCorner(3, 3).setIdentity();
  CHECK_THAT(walk_mixing(Graph<double>(sides)).lambda, near(0.5, 1e-12));
  CHECK_THAT(walk_mixing(plain_cycle(101)).lambda, near(std::cos(std::numbers::pi / 101), 1e-10));
  for (const Index nodes : {1, 2, 7}) {
    const WalkMixing clique = walk_mixing(looped_clique(nodes));
    CHECK(clique.lambda == 0);
    CHECK(clique.converged);
  }
}

TEST_CASE("lambda matches a dense eigensolver on weighted graphs") {
  Random random(Key{1});
  for (Index nodes = 2; nodes < 60; nodes += 3) {
    const Matrix<double> weights = random.normal_matrix<double>(nodes, nodes).cwiseAbs();
    const Graph<double> graph(Matrix<double>(dense(looped_connected(nodes, nodes / 3, random))
                                                 .cwiseProduct(weights + weights.transpose())));
    const Eigen::VectorXd values =
        detail::symmetric_eigen(dense(normalize(graph, Normalization::symmetric)), false).values;
    const WalkMixing walk = walk_mixing(graph);
    CHECK_THAT(walk.lambda, near(std::max(values[nodes - 2], -values[0]), 1e-9));
    CHECK((walk.converged && walk.connected && !walk.bipartite));
  }
}

TEST_CASE("a walk that cannot mix says why") {
  const WalkMixing even = walk_mixing(plain_cycle(6));
  CHECK((even.lambda == 1 && even.bipartite && even.connected));
  const WalkMixing apart = walk_mixing(with_loops(undirected(4, {{0, 1}})));
  CHECK((apart.lambda == 1 && apart.components == 3 && !apart.connected && !apart.bipartite));
  CHECK_FALSE(walk_mixing(looped_path(200), {.max_iterations = 10}).converged);
  CHECK_THROWS_WITH(walk_mixing(Graph<double>()), says("at least one node"));
  CHECK_THROWS_WITH(walk_mixing(from_edges<double>(2, {{0, 1}})), says("symmetric"));
  CHECK_THROWS_WITH(walk_mixing(undirected(2, {{0, 1, -1}})), says("weight -1"));
}

}  // namespace graphonet::test::mixing_tests
