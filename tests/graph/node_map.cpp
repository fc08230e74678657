#include <graphonet/graph/detail/node_map.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <map>
#include <set>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::node_map_tests {

TEST_CASE("A node map agrees with std::map as it grows from a hash table into an array") {
  constexpr Index bound = 5000;
  detail::NodeMap map(bound, 0);
  std::map<Index, Index> expected;
  Random random(Key{1});
  Index wrong = 0;
  for (Index value = 0; value < 2000; ++value) {
    const Index node = random.below(bound);
    map.set(node, expected[node] = value);
    const Index asked = random.below(bound);
    wrong += map.find(asked) == (expected.contains(asked) ? expected[asked] : -1) ? 0 : 1;
    wrong += map.find(expected.begin()->first) == expected.begin()->second ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("A few nodes of a large graph induce the edges that a search of all edges finds") {
  const Graph<double> graph = awkward_graph(20'000, 60'000, 1);
  std::set<Index> chosen{0, 1, 19'999};
  for (Index node = 2; chosen.size() < 40; ++node) {
    chosen.insert(node);
    chosen.insert(graph.neighbors(node).begin(), graph.neighbors(node).end());
  }
  const std::vector<Index> nodes(chosen.rbegin(), chosen.rend());
  const auto place = [&](Index node) { return std::ranges::find(nodes, node) - nodes.begin(); };
  Matrix<double> expected = Matrix<double>::Zero(std::ssize(nodes), std::ssize(nodes));
  for (const auto& [source, target, weight] : edge_list(graph)) {
    if (chosen.contains(source) && chosen.contains(target)) {
      expected(place(target), place(source)) += weight;
    }
  }
  CHECK((expected.array() > 0).count() > 20);
  CHECK(distance(dense(induced_subgraph(graph, nodes).graph), expected) < 1e-15);
}

}  // namespace graphonet::test::node_map_tests
