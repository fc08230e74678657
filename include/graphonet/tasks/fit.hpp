#pragma once

#include <filesystem>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/tasks/detail/runs.hpp>
#include <graphonet/tasks/prepare.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <utility>

namespace graphonet {

namespace detail {

/// Where only the edges have features, a learnt row for each node may be all that there is to
/// learn, as for ratings. But it ties a model to these nodes, so it must earn its place in a short
/// trial, of about so many `seconds` at most.
template <class = void>
bool node_rows_help(const Dataset<double>& raw, FitOptions options, double seconds) {
  constexpr double least_gain = 0.01;
  options.epochs = 60;
  options.patience = 0;
  const auto cost = [&](bool learns_nodes) {
    const std::shared_ptr<const TaskData> data =
        prepare_task(raw, options, {.learns_nodes = learns_nodes});
    const Job job = make_job(data, choose_recipe(*data, options), options);
    options.model = job.recipe.model;
    Vector<float> parameters;
    const FitRun run = run_once(job, options.seed, {.seconds = seconds / 3}, parameters);
    return run.training.end == TrainEnd::diverged
               ? unbounded
               : job.task.cost(parameters) / job.task.score_scale;
  };
  // The rows must beat both the network that suits their absence, and their own without them.
  const std::optional<Convolution> given = options.model;
  const double without = cost(false);
  const std::optional<Convolution> usual = std::exchange(options.model, given);
  const double to_beat = cost(true) + least_gain;
  return to_beat < without && (options.model == usual || to_beat < cost(false));
}

template <class = void>
Preparation choose_preparation(const Dataset<double>& raw, const FitOptions& options,
                               double seconds = unbounded) {
  const bool has_choice = raw.feature_count() == 0 && raw.edge_features.cols() > 0 &&
                          !options.own_model &&
                          (raw.label_domain == DomainKind::edges ||
                           options.task == TaskKind::links || raw.labels.labeled_nodes().empty());
  require(has_choice || !options.node_rows,
          "the option `node_rows` is for the default network on edges or links, where only the "
          "edges have features");
  Preparation how{.learns_nodes = false};
  if (const std::optional<Settings> saved = saved_settings(options.checkpoint)) {
    how = preparation_of(*saved);
  } else if (has_choice && !options.node_rows) {
    how.learns_nodes = node_rows_help(raw, options, seconds);
  }
  how.learns_nodes = options.node_rows.value_or(how.learns_nodes);
  how.for_default_network = !options.own_model;
  return how;
}

inline FitSetup setup_of(const Job& job) {
  const Task& task = job.task;
  const bool is_links = job.data->task == TaskKind::links;
  const MadeFeatures made = job.data->usage.made_features;
  const bool could_lack_rows = (is_links || job.data->task == TaskKind::edges) &&
                               made != MadeFeatures::none && job.data->edges.values.cols() > 0 &&
                               job.data->usage.relation_names.empty();
  return {job.data->task,
          text(task.description, " of ", is_links ? "a graph of " : "", task.size,
               is_links ? " nodes" : ""),
          task.metric,
          task.higher_is_better,
          job.recipe,
          task.model.parameter_count(),
          job.plan.training,
          job.data->notes,
          job.data->ranks(),
          could_lack_rows ? std::optional(made == MadeFeatures::numbers) : std::nullopt,
          static_cast<bool>(job.outputs)};
}

inline void average_runs(FitResult& result) {
  const auto count = static_cast<double>(result.runs.size());
  result.target_scores.resize(result.runs[0].target_scores.size());
  for (const FitRun& run : result.runs) {
    result.validation += run.validation;
    result.score = run.test ? std::optional(result.score.value_or(0) + *run.test) : std::nullopt;
    for (std::size_t k = 0; k < run.target_scores.size(); ++k) {
      result.target_scores[k] += run.target_scores[k] / count;
    }
  }
  result.validation /= count;
  result.score = result.score ? std::optional(*result.score / count) : std::nullopt;
}

/// What the network of `job` says of the data that it was trained on.
template <class = void>
Predictions predict_own_data(const Job& job, const Vector<float>& parameters, Index top) {
  const TaskData& data = *job.data;
  if (!job.outputs) {
    const LoadedModel<float> prepared = with_scaling(data, job.task.model, parameters, false);
    return run_model(prepared.model, prepared.parameters, data.usage, data.graph, data.whole(),
                     {data.sides, top}, {.ids = data.ids});
  }
  Matrix<float> output = job.outputs(parameters, counting_to(data.target.rows()));
  const auto& [origin, mean, deviation] = data.target_scaling;
  for (Index k = 0; k < origin.size(); ++k) {
    output.col(k) = output.col(k).array() * deviation(k) + mean(k);
  }
  Predictions predictions{.ids = data.ids};
  predictions.domain = job.task.model.output_domain().kind;
  predictions.output = output.cast<double>();
  label_output(data.usage, data.graph, {origin.begin(), origin.end()}, predictions);
  return predictions;
}

/// All but the baseline. The first run may be given, with its `best` parameters.
template <class = void>
FitResult train_runs(const Job& job, const FitOptions& options, const Preparation& how,
                     std::vector<FitRun> runs = {}, Vector<float> best = {}) {
  const TaskData& data = *job.data;
  const Model<float>& network = job.task.model;
  // A model that cannot be saved should not cost a training to find.
  FitResult result{.model = fitted_model(data, network, network.initialize({})),
                   .setup = setup_of(job),
                   .runs = std::move(runs),
                   .target_names = data.target_names};
  bool has_started = false;
  RunHooks hooks{.settings = options.checkpoint.empty() ? Settings{} : run_settings(data, how)};
  hooks.on_step = [&] {
    if (!std::exchange(has_started, true) && options.on_start) {
      options.on_start(result.setup);
    }
  };
  hooks.on_epoch = [&](FitProgress progress) {
    progress.run = std::ssize(result.runs);
    if (options.on_epoch) {
      options.on_epoch(progress);
    }
  };
  Index best_run = 0;
  for (Index number = std::ssize(result.runs); number < options.runs; ++number) {
    Vector<float> parameters;
    hooks.checkpoint = options.checkpoint_of(number);
    const FitRun run = run_once(job, options.seed + number, hooks, parameters);
    require(run.training.end != TrainEnd::diverged, run.training.message,
            "; try a lower `learning_rate`");
    result.runs.push_back(run);
    if (number == 0 ||
        job.task.flipped(run.validation) < job.task.flipped(result.runs[best_run].validation)) {
      best_run = number;
      best.swap(parameters);
    }
  }
  hooks.on_step();  // A finished checkpoint takes no step.
  average_runs(result);
  if (std::holds_alternative<TargetSoftmax>(job.task.loss)) {
    learn_held_out_links(job, result.runs[best_run], best);
  }
  result.model = fitted_model(data, network, best);
  result.rare_class = find_rare_class(job, best);
  if (options.predicts) {
    result.predictions = predict_own_data(job, best, options.top);
  }
  return result;
}

inline void require_sound(const FitOptions& options) {
  require_positive("fit", "runs", options.runs);
  require_positive("fit", "top", options.top);
  require(!options.own_model ||
              !(options.model || options.layers || options.width || options.dropout ||
                options.input_dropout || options.norm || options.residual || options.link_score),
          "the options that shape the default network cannot be set beside a model of one's own");
}

inline void require_plain_fit(const FitOptions& options) {
  require_sound(options);
  require(!saved_settings(options.checkpoint).value_or(Settings{}).contains("search"),
          "cannot resume: the checkpoint is that of a search, and none is asked for");
}

/// Whether files must be read as an earlier release did, for the sake of its checkpoint.
inline bool resumes_older_release(const FitOptions& options) {
  const std::optional<Settings> saved = saved_settings(options.checkpoint);
  return saved && preparation_of(*saved).release != Release::current;
}

template <class = void>
FitResult fit_dataset(Dataset<double> raw, FitOptions options) {
  require_plain_fit(options);
  const Preparation how = choose_preparation(raw, options);
  const std::shared_ptr<const TaskData> data = prepare_task(std::move(raw), options, how);
  const Recipe recipe = choose_recipe(*data, options);
  FitResult result = train_runs(make_job(data, recipe, options), options, how);
  if (options.baseline) {
    result.baseline = find_baseline(data, recipe, options);
  }
  return result;
}

}  // namespace detail

/// Trains a network to predict the labels of `data`, or its missing links. It splits the labels,
/// encodes and scales the features, chooses a network that suits them, and stops when the
/// validation score no longer improves. The result has the same bits on any number of threads. Move
/// `data` in if it is large. Throws, naming the cause, on data or options that do not suit the
/// task, on a checkpoint of another run, and if training diverges.
template <Real T>
FitResult fit(Dataset<T> data, const FitOptions& options = {}) {
  return detail::fit_dataset(detail::widened(std::move(data)), options);
}

/// The same with a model of one's own: see `FitOptions::own_model`.
template <Real T>
FitResult fit(Dataset<T> data, const Model<float>& model, FitOptions options = {}) {
  options.own_model = [&model](const TaskShape& /*shape*/) { return model; };
  return fit(std::move(data), options);
}

/// The same on files, which are read by `read_for_fit`.
inline FitResult fit(const std::filesystem::path& graph, DatasetOptions reading = {},
                     const FitOptions& options = {}) {
  if (detail::resumes_older_release(options)) {
    reading.weight_by_place = reading.one_sided = true;
  }
  return fit(read_for_fit(graph, reading, options), options);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::fit_dataset)
