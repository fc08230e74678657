#pragma once

#include <chrono>
#include <filesystem>
#include <graphonet/tasks/detail/search/pass_cost.hpp>
#include <graphonet/tasks/detail/search/search_space.hpp>
#include <graphonet/tasks/detail/search/trial.hpp>
#include <graphonet/tasks/fit.hpp>
#include <memory>
#include <utility>

namespace graphonet::detail {

/// What must stay the same for a search to go on. Its budget may change.
template <class = void>
Settings search_settings(const Job& usual, const FitOptions& options, const Preparation& how) {
  Settings settings = run_settings(*usual.data, how);
  TaskSource whole = usual.task.source(Training::full);
  whole.describe();
  add_settings(settings, "source.", whole.settings());
  add_flattened("default", recipe_json(usual.recipe), settings);
  const FitOptions& o = options;
  settings.insert(
      {{"seed", std::to_string(o.seed)},
       {"training", choice_name(usual.plan.training)},
       {"size", std::to_string(o.size)},
       {"epochs", std::to_string(o.epochs)},
       {"patience", std::to_string(o.patience)},
       {"which settings are given",
        text(o.model.has_value(), o.layers.has_value(), o.width.has_value(), o.dropout.has_value(),
             o.input_dropout.has_value(), o.norm.has_value(), o.residual.has_value(),
             o.learning_rate.has_value(), o.weight_decay.has_value())}});
  return settings;
}

/// Runs one trial after another for as long as the budget lasts, and keeps the best.
class Searcher {
 public:
  /// Borrows `budget` and `options`. Its time counts from `start`.
  Searcher(std::shared_ptr<const TaskData> data, const Preparation& how,
           const SearchOptions& budget, const FitOptions& options,
           std::chrono::steady_clock::time_point start)
      : data_(std::move(data)),
        how_(how),
        budget_(budget),
        options_(options),
        space_(*data_, options),
        start_(start) {
    const Job usual = job_for(choose_recipe(*data_, options));
    // A model that cannot be saved should not cost a search to find.
    fitted_model(*data_, usual.task.model, usual.task.model.initialize({}));
    usual_work_ = pass_cost(usual.task.model, *data_, options.size).work;
    if (!options.checkpoint.empty()) {
      open_checkpoint(search_settings(usual, options, how));
    }
    if (options.on_start) {
      options.on_start(setup_of(usual));
    }
  }

  SearchResult run() {
    while (std::ssize(ledger_.trials) < budget_.trials.value_or(unlimited) &&
           (ledger_.trials.empty() || seconds_left() > 0)) {
      const std::optional<Recipe> recipe = next_recipe();
      if (!recipe || !run_trial(*recipe)) {
        break;
      }
    }
    return finish();
  }

 private:
  Job job_for(const Recipe& recipe) const { return make_job(data_, recipe, options_); }
  Halving halving() const { return {ledger_.trials, !data_->is_regression()}; }
  double seconds() const { return earlier_seconds_ + seconds_since(start_); }

  /// The winner has still to be scored, and a ranking to learn its held-out links.
  double seconds_left() const {
    const std::vector<Index> order = halving().ranking();
    const double to_come =
        data_->ranks() && !order.empty() ? ledger_.trials[order[0]].seconds / 4 : 0;
    return 0.98 * budget_.seconds.value_or(unbounded) - to_come - seconds();
  }

  void open_checkpoint(const Settings& settings) {
    best_file_ = {options_.checkpoint, settings, "search"};
    trial_file_ = {options_.checkpoint.string() + ".trial", settings, "trial"};
    // A missing or read-only folder should not cost a trial to find.
    naming(best_file_.path.string(), [&] { const PendingFile attempt(best_file_.path); });
    if (const std::optional<std::string> saved = best_file_.saved()) {
      ledger_ = naming(best_file_.path.string(), [&] { return parse_ledger(*saved); });
      const std::vector<Index> order = halving().ranking();
      require(!order.empty(), "cannot resume: no trial of the search has a score");
      best_model_ = job_for(ledger_.trials[order[0]].recipe).task.model;
      best_ = best_file_.load(*best_model_, *saved);
      earlier_seconds_ = ledger_.seconds;
    }
    trial_file_.saved();
  }

  std::optional<Recipe> next_recipe() const {
    std::vector<Recipe> tried(ledger_.trials.size());
    std::ranges::transform(ledger_.trials, tried.begin(), &SearchTrial::recipe);
    const std::vector<Index> order = halving().ranking();
    std::vector<Recipe> leaders(order.size());
    std::ranges::transform(order, leaders.begin(), [&](Index k) { return tried[k]; });
    return space_.next(tried, leaders);
  }

  /// A whole run takes about six times its first round, and no one candidate should take more than
  /// half of the time.
  TrialLimits limits_for(const PassCost& cost) const {
    if (ledger_.trials.empty()) {
      return {seconds_left()};
    }
    const SearchTrial& usual = ledger_.trials[0];
    return {seconds_left(), budget_.seconds.value_or(unbounded) / 12,
            usual.passes > 0 ? usual.seconds / usual.passes * cost.work / usual_work_ : 0};
  }

  /// Returns whether there was time for it.
  bool run_trial(const Recipe& recipe) {
    const Job job = job_for(recipe);
    const PassCost cost = pass_cost(job.task.model, *data_, options_.size);
    if (!ledger_.trials.empty() && cost.bytes > most_bytes_) {
      ledger_.trials.push_back({recipe, TrialEnd::too_large});
      return true;
    }
    const Halving rules = halving();
    const std::vector<Index> order = rules.ranking();
    SearchProgress progress{.trials = std::ssize(ledger_.trials)};
    progress.best_score = order.empty() ? std::nullopt : ledger_.trials[order[0]].validation;
    const double before = seconds();
    TrialRunner runner(job, rules, trial_file_, limits_for(cost));
    runner.run(options_.seed, [&](double own_seconds) {
      progress.seconds = before + own_seconds;
      if (budget_.on_progress) {
        budget_.on_progress(progress);
      }
    });
    const SearchTrial& trial = runner.trial;
    earlier_seconds_ += std::max(0.0, before + trial.seconds - seconds());  // If it was resumed.
    if (trial.validation &&
        (!progress.best_score || rules.beats(*trial.validation, *progress.best_score))) {
      best_ = std::move(runner.best);
      best_model_ = job.task.model;
    }
    ledger_.trials.push_back(trial);
    // One that ran out of time is left in its own file, so that a longer search goes on with it.
    if (trial.end == TrialEnd::out_of_time) {
      return false;
    }
    if (ledger_.trials.size() == 1 && options_.baseline && seconds_left() > trial.seconds) {
      ledger_.baseline = find_baseline(data_, recipe, options_);
    }
    if (best_model_ && trial.steps > 0 && !best_file_.path.empty()) {
      ledger_.seconds = seconds();
      best_file_.save(*best_model_, best_, ledger_text(ledger_));
      std::filesystem::remove(trial_file_.path);
    }
    return true;
  }

  SearchResult finish() {
    const std::vector<Index> order = halving().ranking();
    require(!order.empty(), "none of the ", ledger_.trials.size(),
            " candidates could be trained, and the first ended as ",
            choice_name(ledger_.trials[0].end), "; if it diverged, try a lower `learning_rate`");
    const SearchTrial& winner = ledger_.trials[order[0]];
    const Job job = job_for(winner.recipe);
    const bool is_whole = winner.end == TrialEnd::finished;
    FitRun run{.seed = options_.seed,
               .training = {is_whole ? TrainEnd::finished : TrainEnd::stopped,
                            text("the trial ended as ", choice_name(winner.end), " after ",
                                 winner.steps, " steps"),
                            winner.steps, best_.history, best_.best_epoch},
               .seconds = winner.seconds};
    score_run(job, best_.best_parameters, run);
    FitOptions rest = options_;
    rest.on_start = {};
    FitResult result = train_runs(job, rest, how_, {run}, best_.best_parameters);
    result.baseline = ledger_.baseline;
    return {std::move(result), ledger_.trials, order[0], seconds()};
  }

  std::shared_ptr<const TaskData> data_;
  Preparation how_;
  const SearchOptions& budget_;
  const FitOptions& options_;
  SearchSpace space_;
  std::chrono::steady_clock::time_point start_;
  double most_bytes_ = budget_.megabytes ? 1e6 * *budget_.megabytes : memory_bytes() / 2;
  double earlier_seconds_ = 0;
  double usual_work_ = 0;
  Ledger ledger_;
  TrainState<float> best_;
  std::optional<Model<float>> best_model_;
  SearchFile best_file_;
  SearchFile trial_file_;
};

}  // namespace graphonet::detail
