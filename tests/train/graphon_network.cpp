#include <cmath>
#include <graphonet/analysis/transfer_gaps.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/train/train.hpp>
#include <support/catch.hpp>
#include <support/center.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::graphon_network_tests {

constexpr ExponentialGraphon smooth{.scale = 0.8, .rate = 2};

double wave(double u) { return std::cos(3 * u); }
double line(double u) { return u; }

Model<double> network(Index inputs = 1, const Convention& convention = {}) {
  Model<double> model(inputs);
  model.add(GraphFilter{.width = 4, .convention = convention}).add(Tanh{});
  return model.add(GraphFilter{.width = 1, .convention = convention});
}

TEST_CASE("A network on the induced graphon is the network on its graph") {
  const auto graph = sample<double>(smooth, 37, Key{1}, {.latents = LatentRule::grid});
  const InducedGraphon w(graph.adjacency());
  const Matrix<double> x = random_matrix(37, 2, 2);
  const Matrix<double> y = random_matrix(37, 1, 3);
  const InducedSignal input(x);
  const InducedSignal target(y);
  for (const Convention& convention :
       {Convention{},
        Convention{.loops = SelfLoops::added, .normalization = Normalization::symmetric},
        Convention{.loops = SelfLoops::removed, .normalization = Normalization::laplacian}}) {
    const Model<double> model = network(2, convention);
    const Vector<double> parameters = model.initialize(Key{4});
    Workspace<double> workspace(model);
    Vector<double> expected;
    loss_gradient(workspace, parameters, Batch<double>{graph, x, y}, MeanSquaredError{}, expected);

    const auto output = graphon_output(model, parameters, w, input, graph.latents());
    CHECK(output.error == 0);
    CHECK(distance(output.value, predict(model, parameters, graph, x)) < 1e-14);
    CHECK(distance(graphon_gradient(model, parameters, w, input, target, MeanSquaredError{}).value,
                   expected) < 1e-14);
    CHECK(output_gap(model, parameters, w, input, graph, graph.latents()).value < 1e-14);

    // Three nodes of unequal weights on each step give the same.
    Vector<double> gradient;
    loss_gradient(workspace, parameters,
                  graphon_batch(quadrature<double>(w, 3 * 37), input, target), MeanSquaredError{},
                  gradient);
    CHECK(distance(gradient, expected) < 1e-14);
  }
}

TEST_CASE("A filter on a graphon has its closed form, with loops and degrees too") {
  // For W = uv, T·u = u/3 and the degree is u/2.
  const Vector<double> at = Vector<double>::LinSpaced(300, 0, 1);
  const auto filtered = [&](const Convention& convention) {
    Model<double> model(1);
    model.add(GraphFilter{.width = 1, .taps = 2, .bias = false, .convention = convention});
    return graphon_output(model, Vector<double>{{2.0, 3.0}}, ProductGraphon{}, &line, at).value;
  };
  CHECK(distance(filtered({}), 3 * at) < 1e-13);
  CHECK(distance(filtered({.loops = SelfLoops::removed}), 3 * at) < 1e-13);
  CHECK(distance(filtered({.loops = SelfLoops::added}), 6 * at) < 1e-13);
  const Vector<double> laplacian = at.array() * (1 + 1.5 * at.array());
  CHECK(distance(filtered({.normalization = Normalization::laplacian}), laplacian) < 1e-13);
  CHECK(distance(filtered({.normalization = Normalization::laplacian, .out_degree = true}),
                 laplacian) < 1e-13);
  CHECK_THROWS_WITH(filtered({.unweighted = true}), says("GraphFilter, cannot run on a graphon"));
  CHECK_THROWS_WITH(graphon_output(Model<double>(1).add(Center{}), {}, smooth, &line, at),
                    says("Center"));
}

TEST_CASE("The graphon's gradient is that of its loss, within the estimated error") {
  const Model<double> model = network();
  const Vector<double> parameters = model.initialize(Key{1});
  const auto gradient =
      graphon_gradient(model, parameters, smooth, &wave, &line, MeanSquaredError{});
  CHECK(gradient.converged);
  const Batch<double> batch = graphon_batch(quadrature<double>(smooth, 600), &wave, &line);
  Workspace<double> workspace(model);
  const Vector<double> step = 1e-5 * random_matrix(parameters.size(), 1, 2).normalized();
  const double rise =
      evaluate_loss<double>(workspace, parameters + step, batch, MeanSquaredError{}) -
      evaluate_loss<double>(workspace, parameters - step, batch, MeanSquaredError{});
  CHECK_THAT(rise / 2e-5, near(gradient.value.dot(step) / 1e-5, gradient.error + 1e-9));
}

TEST_CASE("The gaps have their closed forms, whatever the order of the nodes") {
  // The network is y = h·x. On the grid its output misses u by 1/(n√3), and against a target of 0
  // its gradient is 2h times the mean of x².
  Model<double> model(1);
  model.add(GraphFilter{.width = 1, .taps = 1, .bias = false});
  const Vector<double> h = Vector<double>::Constant(1, 2);
  const Vector<double> at{{0.5, 0, 0.75, 0.25}};
  const auto graph = sample<double>(smooth, 4, Key{1}, {.latents = at});
  const auto zero = [](double) { return 0.0; };
  CHECK_THAT(output_gap(model, h, smooth, &line, graph, at).value,
             near(2 / (4 * std::sqrt(3)), 1e-13));
  CHECK_THAT(gradient_gap(model, h, smooth, &line, zero, MeanSquaredError{}, graph, at).value,
             near(4 * (1.0 / 3 - 14.0 / 64), 1e-13));
  CHECK_THROWS_WITH(output_gap(model, h, smooth, &line, graph, at.head(3)),
                    says("4 nodes and 3 latents"));
}

TEST_CASE("What is trained on the graphon works on its graphs") {
  const Model<double> model = network();
  Vector<double> parameters = model.initialize(Key{1});
  const auto graph = sample<double>(smooth, 600, Key{2});
  const Batch<double> test{graph, sample_signal<double>(&wave, graph.latents()),
                           sample_signal<double>(&line, graph.latents())};
  Workspace<double> workspace(model);
  CHECK(evaluate_loss(workspace, parameters, test, MeanSquaredError{}) > 0.05);
  train(model, parameters, graphon_batch(quadrature<double>(smooth, 32), &wave, &line),
        MeanSquaredError{}, Adam{.learning_rate = 0.02}, {.epochs = 300});
  CHECK(evaluate_loss(workspace, parameters, test, MeanSquaredError{}) < 0.003);
}

}  // namespace graphonet::test::graphon_network_tests
