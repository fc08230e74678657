#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::activations_tests {

template <class A>
void check_activation(const A& activation, double (*formula)(double)) {
  Model<double> model(1);
  model.add(activation);
  const Vector<double> x = Vector<double>::LinSpaced(801, -8, 8);
  const Matrix<double> y = predict(model, {}, from_edges<double>(801, {}), x);
  CHECK(distance(y, x.unaryExpr(formula)) < 1e-14);
  const double steepest = (y.bottomRows(800) - y.topRows(800)).cwiseAbs().maxCoeff() / 0.02;
  CHECK(steepest <= *model.layers()[0].lipschitz + 1e-12);
  CHECK(steepest >= *model.layers()[0].lipschitz * 0.98);
  check_layer_laws(3, Linear{.width = 4}, activation, Linear{.width = 2});
}

TEST_CASE("activations follow their formulas and obey the layer laws") {
  check_activation(Relu{}, [](double x) { return x > 0 ? x : 0; });
  check_activation(LeakyRelu{0.4}, [](double x) { return x > 0 ? x : 0.4 * x; });
  check_activation(LeakyRelu{-2}, [](double x) { return x > 0 ? x : -2 * x; });
  check_activation(Tanh{}, [](double x) { return std::tanh(x); });
  check_activation(Sigmoid{}, [](double x) { return 1 / (1 + std::exp(-x)); });
  check_activation(Elu{1.5}, [](double x) { return x > 0 ? x : 1.5 * std::expm1(x); });
  check_activation(Gelu{}, [](double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; });
}

TEST_CASE("dropout drops at its rate in training, and keeps the mean") {
  Model model(100);
  model.add(Dropout{0.3});
  Workspace workspace(model);
  workspace.bind(from_edges(1000, {}));
  const Matrix<float> ones = Matrix<float>::Ones(1000, 100);
  CHECK(workspace.predict({}, ones) == ones);
  const Matrix<float> y = workspace.forward({}, ones, {.training = true, .key = {1}});
  CHECK_THAT(static_cast<double>((y.array() == 0).count()) / 1e5, near(0.3, 0.005));
  CHECK_THAT(y.cast<double>().mean(), near(1, 0.007));
  CHECK(workspace.forward({}, ones, {.training = true, .key = {1}}) == y);
  CHECK(workspace.forward({}, ones, {.training = true, .key = {2}}) != y);
  CHECK_THROWS_WITH(model.add(Dropout{1.5}), says("rate of 1.5"));
}

TEST_CASE("dropout obeys the layer laws") {
  check_layer_laws(4, Dropout{0.4});
  check_layer_laws(4, Dropout{0.4}, Dropout{0.1}, Linear{.width = 3}, Tanh{}, Dropout{0.5});
  check_layer_laws(4, Dropout{0.4}, Sigmoid{}, Linear{.width = 9}, Dropout{0.2},
                   Linear{.width = 12});
}

TEST_CASE("a residual connection adds its input") {
  const auto graph = awkward_graph(9, 20, 1);
  const auto x = random_matrix(9, 3, 2);
  Model<double> plain(3);
  Model<double> residual(3);
  plain.add(GraphFilter{.width = 3}).add(Tanh{});
  residual.add(Residual(GraphFilter{.width = 3}, Tanh{}));
  const auto parameters = plain.initialize(Key{3});
  CHECK(distance(predict(residual, parameters, graph, x),
                 x + predict(plain, parameters, graph, x)) < 1e-14);
  CHECK_THROWS_WITH(residual.add(Residual(Linear{.width = 4})),
                    says("3 features") && says("the 4"));
  CHECK_THROWS_WITH(residual.add(Skip{.span = 9}), says("layer -6"));
  CHECK(residual.depth() == 3);
}

TEST_CASE("residual connections obey the layer laws, nested too") {
  const Residual inner(GraphFilter{.width = 3}, Tanh{});
  check_layer_laws(3, inner, inner);
  check_layer_laws(3, Dropout{0.2}, Residual(Dropout{0.3}, Linear{.width = 3}));
  check_layer_laws(2, Linear{.width = 3}, Residual(Tanh{}, inner, Linear{.width = 3}),
                   Residual(Gelu{}));
}

}  // namespace graphonet::test::activations_tests
