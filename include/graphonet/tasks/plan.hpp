#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/tasks/detail/sources.hpp>
#include <graphonet/train/adaptive_growth.hpp>
#include <graphonet/train/automatic_growth.hpp>
#include <graphonet/train/train.hpp>
#include <variant>

namespace graphonet {

/// Any of the library's schedules as one type, so that `train` is compiled once for each loss.
struct AnySchedule {
  /// The schedule.
  std::variant<FixedSize, LinearGrowth, GeometricGrowth, AdaptiveGrowth, AutomaticGrowth> held;

  /// See `Schedule`.
  Index operator()(const GrowthContext& context) const {
    return std::visit([&](const auto& schedule) { return schedule(context); }, held);
  }
  /// See `Schedule`.
  std::optional<Index> final_size(std::optional<Index> max_nodes) const {
    const auto* const automatic = std::get_if<AutomaticGrowth>(&held);
    return automatic != nullptr ? automatic->final_size(max_nodes) : std::nullopt;
  }
  /// See `Settings`.
  Settings settings() const {
    return std::visit([](const auto& schedule) { return schedule.settings(); }, held);
  }
};

/// `train`, with the model and the loss of `task`.
template <class = void>
TrainResult train_task(const Task& task, Vector<float>& parameters, const TaskSource& source,
                       const AnySchedule& schedule, const Adam& adam,
                       const TrainOptions<float>& options) {
  return std::visit(
      [&](const auto& loss) {
        return train(task.model, parameters, source, schedule, loss, adam, options);
      },
      task.loss);
}

/// How to train a `Task`. An epoch is one step on the whole graph, ten steps that each have a fresh
/// sample, or a pass through a collection of graphs.
struct Plan {
  Training training = Training::growing;  ///< What each step sees.
  Index size = 0;  ///< Of a batch; for growing, the largest. If 0, all that the source has.
  double learning_rate = 0.01;  ///< Adam's.
  double weight_decay = 0;      ///< Adam's.
  Index epochs = 0;             ///< The most. If 0, more than any run needs.
  Index patience = 0;  ///< The validations without a gain that end a run. If 0, it is chosen.
  TaskKind task = TaskKind::nodes;  ///< What is predicted.
  bool samples_neighbors = false;  ///< Whether the size counts seeds, whose neighbours come on top.
  Index batches = 0;               ///< For a collection, their number in an epoch.
  Index start = 0;  ///< For a collection, the size of the graphs that growing starts with.

  /// The sizes to draw from `source`.
  AnySchedule schedule(const TaskSource& source) const {
    const Index nodes = size > 0 ? std::min(size, source.max_nodes()) : source.max_nodes();
    if (training == Training::growing && task == TaskKind::graphs) {
      return {GeometricGrowth{.start = std::min(start, nodes), .limit = nodes, .factor = 1.2}};
    }
    return training == Training::growing ? AnySchedule{AutomaticGrowth{nodes}}
                                         : AnySchedule{FixedSize{nodes}};
  }

  /// The optimiser.
  Adam optimizer() const { return {.learning_rate = learning_rate, .weight_decay = weight_decay}; }

  /// The options of `train`. They borrow `trained`.
  TrainOptions<float> options(const Task& trained, const TaskSource& source, Key key) const {
    const auto validate = [&trained](const Vector<float>& parameters) {
      return trained.cost(parameters);
    };
    if (task == TaskKind::graphs) {
      return {.epochs = epochs > 0 ? epochs : 1000,
              .key = key,
              .validate = validate,
              .patience = patience > 0 ? patience : std::clamp<Index>(3000 / batches, 10, 50),
              .average_parameters = true};
    }
    const bool samples = training != Training::full;
    // Waiting costs little on a small graph, and a low learning rate needs more of it.
    const Index waits = samples ? std::clamp<Index>(30'000 / trained.size, 3, 15) : 50;
    const Index usual_patience = std::lround(
        static_cast<double>(waits) * std::clamp(std::sqrt(0.01 / learning_rate), 1.0, 10.0));
    return {.epochs = epochs > 0 ? epochs : 5000,
            .steps_per_epoch = samples ? 10 : 1,
            .key = key,
            .validate = validate,
            .patience = patience > 0 ? patience : usual_patience,
            .fresh_batches = true,
            .average_parameters = samples || task == TaskKind::links,
            .nodes_between_validations = samples ? 8 * source.validation_cost() : 0,
            .min_improvement = (samples ? 1e-3 : 5e-4) * trained.score_scale};
  }
};

/// The plan that `options` ask for, with the rest chosen to suit `data` and `recipe`. Throws on a
/// way of training or a size that the task does not have.
template <class = void>
Plan make_plan(const TaskData& data, const Recipe& recipe, const FitOptions& options) {
  const bool on_nodes = data.task == TaskKind::nodes;
  const std::optional<Index> hops =
      options.own_model ? std::nullopt : std::optional(detail::hops_of(recipe));
  const bool grows =
      on_nodes && hops && (options.size > 0 || detail::grows_by_default(data, *hops));
  const Training training = options.training.value_or(grows ? Training::growing : Training::full);
  const bool is_full = training == Training::full;
  detail::require(options.size >= 0 && options.epochs >= 0 && options.patience >= 0, "the size is ",
                  options.size, ", the epochs ", options.epochs, " and the patience ",
                  options.patience, "; none may be negative");
  detail::require(
      is_full || on_nodes || (data.task == TaskKind::graphs && training == Training::growing),
      "the option `training` ", choice_name(training), " is not offered for ",
      choice_name(data.task));
  detail::require(hops || training != Training::neighbors,
                  "the option `training` neighbors is not offered for a model of one's own");
  // The user's epochs mean as many steps on any graph, whether or not it is large enough to grow
  // on.
  const Index steps = on_nodes && hops && !options.training && is_full ? 10 : 1;
  const auto in_steps = [&](Index epochs) {
    return steps * std::min(epochs, detail::unlimited / steps);
  };
  Plan plan{training,
            options.size,
            recipe.learning_rate,
            recipe.weight_decay,
            in_steps(options.epochs),
            in_steps(options.patience),
            data.task,
            detail::samples_neighbors(data, hops, training)};
  if (data.task == TaskKind::graphs) {
    std::vector<Index> sizes = graph_sizes(data.graph);
    std::ranges::sort(sizes);
    plan.start = std::max<Index>(1, sizes[sizes.size() / 4]);
    plan.batches =
        1 + (std::ssize(data.split.train) - 1) / detail::graphs_per_batch(data, options.size);
    plan.size = 0;
  } else if (data.task == TaskKind::links) {
    plan.size =
        plan.size > 0 ? plan.size : std::clamp<Index>(data.links->max_nodes() / 2, 1, 1 << 16);
  } else {
    detail::require(!is_full || plan.size == 0, "the option `training` full has no `size` for ",
                    choice_name(data.task));
    plan.size = plan.size > 0 ? plan.size : detail::usual_size(data, hops, training);
  }
  return plan;
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(train_task)
GRAPHONET_COMPILE_ONCE(make_plan)
