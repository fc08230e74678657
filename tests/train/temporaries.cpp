#include <algorithm>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/induced.hpp>
#include <graphonet/graphon/quadrature.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <support/catch.hpp>

// Each result is read after its owner has gone, which the address sanitizer would report.
namespace graphonet::test::temporaries_tests {

Graph<float> star() { return from_edges(3, {{0, 1, 0.5}, {2, 1, 0.25}}, {.undirected = true}); }
Model<float> two_layers() { return Model(3).add(Linear{.width = 4}).add(Linear{.width = 2}); }
BlockGraphon halves() { return BlockGraphon(Matrix<double>::Identity(2, 2)); }

NeighborGraph<float> two_points() {
  NeighborGraph<float> graph({.radius = 2});
  graph.rebuild(Matrix<float>::Identity(2, 2));
  return graph;
}

TEST_CASE("a span from a temporary keeps its elements") {
  const auto neighbors = star().neighbors(1);
  const auto weights = star().weights(1);
  const auto linked = two_points().neighbors(0);
  const auto strengths = two_points().weights(0);
  const auto layers = two_layers().layers();
  const auto slots = two_layers().parameter_slots();
  CHECK(std::ranges::equal(neighbors, std::vector{0, 2}));
  CHECK(std::ranges::equal(weights, std::vector{0.5F, 0.25F}));
  CHECK(linked[0] == 1);
  CHECK(strengths[0] == 1);
  CHECK(layers[1].width == 2);
  CHECK(slots[2].name == "1.weight");
}

TEST_CASE("a span from a temporary serves wherever a plain one does") {
  const Graph<float> graph = star();
  const auto last = []<class Value>(std::span<const Value> values) { return values.back(); };
  CHECK(last(star().neighbors(1)) == 2);
  CHECK(*std::ranges::max_element(star().weights(1)) == 0.5F);
  auto neighbors = star().neighbors(1);
  neighbors = neighbors.subspan(1);
  CHECK(neighbors[0] == 2);
  neighbors = graph.neighbors(0);
  CHECK(neighbors[0] == 1);
  STATIC_REQUIRE(std::same_as<decltype(graph.neighbors(0)), std::span<const std::int32_t>>);
}

TEST_CASE("a reference to a part of a temporary is to a copy") {
  auto&& model = Model(3).add(Linear{.width = 4});
  const auto& run = Workspace(two_layers()).model();
  const auto& latents = sample(halves(), 4, Key{}, {.latents = LatentRule::grid}).latents();
  const auto& middles = quadrature(halves(), 2).latents();
  const auto& weights = quadrature(halves(), 2).weights();
  const auto& breaks = halves().breaks();
  const auto& probabilities = halves().probabilities();
  const auto& matrix = DenseShift(Matrix<float>::Ones(2, 2)).matrix();
  const auto& adjacency = InducedGraphon(star()).adjacency();
  const Matrix<float> ones = Matrix<float>::Ones(3, 1);
  const auto& whole = SubgraphSource(star(), ones, ones).whole();
  CHECK(model.output_width() == 4);
  CHECK(run.depth() == 2);
  CHECK(latents[2] - latents[1] == 0.25);
  CHECK_THAT(middles[1], near(0.75, 1e-15));
  CHECK_THAT(weights[1], near(0.5, 1e-15));
  CHECK(breaks == std::vector<double>{0, 0.5, 1});
  CHECK(probabilities.trace() == 2);
  CHECK(matrix.sum() == 4);
  CHECK(adjacency.entries() == 4);
  CHECK(whole.target == ones);
  CHECK(const_view(halves().probabilities()).sum() == 2);
}

}  // namespace graphonet::test::temporaries_tests
