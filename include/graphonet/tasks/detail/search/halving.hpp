#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/tasks/search_options.hpp>
#include <span>
#include <vector>

// Asynchronous successive halving, which judges each candidate as it arrives. None waits for the
// others, so only one is held at a time, and the search can end at any moment.
namespace graphonet::detail {

/// The rules of halving, given the trials so far.
struct Halving {
  std::span<const SearchTrial> trials;
  bool higher_is_better = true;

  bool beats(double score, double other) const {
    return higher_is_better ? score > other : score < other;
  }

  /// The numbers of the trials that have a score, best first.
  std::vector<Index> ranking() const {
    std::vector<Index> order;
    for (Index k = 0; k < std::ssize(trials); ++k) {
      if (trials[k].validation) {
        order.push_back(k);
      }
    }
    std::ranges::sort(order, [&](Index a, Index b) {
      const auto wins = [&](Index x, Index y) {
        return beats(*trials[x].validation, *trials[y].validation);
      };
      return wins(a, b) || (!wins(b, a) && a < b);
    });
    return order;
  }

  /// The steps in the first round of a candidate of that `Plan::slowness`. The default model has
  /// shown how many this data needs.
  double first_round(double slowness) const {
    constexpr double least = 40;
    return slowness * std::max(least, static_cast<double>(trials[0].best_steps) / 4);
  }

  /// The best score by the end of each round that `history` has completed. A round ends at a
  /// validation, and doubles the steps so far.
  std::vector<double> round_scores(std::span<const EpochRecord> history, double slowness) const {
    std::vector<double> scores;
    double best = unbounded;
    double end = first_round(slowness);
    for (const EpochRecord& epoch : history) {
      best = std::fmin(best, epoch.validation.value_or(unbounded));
      for (; best < unbounded && epoch.validation && static_cast<double>(epoch.steps) >= end;
           end *= 2) {
        scores.push_back(higher_is_better ? -best : best);
      }
    }
    return scores;
  }

  /// Whether `score` lies in the better half of those that `round` has seen. A trial that finished
  /// before it counts with its last score.
  bool is_in_better_half(double score, std::size_t round, bool among_deep) const {
    Index lead = 0;
    for (const SearchTrial& trial : trials) {
      const bool ran = round < trial.rounds.size();
      if ((ran || (trial.end == TrialEnd::finished && trial.validation)) &&
          (!among_deep || trial.recipe.is_deep())) {
        lead += beats(score, ran ? trial.rounds[round] : *trial.validation) ? 1 : -1;
      }
    }
    return lead >= 0;
  }

  /// Whether a trial goes on after its latest round. A deep network starts slowly, so in the first
  /// two it need only keep up with the other deep ones.
  bool survives(const SearchTrial& trial) const {
    const std::size_t round = trial.rounds.size() - 1;
    return is_in_better_half(trial.rounds.back(), round, false) ||
           (trial.recipe.is_deep() && round < 2 &&
            is_in_better_half(trial.rounds.back(), round, true));
  }
};

}  // namespace graphonet::detail
