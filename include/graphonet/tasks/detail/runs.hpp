#pragma once

#include <algorithm>
#include <chrono>
#include <graphonet/tasks/detail/run_checkpoint.hpp>
#include <graphonet/tasks/fit_result.hpp>
#include <graphonet/tasks/make_task.hpp>
#include <graphonet/tasks/plan.hpp>
#include <graphonet/tasks/recipe.hpp>
#include <memory>

// The runs of training that `fit` is made of.
namespace graphonet::detail {

/// A network on prepared data, and how to train it.
struct Job {
  std::shared_ptr<const TaskData> data;
  Recipe recipe;
  Plan plan;
  Task task;
  /// Called as `train_task` is.
  std::function<TrainResult(const Task&, Vector<float>&, const TaskSource&, const AnySchedule&,
                            const Adam&, const TrainOptions<float>&)>
      train = train_task<>;
  RowPredictor outputs{};  ///< If it is set, `data` no longer has the inputs to find them from.

  /// The rows whose score is reported.
  const std::vector<Index>& scored() const {
    return data->split.test.empty() ? data->split.validation : data->split.test;
  }
};

template <class = void>
Job make_job(const std::shared_ptr<const TaskData>& data, const Recipe& recipe,
             const FitOptions& options) {
  return {data, recipe, make_plan(*data, recipe, options),
          options.own_model ? make_task(data, options.own_model(data->shape()), options.size)
                            : make_task(data, recipe, options.size)};
}

/// About when a run with patience will end, if it gains nothing more.
inline double expected_epochs(const TrainState<float>& state, const TrainOptions<float>& options) {
  const std::vector<EpochRecord>& past = state.history;
  const Index validations = std::ranges::count_if(
      past, [](const EpochRecord& epoch) { return epoch.validation.has_value(); });
  const double between =
      static_cast<double>(past.size()) / static_cast<double>(std::max<Index>(1, validations));
  const double end = static_cast<double>(state.best_epoch.value_or(0) + 1) +
                     between * static_cast<double>(*options.patience);
  return std::min(static_cast<double>(options.epochs),
                  std::max(end, static_cast<double>(state.history.size())));
}

/// A checkpoint of release 1.1 does not name its score, but its best parameters must still earn it.
inline void require_same_score(const Task& task, const TrainOptions<float>& options) {
  constexpr double rounding = 0.01;
  if (options.resume && options.resume->best_epoch) {
    const TrainState<float>& state = *options.resume;
    const double then = *state.history[*state.best_epoch].validation;
    const double now = task.cost(state.best_parameters);
    require(std::abs(now - then) <= rounding * task.score_scale,
            "cannot resume: its best validation score was ", std::abs(then), ", but its ",
            task.metric, " is now ", std::abs(now), ", so the `metric` or the data has changed");
  }
}

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// What a run does beside training.
struct RunHooks {
  std::filesystem::path checkpoint{};
  Settings settings{};  ///< For the checkpoint.
  std::function<void()> on_step{};
  std::function<void(FitProgress)> on_epoch{};
  double seconds = unbounded;  ///< It is stopped after the epoch in which these pass.
};

/// Trains `job` from the start that `seed` gives it, and leaves the best `parameters`. Before that,
/// `adjust` may change the options, and is shown the plan and its source.
template <class = void>
TrainResult train_job(
    const Job& job, std::uint64_t seed, Vector<float>& parameters,
    const std::function<void(TrainOptions<float>&, const Plan&, TaskSource&)>& adjust) {
  Plan plan = job.plan;
  TaskSource source = plan.begin(job.task);
  TrainOptions<float> options = plan.options(job.task, source, Key{seed}.child(1));
  adjust(options, plan, source);
  parameters = job.task.model.initialize(Key{seed}.child(2));
  return job.train(job.task, parameters, source, plan.schedule(source), plan.optimizer(), options);
}

/// Fills in the scores of a `run` that has ended with those `parameters`.
template <class = void>
void score_run(const Job& job, const Vector<float>& parameters, FitRun& run) {
  const TaskData& data = *job.data;
  const Task& task = job.task;
  const Matrix<float> output = task.predict(parameters, job.scored());
  const double score = data.recall_depth() > 0 ? task.test_score(parameters)
                                               : score_of(data, data.metric, output, job.scored());
  run.test = data.split.test.empty() ? std::nullopt : std::optional(score);
  run.validation = !run.test ? score
                   : run.training.best_epoch
                       ? task.flipped(*run.training.history[*run.training.best_epoch].validation)
                       : no_label;
  for (Index target = 0; data.target.cols() > 1 && target < data.target.cols(); ++target) {
    run.target_scores.push_back(score_of(data, data.metric, output, job.scored(), target));
  }
}

/// Leaves the best `parameters`. A run that diverges says so in its result, and has no scores.
template <class = void>
FitRun run_once(const Job& job, std::uint64_t seed, const RunHooks& hooks,
                Vector<float>& parameters) {
  const auto start = std::chrono::steady_clock::now();
  double earlier_seconds = 0;
  const auto add_hooks = [&](TrainOptions<float>& options, const Plan& /*plan*/,
                             TaskSource& source) {
    if (hooks.on_step) {
      options.on_step = [&](const TrainState<float>& /*state*/) { hooks.on_step(); };
    }
    options.on_epoch = [&](const TrainState<float>& state) {
      FitProgress progress{.epochs = std::ssize(state.history),
                           .expected_epochs = expected_epochs(state, options),
                           .size = state.history.back().nodes};
      if (state.best_epoch) {
        progress.best_score = job.task.flipped(*state.history[*state.best_epoch].validation);
      }
      if (hooks.on_epoch) {
        hooks.on_epoch(progress);
      }
    };
    options.should_stop = [&](const TrainState<float>& /*state*/) {
      return seconds_since(start) > hooks.seconds;
    };
    if (hooks.checkpoint.empty()) {
      return;
    }
    const bool names_score = saved_settings(hooks.checkpoint) != Settings{};
    options =
        with_run_checkpoint(hooks.checkpoint, job.task.model, options, hooks.settings, *job.data);
    source.describe();
    if (!names_score) {
      require_same_score(job.task, options);
    }
    if (options.resume && !options.resume->history.empty()) {
      earlier_seconds = options.resume->history.back().seconds;
    }
  };
  FitRun run{seed, train_job(job, seed, parameters, add_hooks)};
  if (run.training.end != TrainEnd::diverged) {
    score_run(job, parameters, run);
  }
  run.seconds = earlier_seconds + seconds_since(start);
  return run;
}

/// A learnt row knows only the links that it was trained on, and a ranking is served to those very
/// nodes. So once it has its score, it goes on with the held-out links too, for a quarter of the
/// steps that it took to its best.
template <class = void>
void learn_held_out_links(const Job& job, const FitRun& run, Vector<float>& parameters) {
  const TaskData& data = *job.data;
  const Model<float>& model = job.task.model;
  const LinkSource<float> all(data.graph, data.nodes.values,
                              {.validation = 0, .test = 0, .sides = data.sides});
  const TaskSource source(RankingSource(model, for_model(all, data, model)), all.max_nodes(), 0);
  Plan plan = job.plan;
  plan.training = Training::full;
  Vector<float> further = parameters;
  const TrainResult result =
      train_task(job.task, further, source, plan.schedule(source), plan.optimizer(),
                 {.epochs = run.training.best_epoch.value_or(0) / 4,
                  .key = Key{run.seed}.child(3),
                  .average_parameters = true});
  parameters = result.end == TrainEnd::diverged ? parameters : further;
}

/// The score of the same network with a `Linear` in place of each convolution, and without any
/// features that were made from the graph. For a ranking it is that of popularity. It is empty if
/// that diverges or takes over so many `seconds`.
template <class = void>
std::optional<double> find_baseline(std::shared_ptr<const TaskData> data, Recipe recipe,
                                    const FitOptions& options, double seconds = unbounded) {
  if (data->ranks()) {
    return popularity_score(*data);
  }
  if (data->usage.made_features == MadeFeatures::diffusion) {
    const auto blind = std::make_shared<TaskData>(*data);
    blind->nodes = {Matrix<float>::Ones(data->graph.size(), 1)};
    data = blind;
  }
  recipe.model = Convolution::none;
  recipe.residual = false;
  recipe.learning_rate = std::min(recipe.learning_rate, 0.01);
  const Job job =
      make_job(data, recipe, {.epochs = data->task == TaskKind::nodes ? 0 : options.epochs});
  const auto report = [&](FitProgress progress) {
    progress.is_baseline = true;
    if (options.on_epoch) {
      options.on_epoch(progress);
    }
  };
  Vector<float> parameters;
  const FitRun run =
      run_once(job, options.seed, {.on_epoch = report, .seconds = seconds}, parameters);
  const bool has_ended =
      run.training.end != TrainEnd::diverged && run.training.end != TrainEnd::stopped;
  return has_ended ? std::optional(run.test.value_or(run.validation)) : std::nullopt;
}

template <class = void>
std::optional<RareClass> find_rare_class(const Job& job, const Vector<float>& parameters) {
  const TaskData& data = *job.data;
  const std::vector<std::string>& names = data.usage.class_names;
  const std::vector<Index>& rows = job.scored();
  if (names.empty()) {
    return std::nullopt;
  }
  std::vector<Index> counts(names.size());
  for (const Index row : rows) {
    ++counts[static_cast<Index>(data.target(row))];
  }
  const auto [rarest, commonest] = std::ranges::minmax_element(counts);
  if (*commonest < 5 * *rarest) {
    return std::nullopt;
  }
  const Matrix<float> output = job.task.predict(parameters, rows);
  return RareClass{names[rarest - counts.begin()],
                   *rarest,
                   std::ssize(rows),
                   names[commonest - counts.begin()],
                   static_cast<double>(*commonest) / static_cast<double>(rows.size()),
                   score_of(data, "accuracy", output, rows),
                   score_of(data, "macro_f1", output, rows)};
}

}  // namespace graphonet::detail
