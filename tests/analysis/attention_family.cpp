#include <analysis/small_graphs.hpp>
#include <cmath>
#include <graphonet/analysis/attention_family.hpp>
#include <graphonet/analysis/detail/attention_family/enumeration.hpp>
#include <graphonet/analysis/detail/attention_family/reversible.hpp>
#include <graphonet/analysis/joint_spectral_radius.hpp>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::attention_family_tests {

/// A matrix of the family whose rows give all their spare weight to a random neighbour.
Matrix<double> random_member(const Graph<double>& graph, const Vector<double>& floors,
                             Random& random) {
  Matrix<double> p = floors.asDiagonal() * dense(graph);
  for (Index node = 0; node < graph.size(); ++node) {
    const auto neighbors = graph.neighbors(node);
    p(node, neighbors[random.below(std::ssize(neighbors))]) += 1 - p.row(node).sum();
  }
  return p;
}

Vector<double> random_floors(const Graph<double>& graph, Random& random) {
  return degrees(graph).unaryExpr([&](double d) { return random.uniform(0.1, 1) / d; });
}

TEST_CASE("the attention family's radius is exact where it is known") {
  const auto check_exact = [](const Graph<double>& graph, double radius) {
    const AttentionGap gap = attention_gap(graph, 0.1, {.max_products = 3000});
    CHECK_THAT(gap.lower, near(1 - radius, 1e-9));
    CHECK_THAT(gap.upper, near(1 - radius, 1e-9));
    CHECK(gap.lower <= gap.upper);
  };
  check_exact(looped_clique(1), 0);
  check_exact(looped_clique(3), 0.7);
  check_exact(looped_clique(4), 0.6);
  check_exact(looped_path(3), 0.9);
  check_exact(with_loops(undirected(4, {{0, 1}, {0, 2}, {0, 3}})), 0.9);
  check_exact(with_loops(plain_cycle(4)), 0.8);
  CHECK_THAT(attention_gap(looped_clique(8), 0.1).lower, near(0.8, 1e-12));

  const AttentionGap path = attention_gap(looped_path(4), 0.1);
  CHECK_THAT(1 - path.upper, near(0.98151, 1e-5));
  CHECK_THAT(1 - path.lower, near(0.98717, 1e-5));
}

TEST_CASE("with no weight to spare, the family is the random walk") {
  for (const Graph<double>& graph : {looped_path(5), looped_path(12), plain_cycle(7)}) {
    const AttentionGap gap = attention_gap(graph, degrees(graph).cwiseInverse());
    CHECK_THAT(gap.upper, near(1 - gap.lambda, 1e-9));
    CHECK((gap.lower > 0 && gap.lower <= gap.upper));
  }
}

TEST_CASE("the gap keeps its digits where the radius rounds to 1") {
  // Each half of the path pulls outwards, and the two meet over 15 edges of weight about 0.01.
  const AttentionGap gap = attention_gap(looped_path(31), 0.01);
  CHECK((1e-32 < gap.lower && gap.lower <= gap.upper && gap.upper < 1e-29));
  const AttentionGap beyond = attention_gap(looped_path(200), 1e-5, {.max_steps = 200});
  CHECK((beyond.lower == 0 && beyond.upper > 0 && beyond.upper < 1e-250));
  CHECK(attention_gap(looped_path(6), 0).lower == 0);
}

TEST_CASE("each method's bound holds the radius of the family's vertices") {
  Random random(Key{1});
  for (Index trial = 0; trial < 6; ++trial) {
    const Graph<double> graph = looped_connected(3 + trial % 2, 0, random);
    const Vector<double> floors = random_floors(graph, random);
    std::vector<Matrix<double>> vertices = detail::family_vertices(detail::rows(graph), floors);
    for (Matrix<double>& vertex : vertices) {
      vertex = restrict_to_disagreement(vertex);
    }
    const JsrBounds radius = joint_spectral_radius(vertices, {.max_work = 5e6});
    for (const AttentionGapOptions options :
         {AttentionGapOptions{.max_products = 0}, {.roots = 0, .max_products = 3000}}) {
      const AttentionGap gap = attention_gap(graph, floors, options);
      CHECK(1 - gap.upper <= radius.upper + 1e-12);
      CHECK(radius.lower <= 1 - gap.lower + 1e-12);
    }
  }
}

TEST_CASE("no product of attention matrices decays more slowly than the bound") {
  Random random(Key{2});
  for (Index nodes = 4; nodes < 24; ++nodes) {
    const Graph<double> graph = looped_connected(nodes, random.below(2 * nodes), random);
    const Vector<double> floors = random_floors(graph, random);
    const AttentionGap gap = attention_gap(graph, floors, {.max_products = 0});
    CHECK((0 < gap.lower && gap.lower <= gap.upper && gap.upper <= 1 - gap.lambda + 1e-11));
    const std::vector sample{restrict_to_disagreement(random_member(graph, floors, random)),
                             restrict_to_disagreement(random_member(graph, floors, random))};
    CHECK(joint_spectral_radius(sample, {.max_work = 3e6}).lower <= 1 - gap.lower);
  }
}

TEST_CASE("the weights behind the upper bound are symmetric and in the family") {
  Random random(Key{3});
  for (Index nodes = 2; nodes < 30; ++nodes) {
    const Graph<double> graph = looped_connected(nodes, random.below(nodes), random);
    const Vector<double> floors = random_floors(graph, random);
    const Vector<double> g = (10 * random.normal_matrix<double>(nodes, 1)).array().exp();
    detail::Csr<double> w = detail::rows(graph);
    w.for_each([&](Index row, Index entry) { w.weights[entry] = g[row] * g[w.columns[entry]]; });
    REQUIRE(detail::raise_to_floors(w, floors));
    const Graph<double> weighted = detail::graph_of(w);
    CHECK(weighted.is_symmetric());
    const Matrix<double> least = floors.asDiagonal() * dense(graph);
    CHECK((dense(normalize(weighted, Normalization::random_walk)) - least).minCoeff() >= 0);
    const Eigen::VectorXd values =
        detail::symmetric_eigen(dense(normalize(weighted, Normalization::symmetric)), false).values;
    CHECK(detail::least_quotient(w, random.normal_matrix<double>(nodes, 1)) >=
          1 - values[nodes - 2] - 1e-14);
  }
}

TEST_CASE("the attention family refuses graphs and floors that have none") {
  CHECK_THROWS_WITH(attention_gap(with_loops(undirected(3, {{0, 1}})), 0.1), says("2 components"));
  CHECK_THROWS_WITH(attention_gap(plain_cycle(4), 0.1), says("bipartite"));
  CHECK_THROWS_WITH(attention_gap(looped_path(3), 0.4), says("above 1/3") && says("node 1"));
  CHECK_THROWS_WITH(attention_gap(looped_path(3), -0.1), says("-0.1"));
  CHECK_THROWS_WITH(attention_gap(looped_path(3), NAN), says("nan"));
  CHECK_THROWS_WITH(attention_gap(looped_path(3), Vector<double>{{0.1, 0.1}}), says("2 floors"));
  CHECK_THROWS_WITH(attention_gap(from_edges<double>(2, {{0, 1}}), 0.1), says("symmetric"));
  CHECK_THROWS_WITH(attention_gap(Graph<double>(), 0.1), says("at least one node"));
  CHECK_THROWS_WITH(attention_gap(looped_path(3), 0.1, {.roots = -1}), says("-1 roots"));
}

}  // namespace graphonet::test::attention_family_tests
