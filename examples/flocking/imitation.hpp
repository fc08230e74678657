#pragma once

#include <algorithm>
#include <flocking/flight.hpp>
#include <functional>
#include <graphonet/graph/build.hpp>
#include <graphonet/graph/unroll.hpp>
#include <graphonet/train/train.hpp>
#include <support/require.hpp>
#include <support/stopwatch.hpp>
#include <utility>
#include <vector>

// Learning to do what the expert does, on the expert's own flights.
namespace graphonet::examples::flocking {

/// The expert's flights from the starts of `trial`, as one batch. Its rows run over flights, then
/// ticks, then agents.
inline Batch<float> demonstrate(const Trial& trial, Normalization normalization) {
  const Index rows = trial.swarms * ticks * trial.agents;
  Matrix<float> input(rows, feature_count);
  Matrix<float> target(rows, 2);
  NeighborGraph<float> links({.radius = radio_range, .normalization = normalization});
  std::vector<Graph<float>> flights;
  Index row = 0;
  for (Index number = 0; number < trial.swarms; ++number) {
    std::vector<Graph<float>> graphs;
    fly(trial.start(number), [&](const Swarm& now) {
      links.rebuild(now.position);
      graphs.push_back(links.to_graph());
      Matrix<double> acceleration = expert_acceleration(now, links);
      input.middleRows(row, now.size()) = local_features(now, links);
      target.middleRows(row, now.size()) = acceleration.cast<float>();
      row += now.size();
      return acceleration;
    });
    flights.push_back(unroll_in_time(graphs));
  }
  return {.graph = block_diagonal(flights), .input = std::move(input), .target = std::move(target)};
}

/// All that is the same for the runs that are compared.
struct Protocol {
  Index agents = 100;        ///< The full size, at which every run is scored.
  Index epochs = 30;         ///< Each takes one step on each batch.
  Index trajectories = 400;  ///< The expert's flights at each size.
  Index batch = 20;          ///< The flights in one step.
  Normalization normalization = Normalization::by_eigenvalue;  ///< Of each tick's graph.
  Key key{};  ///< What flights and first weights are drawn from.

  /// The swarms that choose the best epoch.
  Trial validation() const { return {.agents = agents, .key = key.child(0)}; }
  /// The swarms that score it.
  Trial test() const { return {.agents = agents, .key = key.child(1)}; }

  /// The training set of `size` agents.
  std::vector<Batch<float>> demonstrations(Index size) const {
    std::vector<Batch<float>> batches((trajectories - 1) / batch + 1);
    run_in_parallel(std::ssize(batches), [&](Index number) {
      batches[number] = demonstrate({size, std::min(batch, trajectories - number * batch),
                                     key.child(2).child(size).child(number)},
                                    normalization);
    });
    return batches;
  }
};

/// What one run of training came to. Costs are relative to the expert's on the same swarms.
struct Outcome {
  Vector<float> parameters{};   ///< Of the epoch with the lowest validation cost.
  std::vector<double> curve{};  ///< The validation cost after each epoch.
  double relative_cost = 0;     ///< On the test swarms.
  double seconds = 0;           ///< Of training, with simulation and validation.
};

/// Trains `controller_model` on swarms that grow by `schedule`, and calls `on_epoch` with the size
/// of each. Throws if training diverges.
inline Outcome imitate(
    const Protocol& protocol, const LinearGrowth& schedule,
    const std::function<void(Index)>& on_epoch = [](Index) {}) {
  const Stopwatch stopwatch;
  // A size keeps its flights for as long as the schedule stays there, in a new order each epoch.
  Index kept_size = 0;
  std::vector<Batch<float>> kept;
  const auto source = [&](Index size, Key key) {
    if (size != kept_size) {
      kept.clear();
      kept = protocol.demonstrations(size);
      kept_size = size;
    }
    std::vector<Batch<float>> shuffled;
    shuffled.reserve(kept.size());
    for (const Index number : Random(key).permutation(std::ssize(kept))) {
      shuffled.push_back(kept[number]);
    }
    return shuffled;
  };
  const auto cost = [&](const Trial& trial, const Vector<float>& parameters) {
    return trial.cost(learned_pilot(parameters, protocol.normalization));
  };
  const double expert = protocol.validation().cost(fly_expert);
  const Model<float> model = controller_model();
  Outcome outcome{.parameters = model.initialize(protocol.key.child(3))};
  const TrainResult result = train(
      model, outcome.parameters, source, schedule, MeanSquaredError{}, Adam{.learning_rate = 5e-4},
      {.epochs = protocol.epochs,
       .key = protocol.key.child(4),
       .validate = [&](const Vector<float>& p) { return cost(protocol.validation(), p) / expert; },
       .on_epoch = [&](const TrainState<float>& state) { on_epoch(state.history.back().nodes); }});
  require(result.end != TrainEnd::diverged, "{}", result.message);
  outcome.seconds = stopwatch.seconds();
  for (const EpochRecord& record : result.history) {
    outcome.curve.push_back(*record.validation);
  }
  outcome.relative_cost =
      cost(protocol.test(), outcome.parameters) / protocol.test().cost(fly_expert);
  return outcome;
}

}  // namespace graphonet::examples::flocking
