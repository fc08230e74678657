#include <graphonet/graph/clusters.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::clusters_tests {

TEST_CASE("The clusters of a ring of cliques are its cliques") {
  constexpr Index cliques = 12;
  constexpr Index nodes = 10 * cliques;
  std::vector<Edge> edges;
  std::vector<Index> expected(nodes);
  for (Index node = 0; node < nodes; ++node) {
    expected[node] = node % cliques;
    for (Index other = node + cliques; other < nodes; other += cliques) {
      edges.push_back({node, other});
    }
    if (node < cliques) {
      edges.push_back({node, cliques + (node + 1) % cliques});
    }
  }
  CHECK(find_clusters(from_edges(nodes, edges, {.undirected = true}), 10) == expected);
}

TEST_CASE("Clusters keep to their limit, and every number is used") {
  const Index most = GENERATE(1, 7, 500);
  const std::vector<Index> clusters = find_clusters(awkward_graph(200, 1500, 1), most);
  std::vector<Index> sizes(std::ranges::max(clusters) + 1);
  for (const Index cluster : clusters) {
    ++sizes.at(cluster);
  }
  CHECK(std::ranges::min(sizes) >= 1);
  CHECK(std::ranges::max(sizes) <= most);
  CHECK(find_clusters(from_edges(0, {}), most).empty());
  CHECK_THROWS_WITH(find_clusters(from_edges(3, {}), 0), says("at most 0"));
}

}  // namespace graphonet::test::clusters_tests
