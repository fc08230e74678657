#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <graphonet/train/train.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/trials.hpp>

namespace graphonet::test::edge_networks_tests {

TEST_CASE("Weight decay leaves the running statistics alone") {
  // The first norm sees the same rows in every step, and no output depends on the second.
  Model<double> model = Model<double>(1).add(BatchNorm{.momentum = 0.25});
  model.add([](Builder<double>& builder, const Value<double>& x) {
    builder.apply("idle", BatchNorm{}, x);
    return x;
  });
  const Batch<double> batch{.graph = from_edges<double>(3, {}),
                            .input = Matrix<double>{{1}, {3}, {8}},
                            .target = Matrix<double>::Zero(3, 1)};
  const auto check = [&](const auto& optimizer) {
    Vector<double> parameters = model.initialize({});
    train(model, parameters, batch, MeanSquaredError{}, optimizer, {.epochs = 5});
    const auto number = [&](const char* name) { return model.parameter(parameters, name)(0, 0); };
    const double left = std::pow(0.75, 5);
    CHECK_THAT(number("0.running_mean"), near(4 * (1 - left), 1e-14));
    CHECK_THAT(number("0.running_var"), near(left + 13 * (1 - left), 1e-14));
    CHECK(number("1.idle.running_var") == 1);
    CHECK(number("1.idle.weight") < 0.9);
  };
  check(Adam{.learning_rate = 0.1, .weight_decay = 0.5});
  check(AdamW{.learning_rate = 0.1, .weight_decay = 0.5});
}

TEST_CASE("A subgraph's edges bring their own features") {
  const Graph<double> directed = awkward_batch({30}, 4);
  const Graph<double> graph = GENERATE(false, true) ? with_reverse_edges(directed) : directed;
  // Each node is given its number, and each edge the numbers of its ends.
  Matrix<double> numbers(30, 1);
  std::iota(numbers.data(), numbers.data() + 30, 0);
  const std::vector<Edge> edges = edge_list(graph);
  Matrix<double> ends(graph.edge_count(), 2);
  for (Index k = 0; k < ends.rows(); ++k) {
    ends(k, 0) = numbers(edges[k].source, 0);
    ends(k, 1) = numbers(edges[k].target, 0);
  }
  const SubgraphSource<double> bare(graph, numbers, noise<double>(30, 1, 1));
  const SubgraphSource<double> source = bare.with_edge_features(ends);
  const Model<double> mismatch =
      Model<double>(1, 2).add([](Builder<double>& builder, const Value<double>& x) {
        const Value<double> e = builder.edge_features();
        return abs(slice(e, 0, 1) - at_source(x)) + abs(slice(e, 1, 1) - at_target(x));
      });
  for (const Batch<double>& batch : {source(15, Key{1}), source.whole()}) {
    const Matrix<double> y = predict(mismatch, {}, batch);
    CHECK(y.rows() > 10);
    CHECK(y.sum() == 0);
  }

  const Model<double> model = Model<double>(1, 2).add(Gine(Linear{.width = 1}));
  Vector<double> parameters = model.initialize({});
  Workspace workspace(model);
  const double before = evaluate_loss(workspace, parameters, source.whole(), MeanSquaredError{});
  train(model, parameters, source, FixedSize{20}, MeanSquaredError{}, Adam{.learning_rate = 0.02},
        {.epochs = 40});
  CHECK(evaluate_loss(workspace, parameters, source.whole(), MeanSquaredError{}) < before / 4);

  CHECK_THROWS_WITH(bare.with_edge_features(numbers), says("30 rows") && says("120 edges"));
  const SubgraphSource<double> laplacian(graph, numbers, numbers, {},
                                         {.normalization = Normalization::laplacian});
  CHECK_THROWS_WITH(laplacian.with_edge_features(ends), says("Laplacian"));
}

}  // namespace graphonet::test::edge_networks_tests
