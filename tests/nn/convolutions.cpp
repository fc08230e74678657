#include <graphonet/nn/layers/chebyshev.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::convolutions_tests {

template <class L>
Model<double> scalar_model(const L& layer) {
  return Model<double>(1).add(layer);
}

Matrix<double> column(std::initializer_list<double> values) {
  return ConstView<double>(values.begin(), std::ssize(values), 1);
}

/// The output for x = [1, 2, …] and weights of 1.
Matrix<double> output(const Model<double>& model, const Graph<double>& graph) {
  const Vector<double> ones = Vector<double>::Ones(model.parameter_count());
  return predict(model, ones, graph,
                 Vector<double>::LinSpaced(graph.size(), 1, static_cast<double>(graph.size())));
}

Model<double> gcn() { return scalar_model(Gcn{.width = 1, .bias = false}); }

TEST_CASE("on a graph without edges each node keeps to itself") {
  const auto graph = from_edges<double>(2, {});
  const auto gat = scalar_model(Gat{.width = 1, .bias = false});
  const auto mean = scalar_model(Sage{.width = 1, .root_weight = false, .bias = false});
  const auto laplacian = scalar_model(
      Chebyshev{.width = 1, .taps = 2, .bias = false, .normalization = Normalization::none});
  CHECK(distance(output(gcn(), graph), column({1, 2})) < 1e-15);
  CHECK(distance(output(gat, graph), column({1, 2})) < 1e-15);
  CHECK(distance(output(mean, graph), column({0, 0})) == 0);
  CHECK(distance(output(laplacian, graph), column({0, 0})) == 0);
  for (const Model<double>& model : {gcn(), gat, mean, laplacian}) {
    CHECK(check_gradients(model, lively_parameters(model), random_batch(model, graph),
                          MeanSquaredError{})
              .error < 1e-6);
  }
}

TEST_CASE("Gcn on isolated nodes, loops, one-way and repeated edges") {
  CHECK(distance(output(gcn(), from_edges<double>(3, {{0, 1}, {1, 0}})), column({1.5, 1.5, 3})) <
        1e-15);
  CHECK(distance(output(gcn(), from_edges<double>(2, {{0, 1}, {1, 0}, {0, 0}})),
                 column({1.5, 1.5})) < 1e-15);
  CHECK(distance(output(gcn(), from_edges<double>(2, {{0, 1}})), column({1, 1.707107})) < 1e-6);
  for (const DuplicatePolicy policy : {DuplicatePolicy::keep, DuplicatePolicy::sum}) {
    const auto twice =
        from_edges<double>(2, {{0, 1}, {1, 0}, {0, 1}, {1, 0}}, {.duplicates = policy});
    CHECK(distance(output(gcn(), twice), column({1.666667, 1.333333})) < 1e-6);
  }
}

TEST_CASE("Gcn's backward pass on a one-way edge uses the transpose") {
  Workspace workspace(gcn());
  const Vector<double> weight = Vector<double>::Ones(1);
  Vector<double> gradient;
  workspace.bind(from_edges<double>(2, {{0, 1}}));
  workspace.forward(weight, column({1, 2}), {.input_gradient = true});
  workspace.backward(weight, column({0, 1}), gradient);
  CHECK(distance(workspace.input_gradient(), column({std::sqrt(0.5), 0.5})) < 1e-15);
}

TEST_CASE("Gcn names a node of negative degree") {
  CHECK_THROWS_WITH(output(gcn(), from_edges<double>(2, {{0, 1, -3}})),
                    says("node 1 has degree -2"));
}

TEST_CASE("a workspace forgets the graph that it had") {
  for (const auto& model : {gcn(), scalar_model(Gat{.width = 1, .bias = false})}) {
    Workspace workspace(model);
    Vector<double> parameters = Vector<double>::Zero(model.parameter_count());
    parameters[0] = 1;
    workspace.bind(from_edges<double>(2, {{0, 1}, {1, 0}}));
    CHECK(distance(workspace.predict(parameters, column({1, 2})), column({1.5, 1.5})) < 1e-15);
    workspace.bind(from_edges<double>(2, {}));
    CHECK(distance(workspace.predict(parameters, column({1, 2})), column({1, 2})) < 1e-15);
  }
}

TEST_CASE("the random-walk Gcn averages a node and its neighbours by weight") {
  const auto walk =
      scalar_model(Gcn{.width = 1, .bias = false, .normalization = Normalization::random_walk});
  CHECK(distance(output(walk, from_edges<double>(3, {{0, 2, 2}, {1, 2, 5}})),
                 column({1, 2, 15.0 / 8})) < 1e-15);
}

TEST_CASE("Chebyshev's default scale follows a negative weight") {
  // Node 0 has out-degree 1, so the first column of L is [1, 3, −4], and λ = 6.
  const auto model = scalar_model(
      Chebyshev{.width = 1, .taps = 2, .bias = false, .normalization = Normalization::random_walk});
  const auto graph = from_edges<double>(3, {{0, 1, -3}, {0, 2, 4}});
  CHECK(distance(output(model, graph), column({1.0 / 3, 5.0 / 3, -1.0 / 3})) < 1e-15);
}

TEST_CASE("convolutions obey the layer laws") {
  check_layer_laws(3, Gcn{.width = 5});
  check_layer_laws(3, Gcn{.width = 2, .bias = false, .normalization = Normalization::random_walk});
  check_layer_laws(3, Sage{.width = 2});
  check_layer_laws(
      2,
      Sage{.width = 3, .aggregation = Aggregation::sum, .root_weight = false, .normalize = true});
  check_layer_laws(3, Sage{.width = 2, .aggregation = Aggregation::max, .bias = false});
  check_layer_laws(3, Sage{.width = 2, .project = true});
  check_layer_laws(3, Sage{.width = 2, .aggregation = Aggregation::max, .project = true});
  check_layer_laws(3, Chebyshev{.width = 2, .taps = 5});
  check_layer_laws(2, Chebyshev{.width = 3, .taps = 4, .normalization = Normalization::none});
  check_layer_laws(2, Chebyshev{.width = 1, .taps = 1, .bias = false});
  check_layer_laws(
      2, Chebyshev{.width = 2, .normalization = Normalization::random_walk, .lambda_max = 1.5});
}

TEST_CASE("convolutions refuse settings that make no sense") {
  Model<double> model(2);
  CHECK_THROWS_WITH(model.add(Gcn{}), says("Gcn has width = 0"));
  CHECK_THROWS_WITH(model.add(Gcn{.width = 1, .loop_weight = HUGE_VAL}), says("loop_weight = inf"));
  CHECK_THROWS_WITH(model.add(Sage{.width = -1}), says("Sage has width = -1"));
  CHECK_THROWS_WITH(model.add(Chebyshev{.width = 1, .taps = 0}), says("taps = 0"));
  CHECK_THROWS_WITH(model.add(Chebyshev{.width = 1, .lambda_max = 0}), says("lambda_max = 0"));
  CHECK_THROWS_WITH(model.add(Chebyshev{.width = 1, .normalization = Normalization::laplacian}),
                    says("symmetric, random_walk or none"));
}

TEST_CASE(
    "Chebyshev finds the same scale for negative weights on a dense graph as on a stored one") {
  const auto graph =
      from_edges<double>(4, {{0, 1, -0.9}, {0, 2}, {1, 3}, {2, 3}}, {.undirected = true});
  const Model<double> model = Model<double>(1).add(Chebyshev{.width = 1});
  const Vector<double> parameters = model.initialize(Key{1});
  const Matrix<double> x{{1}, {2}, {3}, {4}};
  CHECK(distance(predict(model, parameters, dense(graph), x),
                 predict(model, parameters, graph, x)) < 1e-12);
}

}  // namespace graphonet::test::convolutions_tests
