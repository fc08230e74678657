#include <graphonet/graph/locality_order.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::locality_order_tests {

/// The share of the entries that join two of so many equal runs of `order`.
double share_cut(const Graph<double>& graph, const std::vector<Index>& order, Index runs) {
  std::vector<Index> run_of(graph.size());
  for (Index place = 0; place < graph.size(); ++place) {
    run_of[order[place]] = place * runs / graph.size();
  }
  const std::vector<Edge> edges = to_edges(graph);
  const auto is_cut = [&](const Edge& edge) { return run_of[edge.source] != run_of[edge.target]; };
  return static_cast<double>(std::ranges::count_if(edges, is_cut)) /
         static_cast<double>(edges.size());
}

TEST_CASE("the order of locality holds every node once") {
  for (const Graph<double>& graph : {Graph<double>(), from_edges<double>(5, {}),
                                     awkward_graph(300, 200, 1), awkward_graph(300, 3000, 2)}) {
    std::vector<Index> order = locality_order(graph);
    std::ranges::sort(order);
    CHECK(order == detail::counting_to(graph.size()));
  }
}

// Straight lines cut (runs − 1)·side of the 2·side² edges of a grid.
TEST_CASE("runs of a shuffled grid cut at most a few times what straight lines do") {
  constexpr Index side = 100;
  const std::vector<Index> id = Random(Key{1}).permutation(side * side);
  std::vector<Edge> edges;
  for (Index node = 0; node < side * side; ++node) {
    if (node % side > 0) {
      edges.push_back({id[node - 1], id[node]});
    }
    if (node >= side) {
      edges.push_back({id[node - side], id[node]});
    }
  }
  const Graph<double> grid =
      from_edges<double>(side * side, edges, {.undirected = GENERATE(false, true)});
  for (const Index runs : {2, 3, 16}) {
    CHECK(share_cut(grid, locality_order(grid), runs) <
          3 * static_cast<double>(runs - 1) / (2 * side));
  }
}

TEST_CASE("runs of a graph of communities keep those together") {
  constexpr Index nodes = 3000;
  Random random(Key{2});
  std::vector<Edge> edges;
  for (Index k = 0; k < 10 * nodes; ++k) {
    const Index node = k % nodes;
    edges.push_back(
        {node, k < nodes / 2 ? random.below(nodes) : random.below(nodes / 30) * 30 + node % 30});
  }
  const Graph<double> graph = from_edges<double>(nodes, edges);
  CHECK(share_cut(graph, locality_order(graph), 3) < 0.1);  // A twentieth lead anywhere.
}

}  // namespace graphonet::test::locality_order_tests
