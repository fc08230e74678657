#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/tasks/detail/runs.hpp>
#include <graphonet/tasks/detail/search/halving.hpp>
#include <graphonet/tasks/detail/search/ledger.hpp>
#include <graphonet/tasks/detail/search/pass_cost.hpp>
#include <new>
#include <string>

namespace graphonet::detail {

/// What a trial may spend. Its seconds count from its own start, even if that was before a kill.
struct TrialLimits {
  double seconds = unbounded;
  double first_round_seconds = unbounded;
  double pass_seconds = 0;  ///< What a pass over all the data is expected to take.
  double bytes = unbounded;
  PassCost cost{};
};

/// Trains one candidate as `fit` would, until that ends or the search has a reason to stop it.
class TrialRunner {
 public:
  /// Borrows its arguments. The trial goes on from `file`, if that holds it.
  TrialRunner(const Job& job, const Halving& halving, const SearchFile& file, TrialLimits limits)
      : trial{job.recipe}, job_(job), halving_(halving), file_(file), limits_(limits) {}

  /// Fills in `trial` and `best`. `on_epoch` is told the trial's seconds.
  void run(std::uint64_t seed, const std::function<void(double)>& on_epoch) {
    try {
      const TrainResult result =
          train_job(job_, seed, best.best_parameters,
                    [&](TrainOptions<float>& options, const Plan& plan, TaskSource& source) {
                      adjust(options, plan, source, on_epoch);
                    });
      trial.end = result.end == TrainEnd::diverged  ? TrialEnd::diverged
                  : result.end == TrainEnd::stopped ? TrialEnd::halved
                                                    : TrialEnd::finished;
      best.history = result.history;
      best.best_epoch = trial.end == TrialEnd::diverged ? std::nullopt : result.best_epoch;
    } catch (const Stop& stop) {
      trial.end = stop.end;
    } catch (const std::bad_alloc&) {
      trial.end = TrialEnd::too_large;
    }
    summarize();
  }

  double seconds() const { return earlier_seconds_ + seconds_since(start_); }

  SearchTrial trial;
  TrainState<float> best;  ///< The history, and the parameters of the best epoch if there is one.

 private:
  /// An epoch may take ten passes over the graph, so the clock must be able to end it.
  struct Stop {
    TrialEnd end;
  };

  bool is_default() const { return halving_.trials.empty(); }
  double first_round() const { return halving_.first_round(job_.plan.slowness()); }

  // What a sample costs in time shows only as it runs.
  void require_affordable(const Plan& plan, const TaskSource& source) const {
    const PassCost& cost = limits_.cost;
    if (cost.parameter_bytes + largest_share(plan, source) * cost.buffer_bytes > limits_.bytes) {
      throw Stop{TrialEnd::too_large};
    }
    const double passes = first_round() / static_cast<double>(std::max<Index>(plan.batches, 1));
    const double expected = plan.training == Training::full ? passes * limits_.pass_seconds : 0;
    if (expected > std::min(limits_.first_round_seconds, limits_.seconds)) {
      throw Stop{expected > limits_.first_round_seconds ? TrialEnd::too_slow
                                                        : TrialEnd::out_of_time};
    }
  }

  /// Returns whether a round has ended since the last call.
  bool count_rounds(const TrainState<float>& state) {
    const std::size_t before = trial.rounds.size();
    if (!is_default()) {
      trial.rounds = halving_.round_scores(state.history, job_.plan.slowness());
    }
    return trial.rounds.size() > before;
  }

  void adjust(TrainOptions<float>& options, const Plan& plan, const TaskSource& source,
              const std::function<void(double)>& on_epoch) {
    whole_cost_ = source.erased().whole_cost;
    const std::string name = json_text(recipe_json(job_.recipe));
    if (file_.saved() == name) {
      options.resume = file_.load(job_.task.model, name);
      earlier_seconds_ = last_step_ = options.resume->history.back().seconds;
      count_rounds(*options.resume);
    } else if (!is_default()) {
      require_affordable(plan, source);
    }
    options.on_step = [this](const TrainState<float>& state) { watch_clock(state); };
    options.on_epoch = [=, this](const TrainState<float>& /*state*/) { on_epoch(seconds()); };
    // Only a trial that goes on is saved, so that one is never resumed past the round that it lost.
    options.should_stop = [=, this](const TrainState<float>& state) {
      if (count_rounds(state) && !halving_.survives(trial)) {
        return true;
      }
      save_if_due(state, name);
      return false;
    };
  }

  // Saving takes at most a twentieth of the time.
  void save_if_due(const TrainState<float>& state, const std::string& name) {
    if (const double now = seconds(); now >= next_save_) {
      file_.save(job_.task.model, state, name);
      next_save_ = now + 20 * (seconds() - now);
    }
  }

  void watch_clock(const TrainState<float>& state) {
    const double now = seconds();
    const double after_next = 2 * now - std::exchange(last_step_, now);
    const bool is_late = after_next > limits_.seconds && (state.best_epoch || !is_default());
    const bool is_slow = now > limits_.first_round_seconds && trial.rounds.empty();
    if (is_late || is_slow) {
      best = {.history = state.history,
              .best_epoch = state.best_epoch,
              .best_parameters = state.best_parameters};
      throw Stop{is_late ? TrialEnd::out_of_time : TrialEnd::too_slow};
    }
  }

  void summarize() {
    trial.seconds = seconds();
    if (best.history.empty()) {
      return;
    }
    trial.steps = best.history.back().steps;
    trial.passes = whole_cost_ > 0 ? static_cast<double>(best.history.back().nodes_seen) /
                                         static_cast<double>(whole_cost_)
                                   : static_cast<double>(best.history.size());
    if (best.best_epoch) {
      trial.validation = job_.task.flipped(*best.history[*best.best_epoch].validation);
      trial.best_steps = best.history[*best.best_epoch].steps;
      best.parameters = best.best_parameters;
    }
    if (is_default()) {  // The rounds follow from it, so its own are known only now.
      trial.rounds = Halving{{&trial, 1}, halving_.higher_is_better}.round_scores(
          best.history, job_.plan.slowness());
    }
  }

  const Job& job_;
  const Halving& halving_;
  const SearchFile& file_;
  TrialLimits limits_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double earlier_seconds_ = 0;
  double last_step_ = 0;
  double next_save_ = 0.25;  ///< A shorter trial is not worth saving.
  Index whole_cost_ = 0;
};

}  // namespace graphonet::detail
