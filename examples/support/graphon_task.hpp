#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/tasks/task.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <memory>
#include <numbers>
#include <support/require.hpp>

// The built-in task is to recover a smooth signal from noise twice its size. Only averaging over
// many neighbours removes such noise, so a network that never meets a large graph learns to
// distrust its neighbours, and does clearly worse on one.
namespace graphonet::examples {

/// `count` signals a + b·cos(πu) with a and b uniform on ±1, and their noisy copies.
inline Batch<float> noisy_signals(const SampledGraph<float>& graph, Index count, Key key) {
  constexpr double noise = 2.5;
  const Vector<float> wave = (std::numbers::pi * graph.latents()).array().cos().cast<float>();
  Random random(key);
  Matrix<float> clean(graph.size(), count);
  for (Index signal = 0; signal < count; ++signal) {
    const auto level = static_cast<float>(random.uniform(-1, 1));
    clean.col(signal) = level + static_cast<float>(random.uniform(-1, 1)) * wave.array();
  }
  Matrix<float> noisy = clean;
  for (float& value : noisy.reshaped<Eigen::RowMajor>()) {
    value += static_cast<float>(random.uniform(-noise, noise));
  }
  return {.input = std::move(noisy), .target = std::move(clean)};
}

/// The size of the built-in task that the flags for reading ask for.
inline Index built_in_nodes(const DatasetOptions& reading) {
  require(reading.nodes != 0, "--nodes must be at least 1");
  return reading.nodes.value_or(8000);
}

/// A sampled graph serves `steps` steps, each with its own signals. `Training::full` keeps one
/// graph throughout. Validation and test are on graphs of their own, of `nodes` nodes.
inline Task graphon_task(Index nodes, Index steps, Key key) {
  constexpr ExponentialGraphon graphon{.scale = 0.8, .rate = 2};
  Model model(1);
  model.add(GraphFilter{.width = 32, .taps = 3})
      .add(Tanh{})
      .add(GraphFilter{.width = 1, .taps = 3});

  const auto source = [=](Training training) {
    if (training == Training::full) {
      const auto graph = sample(graphon, nodes, key.child(2));
      const auto draw = [graph](Index /*nodes*/, Key signals) {
        Batch<float> batch = noisy_signals(graph, 8, signals);
        batch.graph = graph;
        return batch;
      };
      return TaskSource(draw, nodes, nodes);
    }
    const auto draw = [steps](const SampledGraph<float>& graph, Key signals) {
      std::vector<Batch<float>> batches(steps);
      for (Index step = 0; step < steps; ++step) {
        batches[step] = noisy_signals(graph, 8, signals.child(step));
      }
      return batches;
    };
    // A dense graph costs more for each node the larger it is, so a validation is worth many nodes.
    return TaskSource(GraphonSource(graphon, draw), nodes, 3 * nodes);
  };
  const auto relative_error = [&](Index count, Key held_out) {
    const auto graph = sample(graphon, nodes, held_out.child(0));
    auto workspace = std::make_shared<Workspace<float>>(model);
    workspace->bind(graph, count);
    return [workspace, data = noisy_signals(graph, count, held_out.child(1))](
               const Vector<float>& parameters) -> double {
      return (workspace->predict(parameters, data.input) - data.target).norm() / data.target.norm();
    };
  };
  return {.description = "Denoising signals on graphs from W(u, v) = 0.8 exp(-2 |u - v|)",
          .size = nodes,
          .model = model,
          .loss = MeanSquaredError{},
          .source = source,
          .metric = "relative_error",
          .higher_is_better = false,
          .validation_score = relative_error(16, key.child(0)),
          .test_score = relative_error(64, key.child(1))};
}

}  // namespace graphonet::examples
