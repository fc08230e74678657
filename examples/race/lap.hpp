#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/tasks/plan.hpp>
#include <limits>
#include <support/history.hpp>
#include <support/memory.hpp>
#include <support/stopwatch.hpp>
#include <vector>

namespace graphonet::examples::race {

/// When a lap ends, and how closely it is watched. Scores are costs here: lower is better.
struct Rules {
  double target = -never;  ///< A lap ends when its validation cost is this low,
  double seconds = never;  ///< or after so long; and with no such limit, when it stops improving.
  double scale = 0;        ///< About the time of the winner.
  double resolution = 12;  ///< Scores are taken this often in that time, or in the time so far.
  Index most_steps = std::numeric_limits<Index>::max();
};

/// One run against the clock.
struct Lap {
  std::vector<double> times;
  std::vector<double> costs;  ///< On the validation nodes, at those times.
  Vector<float> best;         ///< The parameters with the lowest.
  BatchSize last_size;
  double megabytes = 0;

  double best_cost() const { return costs.empty() ? never : std::ranges::min(costs); }

  double seconds_to(double target) const {
    const auto at = std::ranges::find_if(costs, [&](double cost) { return cost <= target; });
    return at == costs.end() ? never : times[at - costs.begin()];
  }
};

/// Trains by `plan`. The clock counts making the source, its draws, and the measurements by which
/// growing steers. It stands still while the race scores both the latest parameters and their
/// running average, of which the better counts.
inline Lap run_lap(const Task& task, Plan plan, const Rules& rules, Key key) {
  Vector<float> parameters = task.model.initialize(key.child(2));
  Lap lap{.best = parameters};
  task.cost(parameters);  // The memory for scoring is not the lap's.
  const MemoryWatch memory;
  const Stopwatch watch;
  double paused = 0;
  double next_score = rules.scale / rules.resolution;
  bool is_over = false;
  Index steps = 0;
  Index last_gain = 0;
  double cost_to_beat = never;

  const TaskSource source = plan.begin(task);
  TrainOptions<float> options = plan.options(task, source, key.child(1));
  options.average_parameters = true;
  options.patience.reset();
  options.validate = {};
  options.should_stop = [&](const TrainState<float>& /*state*/) { return is_over; };
  options.on_step = [&](const TrainState<float>& state) {
    const double now = watch.seconds() - paused;
    ++steps;
    const bool is_last = now >= rules.seconds || steps >= rules.most_steps;
    if (is_over || (now < next_score && !is_last)) {
      return;
    }
    double cost = never;
    for (const Vector<float>* candidate : {&state.parameters, &state.average}) {
      const double own = task.cost(*candidate);
      if (own < std::min(cost, lap.best_cost())) {
        lap.best = *candidate;
      }
      cost = std::fmin(cost, own);
    }
    lap.times.push_back(now);
    lap.costs.push_back(cost);
    if (cost < cost_to_beat) {
      cost_to_beat = cost - options.min_improvement;
      last_gain = steps;
    }
    const bool has_stalled =
        rules.seconds == never && steps - last_gain > std::max<Index>(50, last_gain);
    is_over = cost <= rules.target || is_last || has_stalled;
    next_score = now + std::max(now, rules.scale) / rules.resolution;
    paused = watch.seconds() - now;
  };
  const TrainResult result =
      train_task(task, parameters, source, plan.schedule(source), plan.optimizer(), options);
  if (!result.history.empty()) {
    lap.last_size = {result.history.back().nodes, result.history.back().fanout};
  }
  lap.megabytes = memory.peak();
  return lap;
}

/// The test score that `plan` ends with, when it stops as it does in `fit`.
inline double final_score(const Task& task, Plan plan, Key key) {
  plan.epochs = 0;
  Vector<float> parameters = task.model.initialize(key.child(2));
  const TaskSource source = plan.begin(task);
  train_task(task, parameters, source, plan.schedule(source), plan.optimizer(),
             plan.options(task, source, key.child(1)));
  return task.test_score(parameters);
}

}  // namespace graphonet::examples::race
