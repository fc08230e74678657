#pragma once

#include <cstdint>
#include <functional>
#include <graphonet/tasks/fit_result.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// Why a trial ended.
enum class TrialEnd : std::uint8_t {
  finished,     ///< It stopped by itself, as it would in `fit`.
  halved,       ///< It was in the worse half after a round.
  diverged,     ///< A loss, a gradient or a parameter was no longer finite.
  too_large,    ///< It would not fit in memory.
  too_slow,     ///< Its first round would take too much of the time.
  out_of_time,  ///< The search ended first.
};

/// See `choice_name`.
inline std::vector<std::string> choice_names(TrialEnd /*type*/) {
  return {"finished", "halved", "diverged", "too large", "too slow", "out of time"};
}

/// The training of one candidate.
struct SearchTrial {
  Recipe recipe{};                     ///< The candidate.
  TrialEnd end = TrialEnd::finished;   ///< Why it ended.
  std::optional<double> validation{};  ///< Its best score, if it had any and did not diverge.
  std::vector<double> rounds{};        ///< Its best score by the end of each round that it ran.
  Index steps = 0;                     ///< That it took.
  Index best_steps = 0;                ///< Those up to its best score.
  double passes = 0;                   ///< Their work, in passes over all the data.
  double seconds = 0;                  ///< Wall time.
};

/// Where `search` stands after an epoch.
struct SearchProgress {
  double seconds = 0;                  ///< So far.
  Index trials = 0;                    ///< Those that have ended.
  std::optional<double> best_score{};  ///< Of those, on the validation rows.
};

/// What `search` may spend. It needs `seconds` or `trials`, and ends at whichever comes first.
struct SearchOptions {
  /// Wall time, from the call to its return. The first trial always gets as far as one validation,
  /// and any further `FitOptions::runs` and the predictions come on top.
  std::optional<double> seconds{};
  /// The most candidates. With this alone the clock decides nothing, so the result has the same
  /// bits at any speed and on any number of threads.
  std::optional<Index> trials{};
  /// Any candidate but the default is dropped if its largest step would take more memory. By
  /// default it is half of what the machine has, or its container.
  std::optional<double> megabytes{};
  /// Called after each epoch of each trial.
  std::function<void(const SearchProgress&)> on_progress{};
};

/// What `search` gives.
struct SearchResult {
  FitResult fit;                      ///< Of the winner, whose `Recipe` is in its `setup`.
  std::vector<SearchTrial> trials{};  ///< In order. The first is the model that `fit` would choose.
  Index winner = 0;                   ///< The first of them with the best validation score.
  double seconds = 0;                 ///< Wall time, with that before any checkpoint.
};

}  // namespace graphonet
