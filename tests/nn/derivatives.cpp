#include <graphonet/graphonet.hpp>
#include <numbers>
#include <support/catch.hpp>
#include <support/center.hpp>
#include <support/trials.hpp>

// Gradients within a layer and of an input alone, and passes that do only some of the work.

namespace graphonet::test::derivatives_tests {

using B = Builder<double>;
using V = Value<double>;

/// Minus the gradient of the energy k·Σ ‖x_i − x_j‖⁴ over the edges.
V forces(B& builder, const V& x) {
  const V gap = at_source(x) - at_target(x);
  const V energy = builder.parameter({.name = "k", .center = 0.5}) * pow(row_dot(gap, gap), 2);
  return -gradient(energy, x);
}

TEST_CASE("a layer's gradient is the closed form, and a model can be trained on it") {
  const Model<double> model =
      Model<double>(2).add([](B& builder, const V& x) { return forces(builder, x); });
  const Matrix<double> x{{0, 0}, {1, 2}};
  const Matrix<double> pull = 4 * 5 * Matrix<double>{{1, 2}, {-1, -2}};  // For k = 1.
  const Batch<double> batch{from_edges<double>(2, {{0, 1}}), x, 0.125 * pull};
  Vector<double> parameters = model.initialize({});
  CHECK(distance(predict(model, parameters, batch), 0.5 * pull) < 1e-14);
  train(model, parameters, batch, MeanSquaredError{}, Sgd{.learning_rate = 4e-4}, {.epochs = 30});
  CHECK_THAT(parameters[0], near(0.125, 1e-9));
}

TEST_CASE("derivatives of the first four orders of a sine come round") {
  Model<double> model(1);
  model.add([](B&, const V& x) { return sin(2 * x); });
  const Matrix<double> x = random_matrix(5, 1, 1);
  for (int order = 1; order <= 4; ++order) {
    model.add([](B& builder, const V& y) { return gradient(y, builder.input()); });
    const Matrix<double> expected =
        std::exp2(order) * (2 * x.array() + order * std::numbers::pi / 2).sin();
    CHECK(distance(predict(model, {}, from_edges<double>(5, {}), x), expected) < 1e-13);
  }
}

TEST_CASE("a gradient follows only the paths through its value, and none through detach") {
  const Matrix<double> x = random_matrix(3, 2, 1);
  const auto output = [&](V (*layer)(B&, const V&)) {
    return predict(Model<double>(2).add([&](B& b, const V& in) { return layer(b, in); }), {},
                   from_edges<double>(3, {}), x);
  };
  // Outside training, dropout is the same numbers as its input, but another value.
  CHECK(output([](B&, const V& in) {
          const V same = dropout(in, 0.5);
          return gradient(same * in, same);
        }) == x);
  CHECK(output([](B&, const V& in) { return gradient(detach(in) * in, in); }) == x);
  CHECK(output([](B&, const V& in) { return gradient(detach(in), in); }).isZero(0));
  CHECK_THROWS_WITH(output([](B&, const V& in) { return gradient(in, sin(in)); }),
                    says("does not depend"));
}

TEST_CASE("built-in layers have second derivatives") {
  const auto check = [](const auto& layer) {
    Model<double> model(3);
    model.add(layer).add(Silu{}).add(
        [](B& builder, const V& y) { return gradient(y, builder.input()); });
    INFO(model.layers()[0].type);
    const Batch<double> batch = random_batch(model, awkward_graph(5, 11, 1));
    CHECK(check_gradients(model, lively_parameters(model), batch, MeanSquaredError{}).error < 1e-6);
  };
  check(GraphFilter{.width = 2});
  check(Chebyshev{.width = 4});
  check(Gat{.width = 2, .heads = 2, .dropout = 0.2});
  check(GatV2{.width = 2});
  check(Sequence(Gcn2{.theta = 1}, Appnp{.steps = 2, .dropout = 0.2}, LayerNorm{}, BatchNorm{}));
}

TEST_CASE(
    "a hand-written layer has a first derivative within a layer, and says that it has no second") {
  Model<double> model(2);
  model.add(Center{}).add(
      [](B& builder, const V& y) { return gradient(0.5 * y * y, builder.input()); });
  const Batch<double> batch = random_batch(model, awkward_graph(5, 9, 1));
  const Matrix<double> x = batch.input.to_dense();
  CHECK(distance(predict(model, {}, batch), x.rowwise() - x.colwise().mean()) < 1e-14);
  CHECK_THROWS_WITH(outcome_of(model, {}, batch), says("layer 0") && says("no second derivative"));
}

TEST_CASE("a workspace finds an input's gradient alone, whatever it was asked before") {
  const Model<double> model =
      Model<double>(3).add(Gat{.width = 4}).add(Tanh{}).add(Linear{.width = 2});
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, awkward_graph(8, 20, 1));
  const Outcome expected = outcome_of(model, parameters, batch);
  Workspace workspace(model);
  workspace.bind_batch(batch);
  Vector<double> gradient;
  for (int again = 0; again < 2; ++again) {
    const ConstView<double> y = workspace.forward(parameters, batch.input);
    CHECK(distance(workspace.backward(parameters, batch.target), expected[2]) < 1e-14);
    const detail::Program& planned = detail::runner_of(workspace).executor.plan().program;
    CHECK(std::ranges::count(planned.records, detail::KindName("outer").kind,
                             &detail::Record::kind) == 0);
    workspace.backward(parameters, batch.target, gradient);
    CHECK(distance(gradient, expected[1]) < 1e-14);
    CHECK(y == expected[0]);
  }
}

/// The graph, which counts its products.
struct CountedShift {
  Graph<double> graph;
  int* products;

  Index size() const { return graph.size(); }
  void apply(ConstView<double> x, View<double> y) const {
    ++*products;
    AnyShift(graph).apply(x, y);
  }
  void apply_transposed(ConstView<double> x, View<double> y) const {
    AnyShift(graph).apply_transposed(x, y);
  }
};

TEST_CASE("what is hoisted is found once for a graph and an input, and again for others") {
  const Model<double> model = Model<double>(2).add(GraphFilter{.width = 3, .taps = 3});
  int products = 0;
  Batch<double> batch = random_batch(model, CountedShift{awkward_graph(8, 20, 1), &products});
  Vector<double> parameters = lively_parameters(model);
  train(model, parameters, batch, MeanSquaredError{}, Adam{}, {.epochs = 20});
  CHECK(products <= 3);  // One may be for a checkpoint's fingerprint.

  Workspace workspace(model);
  const auto check = [&](int expected_products) {
    const Outcome expected = outcome_of(model, parameters, batch);
    products = 0;
    CHECK(same_bits(outcome_of(workspace, parameters, batch, {.hoist = true}), expected));
    CHECK(products == expected_products);
  };
  check(2);
  parameters *= 2;
  check(0);
  batch.input = random_matrix(8, 2, 5);
  check(2);
  batch.graph = CountedShift{awkward_graph(8, 20, 2), &products};
  check(2);
  workspace.predict(parameters, random_matrix(8, 2, 6));
  check(2);
}

TEST_CASE("seeds spare the rows that they do not depend on, on any kind of graph") {
  Model<double> model(2);
  model.add(Gcn{.width = 3}).add(Dropout{}).add(Gat{.width = 2, .heads = 2, .dropout = 0.3});
  model.add(GraphFilter{
      .width = 2, .taps = 2, .convention = {.normalization = Normalization::laplacian}});
  std::vector<Edge> edges(49);
  for (Index node = 0; node < 49; ++node) {
    edges[node] = {node, node + 1};
  }
  const Graph<double> path = from_edges<double>(50, edges, {.undirected = true});
  const Vector<double> parameters = lively_parameters(model);
  Batch<double> batch = random_batch(model, path);
  batch.target.bottomRows(48).setZero();
  Outcome expected = outcome_of(model, parameters, batch, {.training = true});
  expected[0] = expected[0].topRows(2).eval();
  batch.target = batch.target.topRows(2).eval();
  batch.seeds = 2;
  Workspace workspace(model);
  for (const AnyShift<double>& graph : {AnyShift<double>(dense(path)), AnyShift<double>(path)}) {
    batch.graph = graph;
    CHECK(largest_gap(outcome_of(workspace, parameters, batch, {.training = true}), expected) <
          1e-13);
  }
  const detail::Executor<double>& executor = detail::runner_of(workspace).executor;
  for (const detail::Record& record : executor.plan().program.records) {
    CHECK((record.kind != detail::KindName("linear").kind ||
           executor.pass.topology.rows(record.domain) <= 5));
  }
  CHECK_THROWS_WITH(workspace.set_seeds(51), says("51 seeds among 50"));
}

}  // namespace graphonet::test::derivatives_tests
