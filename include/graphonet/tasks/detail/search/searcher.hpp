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
  settings.insert({{"seed", std::to_string(options.seed)},
                   {"training", choice_name(usual.plan.training)},
                   {"size", std::to_string(options.size)},
                   {"epochs", std::to_string(options.epochs)},
                   {"patience", std::to_string(options.patience)}});
  const auto note = [&](const char* name, const auto& option) {
    settings[name] = option ? "given" : "searched";
  };
  note("model", options.model);
  note("layers", options.layers);
  note("width", options.width);
  note("dropout", options.dropout);
  note("input_dropout", options.input_dropout);
  note("norm", options.norm);
  note("residual", options.residual);
  note("learning_rate", options.learning_rate);
  note("weight_decay", options.weight_decay);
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
    while (goes_on()) {
      const std::optional<Recipe> recipe = unfinished_ ? unfinished_->recipe : next_recipe();
      if (!recipe) {
        break;
      }
      run_trial(*recipe);
    }
    return finish();
  }

 private:
  Job job_for(const Recipe& recipe) const { return make_job(data_, recipe, options_); }
  Halving halving() const { return {ledger_.trials, !data_->is_regression()}; }
  double seconds() const { return earlier_seconds_ + seconds_since(start_); }

  /// The winner has still to be scored. A ranking then learns its held-out links, in a quarter of
  /// its time, and the next trial may be the one that wins.
  double seconds_left() const {
    const double left = 0.98 * budget_.seconds.value_or(unbounded) - seconds();
    const std::vector<Index> order = halving().ranking();
    const double of_best = order.empty() ? 0 : ledger_.trials[order[0]].seconds;
    return data_->ranks() ? std::min(left - of_best / 4, left / 1.25) : left;
  }

  /// It also ends once hardly any candidate seems to fit the budget.
  bool goes_on() const {
    constexpr Index most_in_vain = 50;
    const std::vector<SearchTrial>& trials = ledger_.trials;
    const auto last_trained = std::ranges::find_if(
        trials.rbegin(), trials.rend(), [](const SearchTrial& trial) { return trial.steps > 0; });
    return trials.empty() || unfinished_ ||
           (std::ssize(trials) < budget_.trials.value_or(unlimited) && seconds_left() > 0 &&
            trials.back().end != TrialEnd::out_of_time &&
            last_trained - trials.rbegin() < most_in_vain);
  }

  void open_checkpoint(const Settings& settings) {
    best_file_ = {options_.checkpoint, settings, "search"};
    trial_file_ = {trial_checkpoint(options_.checkpoint), settings, "trial"};
    // A missing or read-only folder should not cost a trial to find.
    naming(best_file_.path.string(), [&] { const PendingFile attempt(best_file_.path); });
    if (const std::optional<std::string> saved = best_file_.saved()) {
      ledger_ = naming(best_file_.path.string(), [&] { return parse_ledger(*saved); });
      const std::vector<Index> order = halving().ranking();
      require(!order.empty(), "cannot resume: no trial of the search has a score");
      const Recipe winner = ledger_.trials[order[0]].recipe;
      best_model_ = job_for(winner).task.model;
      best_ = best_file_.load(*best_model_, *saved);
      earlier_seconds_ = ledger_.seconds;
      reconsider(winner);
    }
    trial_file_.saved();
  }

  /// What a smaller budget has cut short gets another chance.
  void reconsider(const Recipe& winner) {
    const bool has_more_time =
        budget_.seconds.value_or(unbounded) > ledger_.most_seconds.value_or(unbounded);
    if (has_more_time && ledger_.trials.back().end == TrialEnd::out_of_time) {
      unfinished_ = ledger_.trials.back();
      ledger_.trials.pop_back();
      earlier_seconds_ -= unfinished_->seconds;
    }
    const Recipe usual = choose_recipe(*data_, options_);
    std::erase_if(ledger_.trials, [&](const SearchTrial& trial) {
      return trial.recipe != winner && trial.recipe != usual &&
             (trial.end == TrialEnd::too_slow
                  ? has_more_time
                  : trial.end == TrialEnd::too_large && most_bytes_ > ledger_.most_bytes);
    });
  }

  std::optional<Recipe> next_recipe() const {
    std::vector<Recipe> tried(ledger_.trials.size());
    std::ranges::transform(ledger_.trials, tried.begin(), &SearchTrial::recipe);
    const std::vector<Index> order = halving().ranking();
    std::vector<Recipe> leaders(order.size());
    std::ranges::transform(order, leaders.begin(), [&](Index k) { return tried[k]; });
    return space_.next(tried, leaders);
  }

  /// A whole run takes about six times its first round. No candidate should take more than half of
  /// the time, unless the default model has shown that any must.
  TrialLimits limits_for(const PassCost& cost) const {
    if (ledger_.trials.empty()) {
      return {seconds_left()};
    }
    const SearchTrial& usual = ledger_.trials[0];
    return {seconds_left(), std::max(budget_.seconds.value_or(unbounded) / 12, usual.seconds / 2),
            usual.passes > 0 ? usual.seconds / usual.passes * cost.work / usual_work_ : 0,
            most_bytes_, cost};
  }

  void run_trial(const Recipe& recipe) {
    const Job job = job_for(recipe);
    const Halving rules = halving();
    const std::vector<Index> order = rules.ranking();
    SearchProgress progress{.trials = std::ssize(ledger_.trials)};
    progress.best_score = order.empty() ? std::nullopt : ledger_.trials[order[0]].validation;
    const double before = seconds();
    TrialRunner runner(job, rules, trial_file_,
                       limits_for(pass_cost(job.task.model, *data_, options_.size)));
    runner.run(options_.seed, [&](double own_seconds) {
      progress.seconds = before + own_seconds;
      if (budget_.on_progress) {
        budget_.on_progress(progress);
      }
    });
    // A trial that was resumed brings its earlier time.
    earlier_seconds_ += std::max(0.0, before + runner.trial.seconds - seconds());
    // A trial goes on from its last save, and so may not get as far as it once did.
    const std::optional<SearchTrial> once = std::exchange(unfinished_, {});
    const bool is_behind =
        once && once->validation && (!runner.trial.validation || runner.trial.steps < once->steps);
    SearchTrial& trial = ledger_.trials.emplace_back(is_behind ? *once : runner.trial);
    trial.end = runner.trial.end;
    if (!is_behind && trial.validation && halving().ranking()[0] == progress.trials) {
      best_ = std::move(runner.best);
      best_model_ = job.task.model;
    }
    if (ledger_.trials.size() == 1 && options_.baseline && trial.end == TrialEnd::finished) {
      ledger_.baseline = find_baseline(data_, recipe, options_, seconds_left() / 4);
    }
    if (best_model_ && !best_file_.path.empty()) {
      save();
    }
  }

  void save() {
    ledger_.seconds = seconds();
    ledger_.most_seconds = budget_.seconds;
    ledger_.most_bytes = most_bytes_;
    best_file_.save(*best_model_, best_, ledger_text(ledger_));
    if (ledger_.trials.back().end != TrialEnd::out_of_time) {
      std::filesystem::remove(trial_file_.path);
    }
  }

  SearchResult finish() {
    const std::vector<Index> order = halving().ranking();
    require(!order.empty(), "the default model ended as ", choice_name(ledger_.trials[0].end),
            ", and none of the ", ledger_.trials.size(), " candidates has a score",
            ledger_.trials[0].end == TrialEnd::diverged ? "; try a lower `learning_rate`" : "");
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
    rest.checkpoint.clear();  // A longer search may have another winner.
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
  std::optional<SearchTrial> unfinished_;  ///< It ran out of time, and now has more.
  TrainState<float> best_;
  std::optional<Model<float>> best_model_;
  SearchFile best_file_;
  SearchFile trial_file_;
};

}  // namespace graphonet::detail
