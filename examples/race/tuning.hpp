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
    seconds.reserve(laps.size());
    for (const Lap& lap : laps) {
      seconds.push_back(lap.seconds_to(target));
    }
    return median(seconds);
  }

  double best_cost() const {
    std::vector<double> costs;
    costs.reserve(laps.size());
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
inline std::vector<Index> sizes_of(const Task& task, Training method) {
  // Each seed brings in many neighbours.
  const Index most = std::min<Index>(task.source(method).max_nodes(),
                                     method == Training::neighbors ? 1 << 13 : 1 << 16);
  std::vector<Index> sizes;
  for (const Index share : {8, 16, 4, 32, 2}) {
    sizes.push_back(std::max<Index>(1, most / share));
  }
  return sizes;
}

/// `usual` by `method`, at three learning rates and each of `sizes`.
inline std::vector<Trial> trials_of(Training method, const Plan& usual,
                                    const std::vector<Index>& sizes) {
  std::vector<Trial> trials;
  for (const double factor : {1.0, 3.0, 1 / 3.0}) {
    for (const Index size : sizes) {
      Plan plan = usual;
      plan.training = method;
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

/// Trains each of `trials` until it stops improving, or for `most_epochs`. The one that ends best
/// gets more seeds, and is returned.
inline Trial train_to_the_end(const Task& task, std::vector<Trial>& trials, Index most_epochs,
                              Key key) {
  const Rules rules{.resolution = 24, .most_steps = most_epochs};
  Progress progress("finding the target",
                    static_cast<double>(std::ssize(trials) + tuning_seeds - 1));
  for (Trial& trial : trials) {
    trial.add_lap(task, rules, key);
    progress.advance();
  }
  Trial& best = *std::ranges::min_element(trials, {}, &Trial::best_cost);
  while (std::ssize(best.laps) < tuning_seeds) {
    best.add_lap(task, rules, key);
    progress.advance();
  }
  require(std::isfinite(best.best_cost()),
          "training on the full graph diverges; try a lower --learning-rate");
  return best;
}

/// The one of `trials` that reaches the target soonest. Each gets a lap if it has none, which is
/// cut short at twice the best time. The best three that arrive by then get more.
inline Trial tune(const Task& task, std::vector<Trial> trials, Rules rules, Key key) {
  constexpr std::size_t finalists = 3;
  Progress progress("tuning " + choice_name(trials.front().plan.training),
                    static_cast<double>(trials.size() + finalists));
  for (Trial& trial : trials) {
    if (trial.laps.empty()) {
      trial.add_lap(task, rules, key);
    }
    rules.seconds = std::min(rules.seconds, 2 * trial.seconds_to(rules.target));
    rules.scale = std::min(rules.scale, trial.seconds_to(rules.target));
    progress.advance();
  }
  rank(trials, rules.target);
  trials.resize(finalists);
  for (Trial& trial : trials) {
    const bool has_a_chance = trial.seconds_to(rules.target) <= rules.seconds;
    while (has_a_chance && std::ssize(trial.laps) < tuning_seeds) {
      trial.add_lap(task, rules, key);
    }
    progress.advance();
  }
  rank(trials, rules.target);
  return trials.front();
}

}  // namespace graphonet::examples::race
