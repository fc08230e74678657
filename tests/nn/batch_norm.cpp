#include <graphonet/analysis/graphon_network.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/train/optimizers.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::batch_norm_tests {

TEST_CASE("a training pass moves the running statistics once, without a further call") {
  const Model<double> model = Model<double>(1).add(BatchNorm{.momentum = 0.5});
  const Matrix<double> x{{2}, {4}, {6}};
  const Batch<double> batch{.graph = from_edges<double>(3, {}), .input = x, .target = x};
  Vector<double> parameters = model.initialize({});
  Vector<double> gradient;
  Workspace workspace(model);
  const auto mean = [&] { return model.parameter(parameters, "0.running_mean")(0); };
  loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient);
  CHECK(mean() == 0);
  loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient, {.training = true});
  CHECK(mean() == 2);
  workspace.forward(parameters, x, {.training = true});
  CHECK(mean() == 3);
  OptimizerState<double> moments;
  AdamW{.learning_rate = 0.1}.step(parameters, gradient, moments);
  workspace.update_statistics(parameters);
  CHECK(mean() == 3);
}

/// Its quadrature has as many nodes below 0.1 as above.
struct TwoBlocks {
  double operator()(double u, double v) const { return (u < 0.1) == (v < 0.1) ? 0.8 : 0.1; }
  static std::vector<double> breaks() { return {0, 0.1, 1}; }
};

TEST_CASE("on a quadrature, BatchNorm measures the mean and variance of the graphon's signal") {
  const auto graphon = quadrature<double>(TwoBlocks{}, 16);
  const Model<double> model = Model<double>(1).add(BatchNorm{.momentum = 1});
  Vector<double> parameters = model.initialize({});
  Workspace workspace(model);
  workspace.bind(graphon);
  workspace.forward(parameters, graphon.latents(), {.training = true});
  CHECK_THAT(model.parameter(parameters, "0.running_mean")(0), near(0.5, 1e-13));
  CHECK_THAT(model.parameter(parameters, "0.running_var")(0), near(1.0 / 12, 1e-13));

  const Model<double> deep =
      Model<double>(2).add(Linear{.width = 2}).add(Tanh{}).add(BatchNorm{}).add(Tanh{});
  CHECK(check_gradients(deep, lively_parameters(deep), random_batch(deep, graphon),
                        MeanSquaredError{})
            .error < 1e-6);
}

TEST_CASE("BatchNorm on edges leaves out those that are dropped") {
  const auto on_edges = [](auto& builder, const auto& x) {
    return aggregate(builder.apply(BatchNorm{}, at_source(x)), Aggregation::sum);
  };
  const Model<double> model = Model<double>(1).add(DropEdge{0.5}).add(on_edges);
  Workspace workspace(model);
  workspace.bind(from_edges<double>(4, {{0, 1}, {2, 3}}, {.undirected = true}));
  const Matrix<double> x{{1}, {3}, {11}, {17}};
  const Vector<double> parameters = model.initialize({});
  int with_one_pair = 0;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    const Matrix<double> y = workspace.forward(parameters, x, {.training = true, .key = Key{seed}});
    CHECK_THAT(y.sum(), near(0, 1e-12));
    if ((y.array() != 0).count() == 2) {  // The two values that are left become -1 and 1.
      CHECK_THAT(y.maxCoeff(), near(1, 1e-4));
      ++with_one_pair;
    }
  }
  CHECK(with_one_pair > 0);
  check_layer_laws(2, Linear{.width = 2}, DropEdge{0.3}, on_edges, Tanh{});
}

TEST_CASE("a batch that overflows leaves the running statistics finite") {
  const Model<double> model = Model<double>(1).add(BatchNorm{});
  Vector<double> parameters = model.initialize({});
  Workspace workspace(model);
  workspace.bind(from_edges<double>(2, {}));
  workspace.forward(parameters, Matrix<double>{{1e200}, {-1e200}}, {.training = true});
  CHECK(model.parameter(parameters, "0.running_var")(0) == 1);
}

}  // namespace graphonet::test::batch_norm_tests
