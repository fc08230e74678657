#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::batch_graphs_tests {

template <Real T>
std::vector<Index> graph_of_node(const Graph<T>& graph) {
  REQUIRE(detail::rows(graph).members != nullptr);
  return detail::rows(graph).members->graph_of_node;
}

TEST_CASE("a batch is block-diagonal, and remembers its borders through edits and subgraphs") {
  Random random(Key{GENERATE(1U, 2U, 3U, 4U, 5U, 6U)});
  std::vector<Graph<double>> graphs;
  std::vector<Index> sizes;
  std::vector<Index> expected;
  for (Index g = 0; g < 6; ++g) {
    sizes.push_back(random.below(3) == 0 ? 0 : 3 + random.below(4));
    graphs.push_back(sizes[g] == 0 ? Graph<double>() : awkward_graph(sizes[g], 9, g));
    expected.insert(expected.end(), sizes[g], g);
  }
  const Graph<double> plain = block_diagonal(graphs);
  CHECK(batch_graphs(plain, {plain.size()}).graph_count() == 1);
  for (const Graph<double>& batch : {plain, batch_graphs(graphs), batch_graphs(plain, sizes)}) {
    CHECK(detail::rows(batch) == detail::rows(plain));
    CHECK(batch.edge_count() == plain.edge_count());
    CHECK(block_diagonal(std::vector{batch}).graph_count() == 6);
    for (const Graph<double>& made :
         {batch, with_loops(batch), without_loops(batch), with_reverse_edges(batch),
          top_k(batch, 1), symmetrize(batch), batch.cast<float>().cast<double>()}) {
      CHECK(made.graph_count() == 6);
      CHECK(graph_of_node(made) == expected);
    }
    std::vector<Index> nodes = random.permutation(batch.size());
    nodes.resize(batch.size() / 2);
    const Graph<double> part = induced_subgraph(batch, nodes).graph;
    CHECK(part.graph_count() == 6);
    CHECK(std::ranges::equal(graph_of_node(part), nodes, {}, {},
                             [&](Index node) { return expected[node]; }));
  }
}

TEST_CASE("a batch may have no graphs, or be made of batches") {
  CHECK(Graph<float>().graph_count() == 1);
  CHECK(batch_graphs(std::vector<Graph<float>>()).graph_count() == 0);
  CHECK(batch_graphs(Graph<float>(), {}).graph_count() == 0);
  CHECK(batch_graphs(Graph<float>(), {0, 0}).graph_count() == 2);
  const auto pair = from_edges(2, {{0, 1}});
  const auto joined =
      batch_graphs(std::vector{pair, batch_graphs(from_edges(2, {}), {1, 0, 1}), pair});
  CHECK(joined.graph_count() == 5);
  CHECK(graph_of_node(joined) == std::vector<Index>{0, 0, 1, 3, 4, 4});
}

TEST_CASE("the sizes of a batch must fit its nodes and edges") {
  const auto graph = from_edges(4, {{0, 1}, {3, 2}});
  constexpr Index most = std::numeric_limits<Index>::max();
  CHECK_THROWS_WITH(batch_graphs(graph, {3, 1}), says("edge 3 -> 2 joins graphs 1 and 0"));
  CHECK_THROWS_WITH(batch_graphs(graph, {2, 1}), says("add up to 3, but there are 4"));
  CHECK_THROWS_WITH(batch_graphs(graph, {2, most}), says("graph 1") && says("only 4"));
  CHECK_THROWS_WITH(batch_graphs(graph, {2, -1, 3}), says("graph 1 of a batch cannot have -1"));
}

}  // namespace graphonet::test::batch_graphs_tests
