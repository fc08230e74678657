#include <algorithm>
#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/graph_statistics.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/graphon/statistics.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <utility>
#include <vector>

namespace graphonet::test::statistics_tests {

TEST_CASE("A graphon's statistics have their closed forms") {
  const ProductGraphon product;
  CHECK_THAT(edge_density(product).value, near(0.25, 1e-14));
  CHECK_THAT(star_density(product, 3).value, near(1.0 / 32, 1e-14));
  CHECK_THAT(triangle_density(product).value, near(1.0 / 27, 1e-14));
  CHECK_THAT(cycle_density(product, 6).value, near(1.0 / 729, 1e-14));

  const auto minimum = [](double u, double v) { return std::min(u, v); };
  const Vector<double> at{{0, 0.3, 1}};
  CHECK(distance(degree_function(minimum, at).value, Vector<double>{{0, 0.255, 0.5}}) < 1e-14);
  const Refined<double> triangles = triangle_density(minimum);
  CHECK(triangles.converged);
  CHECK_THAT(triangles.value, near(1.0 / 15, triangles.error));

  const BlockGraphon bipartite(Matrix<double>{{0, 1}, {1, 0}}, {1, 3});
  CHECK(cycle_density(bipartite, 5).value == 0);
  CHECK_THAT(cycle_density(bipartite, 4).value, near(2 * 9.0 / 256, 1e-15));
  CHECK_THROWS_WITH(cycle_density(product, 2), says("length 2"));
  CHECK_THROWS_WITH(star_density(product, 0), says("0 leaves"));
}

/// The share of the lists of `size` distinct nodes in which `pattern` joins its places.
double brute_force(const Matrix<double>& a, Index size,
                   const std::vector<std::pair<int, int>>& pattern) {
  std::vector<Index> nodes(a.rows());
  std::iota(nodes.begin(), nodes.end(), Index{0});
  double found = 0;
  double lists = 0;
  do {
    lists += 1;
    found += static_cast<double>(std::all_of(pattern.begin(), pattern.end(), [&](const auto& edge) {
      return a(nodes[edge.first], nodes[edge.second]) != 0;
    }));
    std::reverse(nodes.begin() + size, nodes.end());
  } while (std::next_permutation(nodes.begin(), nodes.end()));
  return found / lists;
}

TEST_CASE("A graph's densities count the lists of distinct nodes") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Graph<double> plain = sample<double>(ConstantGraphon{0.6}, 9, Key{seed}).to_graph();
    const Matrix<double> a = dense(plain);
    const Graph<double> graph = with_loops(plain);
    CHECK_THAT(edge_density(graph), near(brute_force(a, 2, {{0, 1}}), 1e-14));
    CHECK_THAT(star_density(graph, 3), near(brute_force(a, 4, {{0, 1}, {0, 2}, {0, 3}}), 1e-14));
    CHECK_THAT(triangle_density(graph), near(brute_force(a, 3, {{0, 1}, {1, 2}, {2, 0}}), 1e-14));
    CHECK_THAT(cycle_density(graph, 4),
               near(brute_force(a, 4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}), 1e-14));
    CHECK_THAT(cycle_density(graph, 5),
               near(brute_force(a, 5, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}}), 1e-14));
  }
}

TEST_CASE("A sample's statistics are near its graphon's") {
  const ExponentialGraphon w{0.8, 2};
  const Graph<float> graph = sample(w, 300, Key{1}, {.latents = LatentRule::grid}).adjacency();
  CHECK_THAT(star_density(graph, 2) / star_density(w, 2).value, near(1, 0.04));
  CHECK_THAT(cycle_density(graph, 4) / cycle_density(w, 4).value, near(1, 0.08));
  CHECK_THAT(triangle_density(InducedGraphon(graph)).value,
             near(triangle_density(graph) * 299 * 298 / 300 / 300, 1e-14));
}

TEST_CASE("A graph's degree function is sorted, and its statistics refuse bad input") {
  const Graph<float> star = from_edges(3, {{0, 1}, {0, 2}}, {.undirected = true});
  CHECK(distance(degree_function(star), Vector<double>{{0.5, 0.5, 1}}) == 0);
  CHECK_THROWS_WITH(cycle_density(star, 4), says("length 4 on 3 nodes"));
  CHECK_THROWS_WITH(star_density(star, 3), says("3 leaves"));
  CHECK_THROWS_WITH(edge_density(from_edges(3, {{0, 1}})), says("nodes 0 and 1"));
}

}  // namespace graphonet::test::statistics_tests
