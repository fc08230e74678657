#pragma once

#include <algorithm>
#include <cmath>
#include <race/lap.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>
#include <utility>
#include <vector>

// Finds the target, and the best settings of each method, on seeds that the race does not report.
namespace graphonet::examples::race {

inline constexpr Index tuning_seeds = 3;

/// A plan with its laps so far.
struct Trial {
  Plan plan;
  std::vector<Lap> laps{};

  double seconds_to(double target) const {
    std::vector<double> seconds;
    for (const Lap& lap : laps) {
      seconds.push_back(lap.seconds_to(target));
    }
    return median(seconds);
  }

  double best_cost() const {
    std::vector<double> costs;
    for (const Lap& lap : laps) {
      costs.push_back(lap.best_cost());
    }
    return median(costs);
  }

  void add_lap(const Task& task, const Rules& rules, Key key) {
    laps.push_back(run_lap(task, plan, rules, key.child(laps.size())));
    laps.back().best = Vector<float>();
  }
};

/// The sizes that a method picks from, with the likeliest first.
inline std::vector<Index> sizes_of(Method method, Index nodes) {
  if (method == Method::growing || method == Method::full) {
    return {0};
  }
  // Each seed brings in many neighbours.
  const Index most = std::min<Index>(nodes, method == Method::neighbors ? 1 << 13 : 1 << 16);
  std::vector<Index> sizes;
  for (const Index share : {8, 16, 4, 32, 2}) {
    sizes.push_back(std::max<Index>(1, most / share));
  }
  return sizes;
}

/// `usual` by `method`, at each of its sizes and three learning rates.
inline std::vector<Trial> trials_of(Method method, const Plan& usual, Index nodes) {
  std::vector<Trial> trials;
  for (const double factor : {1.0, 3.0, 1 / 3.0}) {
    for (const Index size : sizes_of(method, nodes)) {
      Plan plan = usual;
      plan.method = method;
      plan.size = size;
      plan.learning_rate *= factor;
      trials.push_back({plan});
    }
  }
  return trials;
}

/// Puts the soonest at `target` first, and among those that miss it the closest.
inline void rank(std::vector<Trial>& trials, double target) {
  std::ranges::sort(trials, {}, [&](const Trial& trial) {
    return std::pair(trial.seconds_to(target), trial.best_cost());
  });
}

/// The best validation cost of the full graph, trained until it stops improving: the median of the
/// tuning seeds, at the learning rate that does best on the first. Also the time that it takes to
/// come within `margin` of that.
inline std::pair<double, double> best_of_full(const Task& task, const Plan& usual, double margin,
                                              Key key) {
  std::vector<Trial> trials = trials_of(Method::full, usual, task.nodes);
  Progress progress("finding the target",
                    static_cast<double>(std::ssize(trials) + tuning_seeds - 1));
  for (Trial& trial : trials) {
    trial.add_lap(task, {.resolution = 24}, key);
    progress.advance();
  }
  Trial& best = *std::ranges::min_element(trials, {}, &Trial::best_cost);
  while (std::ssize(best.laps) < tuning_seeds) {
    best.add_lap(task, {.resolution = 24}, key);
    progress.advance();
  }
  require(std::isfinite(best.best_cost()),
          "training on the full graph diverges; try a lower --learning-rate");
  return {best.best_cost(), best.seconds_to(best.best_cost() + margin)};
}

/// The trial of `method` that reaches the target soonest. Each gets a lap, which is cut short once
/// it cannot win, and the best three that arrive get more.
inline Trial tune(const Task& task, Method method, const Plan& usual, const Rules& race, Key key) {
  constexpr std::size_t finalists = 3;
  std::vector<Trial> trials = trials_of(method, usual, task.nodes);
  Progress progress("tuning " + name_of(method),
                    static_cast<double>(trials.size() + finalists * (tuning_seeds - 1)));
  Rules rules = race;
  const auto add_lap = [&](Trial& trial) {
    trial.add_lap(task, rules, key);
    progress.advance();
  };
  for (Trial& trial : trials) {
    add_lap(trial);
    rules.seconds = std::min(rules.seconds, 2 * trial.seconds_to(race.target));
  }
  rank(trials, race.target);
  trials.resize(finalists);
  for (Trial& trial : trials) {
    while (std::ssize(trial.laps) < tuning_seeds && trial.laps[0].seconds_to(race.target) < never) {
      add_lap(trial);
    }
  }
  rank(trials, race.target);
  return trials.front();
}

}  // namespace graphonet::examples::race
