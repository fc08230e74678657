#include <graphonet/graph/edit.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::subgraph_tests {

TEST_CASE("an induced subgraph is the matrix's rows and columns, in the order given") {
  const auto directed = awkward_graph(20, 150, 1);
  const auto graph = GENERATE(true, false) ? directed : symmetrize(directed);
  std::vector<Index> nodes = Random(Key{2}).permutation(20);
  nodes.resize(GENERATE(0, 1, 9, 20));
  if (GENERATE(true, false)) {
    std::ranges::sort(nodes);
  }
  const Subgraph<double> part = induced_subgraph(graph, nodes);
  const Matrix<double> expected = dense(graph)(nodes, nodes);
  CHECK(part.nodes == nodes);
  CHECK(distance(dense(part.graph), expected) == 0);
  CHECK(part.graph.is_symmetric() == (expected == expected.transpose()));
}

TEST_CASE("a subgraph's nodes must exist and differ") {
  const auto graph = from_edges(3, {{0, 1}});
  CHECK_THROWS_WITH(induced_subgraph(graph, {0, 3}), says("no node 3 in a graph of 3"));
  CHECK_THROWS_WITH(induced_subgraph(graph, {2, 0, 2}), says("node 2 is listed twice"));
}

}  // namespace graphonet::test::subgraph_tests
