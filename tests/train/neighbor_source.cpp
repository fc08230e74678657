#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/train/neighbor_source.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/trials.hpp>

namespace graphonet::test::neighbor_source_tests {

/// Each node's target is its number.
NeighborSource<double> numbered(const Graph<double>& graph, const NeighborSourceOptions& options,
                                const Matrix<double>& weights = {}) {
  Matrix<double> numbers(graph.size(), 1);
  std::iota(numbers.data(), numbers.data() + graph.size(), 0);
  return {graph, random_matrix(graph.size(), 2, 1), numbers, weights, options};
}

Index node_of(const Batch<double>& batch, Index row) {
  return static_cast<Index>(batch.target(row));
}

TEST_CASE("With all their neighbours, seeds get the outputs of the whole graph") {
  const auto normalization = GENERATE(Normalization::none, Normalization::symmetric);
  const Graph<double> graph = awkward_batch({90});
  const auto source = numbered(graph, {.fanouts = {99, 99}, .normalization = normalization})
                          .with_edge_features(random_matrix(graph.edge_count(), 2, 2));
  const Model<double> start(2, 2);
  const Convention counting{.unweighted = true, .normalization = Normalization::symmetric};
  for (const Model<double>& model :
       {Model(start).add(Gcn{.width = 3}).add(Gcn{.width = 2}),
        Model(start).add(GraphFilter{.width = 2, .taps = 3}),
        Model(start).add(GraphFilter{.width = 2, .taps = 3, .convention = counting}),
        Model(start).add(Sage{.width = 2}).add(Gine(Linear{.width = 2})),
        Model(start).add(WithEdgeFeatures(Gat{.width = 2})).add(Gcn{.width = 1})}) {
    const Vector<double> parameters = lively_parameters(model);
    const Matrix<double> expected = predict(model, parameters, source.whole());
    const Batch<double> batch = source(5, Key{3});
    const Matrix<double> y = predict(model, parameters, batch);
    REQUIRE(y.rows() == 5);
    CHECK(batch.graph.size() < 60);
    for (Index row = 0; row < y.rows(); ++row) {
      CHECK(distance(y.row(row), expected.row(node_of(batch, row))) < 1e-12);
    }
  }
}

TEST_CASE("A sample of neighbours keeps to its fanout, and shifts without bias") {
  constexpr Index draws = 9000;
  const auto source = numbered(awkward_graph(12, 90, 1), {.fanouts = {2}});
  const Model<double> gcn = Model<double>(2).add(Gcn{.width = 2});
  const Vector<double> parameters = lively_parameters(gcn);
  Matrix<double> shifted = Matrix<double>::Zero(12, 2);
  Matrix<double> convolved = shifted;
  for (Index draw = 0; draw < draws; ++draw) {
    const Batch<double> batch = source(12, Key{1}.child(draw));
    shifted += batch.graph * batch.input.to_dense() / draws;
    convolved += predict(gcn, parameters, batch) / draws;
  }
  const Batch<double>& whole = source.whole();
  CHECK(distance(shifted, whole.graph * whole.input.to_dense()) < 0.04);
  CHECK(distance(convolved, predict(gcn, parameters, whole)) < 0.04);

  const Graph<double> sample = source(12, Key{1}).graph.to_graph();
  for (Index node = 0; node < 11; ++node) {
    const auto kept = sample.neighbors(node);
    CHECK(std::ssize(kept) - std::ranges::count(kept, node) == 2);
  }
}

TEST_CASE("A sample has its nodes in order of hop, and the sources of each in increasing order") {
  const Batch<double> batch =
      numbered(awkward_graph(400, 3000, 1), {.fanouts = {3, 3}})(20, Key{1});
  const Graph<double> sample = batch.graph.to_graph();
  Index first_hop_end = 0;
  for (Index node = 0; node < sample.size(); ++node) {
    const auto sources = sample.neighbors(node);
    CHECK(std::ranges::is_sorted(sources));
    if (node < 20 && !sources.empty()) {
      first_hop_end = std::max<Index>(first_hop_end, sources.back() + 1);
    }
    CHECK((node < std::max<Index>(first_hop_end, 20) || sources.empty()));
  }
  CHECK(first_hop_end <= 20 + 3 * 20);
}

TEST_CASE("A sample that may lose edges is still normalised by the degrees of the whole") {
  const Batch<double> batch = numbered(awkward_graph(90, 400, 1), {.fanouts = {3}})(5, Key{1});
  const Model<double> model = Model<double>(2).add(DropEdge{1e-8}).add(Gcn{.width = 2});
  const Vector<double> parameters = lively_parameters(model);
  Workspace workspace(model);
  workspace.bind_batch(batch);
  const Matrix<double> thinned = workspace.forward(parameters, batch.input, {.training = true});
  CHECK(distance(thinned, predict(model, parameters, batch)) < 1e-6);
}

TEST_CASE("Seeds are the nodes that count, with their own weights") {
  Matrix<double> weights = Matrix<double>::Zero(30, 1);
  weights(4) = 2;
  weights(17) = 3;
  const Graph<double> graph = awkward_graph(30, 90, 1);
  const auto source = numbered(graph, {}, weights);
  CHECK(source.max_nodes() == 2);
  const Batch<double> batch = source(2, Key{1});
  CHECK(batch.weights.sum() == 5);
  for (Index row = 0; row < batch.weights.rows(); ++row) {
    CHECK(batch.weights(row) == weights(node_of(batch, row)));
  }
  CHECK(numbered(graph, {.fanouts = {}}, weights)(2, Key{1}).graph.size() == 2);
  CHECK(source.settings() != numbered(graph, {.fanouts = {10, 5}}, weights).settings());

  CHECK_THROWS_WITH(source(3, Key{}), says("3 seeds"));
  CHECK_THROWS_WITH(numbered(graph, {}, 0 * weights), says("no row counts"));
  CHECK_THROWS_WITH(numbered(graph, {}, -1 * weights), says("not negative"));
  CHECK_THROWS_WITH(numbered(graph, {.fanouts = {3, 0}}), says("a fanout is 0"));
  CHECK_THROWS_WITH(numbered(graph, {.normalization = Normalization::laplacian}),
                    says("Laplacian"));
  CHECK_THROWS_WITH(source.with_edge_features(weights), says("30 rows") && says("90 edges"));
}

TEST_CASE("a sum that ignores weights counts each sampled neighbour for those left out") {
  std::vector<Edge> star{{0, 0}};
  for (Index leaf = 1; leaf <= 100; ++leaf) {
    star.push_back({leaf, 0, 0.25});
  }
  Matrix<double> x = Matrix<double>::Ones(101, 1);
  Matrix<double> mask = Matrix<double>::Zero(101, 1);
  x(0) = 7;
  mask(0) = 1;
  const NeighborSource source(from_edges<double>(101, star), x, x, mask, {.fanouts = {10}});
  const auto at_hub = [&](Normalization normalization) {
    const auto layer = [&](auto& /*builder*/, const auto& h) {
      return shifted(h, {.unweighted = true, .normalization = normalization});
    };
    return predict(Model<double>(1).add(layer), {}, source(1, Key{1}))(0);
  };
  CHECK_THAT(at_hub(Normalization::none), near(107, 1e-12));
  CHECK_THAT(at_hub(Normalization::random_walk), near(107.0 / 101, 1e-12));
}

}  // namespace graphonet::test::neighbor_source_tests
