#include <graphonet/graph/components.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::sources_tests {

Graph<double> ring(Index nodes) {
  std::vector<Edge> edges(nodes);
  for (Index node = 0; node < nodes; ++node) {
    edges[node] = {node, (node + 1) % nodes};
  }
  return from_edges<double>(nodes, edges, {.undirected = true});
}

SubgraphSource<double> numbered(const Graph<double>& graph, const SubgraphSourceOptions& options,
                                const Matrix<double>& weights = {}) {
  const Matrix<double> ids =
      Vector<double>::LinSpaced(graph.size(), 0, static_cast<double>(graph.size() - 1));
  return {graph, ids, -ids, weights, options};
}

TEST_CASE("a subgraph source gives nested sets, their data, and the subgraph normalised anew") {
  const auto selection =
      GENERATE(NodeSelection::uniform, NodeSelection::regions, NodeSelection::ordered,
               NodeSelection::clusters, NodeSelection::stratified);
  const auto graph = awkward_graph(60, 400, 1);
  const auto source = numbered(
      graph,
      {.selection = selection, .normalization = Normalization::random_walk, .region_size = 7});
  const auto few = source.nodes(13, Key{2});
  const auto many = source.nodes(31, Key{2});
  CHECK(std::includes(many.begin(), many.end(), few.begin(), few.end()));
  CHECK((source.nodes(13, Key{3}) == few) == (selection == NodeSelection::ordered));

  const Batch<double> batch = source(31, Key{2});
  Matrix<double> expected = dense(graph)(many, many);
  for (Index i = 0; i < 31; ++i) {
    CHECK(batch.input.to_dense()(i) == static_cast<double>(many[i]));
    CHECK(batch.target(i) == -static_cast<double>(many[i]));
    expected.row(i) /= std::max(expected.row(i).sum(), 1e-9);
  }
  CHECK(distance(dense(batch.graph.to_graph()), expected) < 1e-14);
  CHECK(source(60, Key{2}).target == source.whole().target);
  CHECK_THROWS_WITH(source(61, Key{}), says("61 nodes of a graph of 60"));
}

TEST_CASE("a uniform draw is the start of the key's permutation, in a graph of any size") {
  const Index nodes = GENERATE(50, 20'000);
  std::vector<Index> expected = Random(Key{4}).permutation(nodes);
  expected.resize(30);
  std::ranges::sort(expected);
  CHECK(numbered(ring(nodes), {}).nodes(30, Key{4}) == expected);
}

TEST_CASE("two in three nodes of a stratified draw count, and none of a kind is favoured") {
  Matrix<double> weights = Matrix<double>::Zero(40, 1);
  weights.bottomRows(12).setOnes();
  const auto source = numbered(ring(40), {.selection = NodeSelection::stratified}, weights);
  CHECK(source(9, Key{1}).weights.sum() == 6);
  CHECK(source(39, Key{1}).weights.sum() == 12);
  Matrix<double> share = Matrix<double>::Zero(40, 1);
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    for (const Index node : source.nodes(9, Key{seed})) {
      share(node) += 1.0 / 2000;
    }
  }
  CHECK(distance(share, (3.0 / 28 + (0.5 - 3.0 / 28) * weights.array()).matrix()) < 0.04);
}

TEST_CASE("given clusters are drawn whole, but for the last") {
  std::vector<Index> clusters(40);
  for (Index node = 0; node < 40; ++node) {
    clusters[node] = 2 * (node % 5);
  }
  const auto with = [&](NodeSelection selection) {
    return numbered(ring(40), {.selection = selection, .clusters = clusters});
  };
  std::vector<Index> sizes(5);
  for (const Index node : with(NodeSelection::clusters).nodes(19, Key{1})) {
    ++sizes[node % 5];
  }
  std::ranges::sort(sizes);
  CHECK(sizes == std::vector<Index>{0, 0, 3, 8, 8});
  CHECK_THROWS_WITH(with(NodeSelection::uniform), says("NodeSelection::clusters"));
  clusters.back() = 40;
  CHECK_THROWS_WITH(with(NodeSelection::clusters), says("0 to 39"));
  clusters.pop_back();
  CHECK_THROWS_WITH(with(NodeSelection::clusters), says("for 39 nodes"));
}

TEST_CASE("regions keep a sparse graph's edges, and start at training nodes") {
  const Index nodes = GENERATE(1000, 70'000);
  Matrix<double> weights = Matrix<double>::Zero(nodes, 1);
  weights(123) = weights(700) = 1;
  const auto source =
      numbered(ring(nodes), {.selection = NodeSelection::regions, .region_size = 25}, weights);
  const Batch<double> batch = source(50, Key{1});
  CHECK(connected_components(batch.graph.to_graph()).sizes == std::vector<Index>{25, 25});
  CHECK(batch.weights.sum() == 2);
}

TEST_CASE("a given order is followed, and must list each node once") {
  const auto with_order = [](std::vector<Index> order) {
    return numbered(ring(4), {.selection = NodeSelection::ordered, .order = std::move(order)});
  };
  CHECK(with_order({3, 1, 0, 2}).nodes(2, Key{}) == std::vector<Index>{1, 3});
  CHECK_THROWS_WITH(with_order({3, 1}), says("lists 2 nodes"));
  CHECK_THROWS_WITH(with_order({3, 1, 1, 0}), says("node 1 twice"));
  CHECK_THROWS_WITH(numbered(ring(4), {}, Matrix<double>::Ones(3, 1)), says("the weights 3"));
}

TEST_CASE("a graphon source hands its sample to the signals and to their batches") {
  const GraphonSource source(ConstantGraphon{0.3}, [](const SampledGraph<float>& graph, Key) {
    return std::vector<Batch<float>>(
        2, {.target = AnyShift(graph) * Matrix<float>::Ones(graph.size(), 1)});
  });
  const auto batches = source(200, Key{1});
  REQUIRE(batches.size() == 2);
  CHECK(batches[1].graph * Matrix<float>::Ones(200, 1) == batches[1].target);
  CHECK_THAT(batches[0].target.mean(), near(0.3, 0.015));
  CHECK(source(200, Key{2})[0].target != batches[0].target);
}

TEST_CASE("a negative weight is refused before a subgraph can turn it into a negative degree") {
  CHECK_THROWS_WITH(numbered(from_edges<double>(3, {{0, 1, 2}, {2, 1, -1}}), {}), says("2 -> 1"));
}

TEST_CASE("a graphon source takes the scalar type of its signals") {
  const auto precise = [](const SampledGraph<double>&, Key) { return Batch<double>{}; };
  const auto either = []<Real T>(const SampledGraph<T>&, Key) { return Batch<T>{}; };
  const ConstantGraphon w{0.3};
  STATIC_REQUIRE(std::same_as<decltype(GraphonSource(w, precise)), GraphonSource<double>>);
  STATIC_REQUIRE(std::same_as<decltype(GraphonSource(w, either)), GraphonSource<float>>);
  CHECK(GraphonSource(w, precise, {.sparsity = 0.5})(7, Key{})[0].graph.size() == 7);
}

TEST_CASE("a layer that normalises for itself does so once on a subgraph source") {
  const auto graph = awkward_graph(20, 90, 1);
  const auto source = numbered(graph, {});
  const Index count = GENERATE(11, 20);
  const Batch<double> batch = source(count, Key{2});
  const Graph<double> raw = induced_subgraph(graph, source.nodes(count, Key{2})).graph;
  const auto output = [&](const Model<double>& model, const AnyShift<double>& shift) {
    Workspace workspace(model);
    workspace.bind(shift);
    return Matrix<double>(
        workspace.forward(model.initialize(Key{3}), batch.input, {.training = true}));
  };
  Model<double> model(1);
  if (GENERATE(false, true)) {
    model.add(DropEdge{0.4});
  }
  Model<double> gcn = model;
  gcn.add(Gcn{.width = 2});
  CHECK(output(gcn, batch.graph) == output(gcn, raw));
  model.add(GraphFilter{.width = 2});
  const Graph<double> normalized = normalize(raw, Normalization::symmetric);
  CHECK(output(model, batch.graph) == output(model, normalized));
}

TEST_CASE("the settings of a subgraph source hold the digest of the normalised graph") {
  const Batch<double> plain{.graph = normalize(ring(5), Normalization::symmetric)};
  CHECK(numbered(ring(5), {}).settings().at("graph") == detail::batch_settings(plain).at("graph"));
}

}  // namespace graphonet::test::sources_tests
