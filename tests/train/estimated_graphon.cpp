#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/graph_statistics.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/graphon/sort_and_smooth.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <graphonet/train/learning_rate.hpp>
#include <graphonet/train/train.hpp>
#include <support/catch.hpp>

namespace graphonet::test::estimated_graphon_tests {

// The input is the same everywhere, so all that the network knows of a node comes from the graph.
double label(double u) { return std::sin(3 * u); }

template <GraphonSignal Y>
Batch<double> task(const SampledGraph<double>& graph, const Y& target) {
  return {graph, Matrix<double>::Ones(graph.size(), 1),
          sample_signal<double>(target, graph.latents())};
}

/// The loss on `test` after training on growing samples of `w`.
template <Graphon W, GraphonSignal Y>
double loss_after_training(const W& w, const Y& target, const Batch<double>& test) {
  Model<double> model(1);
  model.add(GraphFilter{.width = 8, .taps = 2}).add(Tanh{}).add(GraphFilter{.width = 1, .taps = 1});
  Vector<double> parameters = model.initialize(Key{1});
  const auto draw = [&](const SampledGraph<double>& graph, Key) { return task(graph, target); };
  train(model, parameters, GraphonSource<double>(w, draw),
        GeometricGrowth{.start = 50, .limit = 500}, MeanSquaredError{}, Adam{.learning_rate = 0.05},
        {.epochs = 40, .steps_per_epoch = 25, .learning_rate_factor = CosineDecay{}});
  Workspace<double> workspace(model);
  return evaluate_loss(workspace, parameters, test, MeanSquaredError{});
}

TEST_CASE("Training on an estimated graphon does about as well as on the true one") {
  const ProductGraphon truth;
  const auto observed = sample<double>(truth, 1000, Key{2});
  const GraphonEstimate estimate = sort_and_smooth(observed.adjacency());
  const InducedSignal labels = estimate.signal(sample_signal<double>(&label, observed.latents()));
  const Batch<double> test = task(sample<double>(truth, 500, Key{3}), &label);

  const double direct = loss_after_training(truth, &label, test);
  const double estimated = loss_after_training(estimate, labels, test);
  const double blind =
      loss_after_training(ConstantGraphon{edge_density(observed.adjacency())}, labels, test);
  CAPTURE(direct, estimated, blind);
  CHECK(estimated < 1.25 * direct);
  CHECK(blind > 5 * estimated);
}

}  // namespace graphonet::test::estimated_graphon_tests
