#pragma once

#include <algorithm>
#include <cmath>
#include <map>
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

/// `plan` with each of the learning rates that a method picks from.
inline std::vector<Trial> at_each_rate(const Plan& plan) {
  std::vector<Trial> trials;
  for (const double factor : {1.0, 3.0, 1 / 3.0}) {
    trials.emplace_back(Trial{plan}).plan.learning_rate *= factor;
  }
  return trials;
}

/// Puts the soonest at `target` first, and among those that miss it the closest.
inline void rank(std::vector<Trial>& trials, double target) {
  // Equal keys keep their order in it. libstdc++ 12's stable_sort draws a warning from clang 19.
  std::multimap<std::pair<double, double>, Trial> sorted;
  for (Trial& trial : trials) {
    const std::pair key(trial.seconds_to(target), trial.best_cost());
    sorted.emplace(key, std::move(trial));
  }
  trials.clear();
  for (auto& [key, trial] : sorted) {
    trials.push_back(std::move(trial));
  }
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

/// Gives `trial` a lap that ends at `target`, and returns it. Throws if it stops improving first.
inline Trial train_to_target(const Task& task, Trial& trial, double target, Key key) {
  const Progress progress("setting the pace", 1);
  trial.add_lap(task, {.target = target}, key);
  require(trial.best_cost() <= target,
          "growing stops at a validation score of {:.4f}, short of --target",
          task.flipped(trial.best_cost()));
  return trial;
}

/// The settings, near those of `trials`, that reach the target soonest. Each gets a lap if it has
/// none, which is cut short at one and a half times the best so far. A rival then halves or doubles
/// its size, and any fanout, for as long as that is sooner. The best two get more laps.
inline Trial tune(const Task& task, std::vector<Trial> trials, Rules rules, Key key) {
  const Training method = trials.front().plan.training;
  const bool is_rival = method != Training::growing && method != Training::full;
  const Index most = is_rival ? task.source(method).max_nodes() : 0;
  Progress progress("tuning " + choice_name(method), is_rival ? 12 : 5);
  const auto run_new = [&] {
    for (Trial& trial : trials) {
      if (trial.laps.empty()) {
        trial.add_lap(task, rules, key);
        progress.advance();
      }
      rules.seconds = std::min(rules.seconds, 1.5 * trial.seconds_to(rules.target));
      rules.scale = std::min(rules.scale, trial.seconds_to(rules.target));
    }
    rank(trials, rules.target);
  };
  const auto offer = [&](Plan plan, Index size, Index fanout) {
    plan.size = std::clamp<Index>(size, 1, most);
    plan.fanout = std::max<Index>(fanout, 1);
    if (std::ranges::count(trials, plan, &Trial::plan) == 0) {
      trials.push_back({plan});
    }
  };
  do {
    run_new();
    const Plan best = trials.front().plan;
    for (const double factor : {0.5, 2.0}) {
      const auto scaled = [&](Index count) {
        return std::lround(factor * static_cast<double>(count));
      };
      if (is_rival) {
        offer(best, scaled(best.size), best.fanout);
        offer(best, best.size, method == Training::neighbors ? scaled(best.fanout) : best.fanout);
      }
    }
  } while (trials.back().laps.empty());
  trials.resize(2);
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
