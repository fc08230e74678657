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
  BatchSize operator()(const GrowthContext& context) const {
    return std::visit([&](const auto& schedule) { return detail::as_size(schedule(context)); },
                      held);
  }
  /// See `Schedule`.
  BatchSize final_size(const GrowthContext& context) const {
    const auto* const automatic = std::get_if<AutomaticGrowth>(&held);
    return automatic != nullptr ? automatic->final_size(context)
                                : BatchSize{context.nodes, context.history.back().fanout};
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
  static constexpr Index steps_on_samples = 10;  ///< In an epoch.

  Training training = Training::growing;  ///< What each step sees.
  Index size = 0;  ///< Of a batch; for growing, the largest. If 0, all that the source has.
  double learning_rate = 0.01;  ///< Adam's.
  double weight_decay = 0;      ///< Adam's.
  Index epochs = 0;             ///< The most. If 0, more than any run needs.
  Index patience = 0;  ///< The validations without a gain that end a run. If 0, it is chosen.
  TaskKind task = TaskKind::nodes;  ///< What is predicted.
  Index fanout = 10;                ///< For `Training::neighbors`.
  Index batches = 0;                ///< For a collection, their number in an epoch.
  Index start = 0;        ///< For a collection, the size of the graphs that growing starts with.
  Index layers = 2;       ///< The network's convolutions.
  bool averages = false;  ///< Average the parameters on the whole graph too, as on samples.

  /// How many times as long as usual a gain takes to show, for a low learning rate or many layers.
  double slowness() const {
    return std::clamp(std::sqrt(0.01 / learning_rate), 1.0, 10.0) *
           std::max(1.0, std::sqrt(static_cast<double>(layers) / 4));
  }

  /// The source for `trained`. If growing would start at full size, this becomes the plan for the
  /// whole graph, with as many steps.
  TaskSource begin(const Task& trained) {
    TaskSource source = trained.source(training);
    const detail::AnySource<float>& any = source.erased();
    if (task == TaskKind::links && !any.cost) {  // A ranking takes the whole graph.
      training = Training::full;
    }
    const GrowthContext first{.epochs = detail::unlimited,
                              .parameter_count = trained.model.parameter_count(),
                              .max_nodes = any.max_nodes,
                              .share = [&](BatchSize tried) { return any.share(tried); }};
    if (training != Training::growing || !any.cost || size > 0 ||
        AutomaticGrowth{}(first) != BatchSize{source.max_nodes(), BatchSize::all}) {
      return source;
    }
    // On edges and links, a user's epochs have always been single steps.
    const Index steps = task == TaskKind::nodes ? steps_on_samples : 1;
    training = Training::full;
    epochs = steps * std::min(epochs, detail::unlimited / steps);
    patience = steps * std::min(patience, detail::unlimited / steps);
    // With few labels, all that they depend on may be a small part of the graph.
    const bool is_part = task != TaskKind::links && source(source.max_nodes(), {})[0].seeds;
    return is_part ? source : trained.source(training);
  }

  /// The sizes to draw from `source`.
  AnySchedule schedule(const TaskSource& source) const {
    const Index most = source.max_nodes();
    const Index usual = training == Training::neighbors ? 512
                        : training == Training::fixed || training == Training::clusters
                            ? std::clamp<Index>(most / 4, 1024, 16384)
                        : training == Training::full && task == TaskKind::links
                            ? std::clamp<Index>(most / 2, 1, 1 << 16)
                            : most;
    const Index nodes = std::min(size > 0 ? size : usual, most);
    if (training == Training::growing && task == TaskKind::graphs) {
      return {GeometricGrowth{.start = std::min(start, nodes), .limit = nodes, .factor = 1.2}};
    }
    return training == Training::growing
               ? AnySchedule{AutomaticGrowth{nodes}}
               : AnySchedule{FixedSize{nodes, training == Training::neighbors ? fanout : 0}};
  }

  /// Equal plans train alike.
  friend bool operator==(const Plan&, const Plan&) = default;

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
    // With the spacing below, either way goes on for at least 0.6 of the work up to its last gain.
    const Index usual_patience = std::lround((samples ? 5 : 50) * slowness());
    // On a large graph a few noisy validations may lie a sliver of a pass apart.
    const Index pass = source.erased().cost ? source.erased().whole_cost : source.max_nodes();
    return {.epochs = epochs > 0 ? epochs : 5000,
            .steps_per_epoch = samples ? steps_on_samples : 1,
            .key = key,
            .validate = validate,
            .patience = patience > 0 ? patience : usual_patience,
            .fresh_batches = true,
            .average_parameters = samples || averages || task == TaskKind::links,
            .nodes_between_validations = samples ? 2 * source.validation_cost() : 0,
            .min_improvement = (samples ? 1e-3 : 5e-4) * trained.score_scale,
            .validation_spacing = samples ? 0.1 : 0.01,
            .patience_nodes = samples && patience == 0 ? 2 * pass : 0};
  }
};

/// The plan that `options` ask for, with the rest chosen to suit `data` and `recipe`. Throws on a
/// way of training or a size that the task does not have.
template <class = void>
Plan make_plan(const TaskData& data, const Recipe& recipe, const FitOptions& options) {
  const bool on_graphs = data.task == TaskKind::graphs;
  // A size for links has always been that of a step on the whole graph.
  const bool ranks = data.ranks() && recipe.link_score == PairScore::dot;
  const bool grows = !on_graphs && !ranks && (!data.links || options.size <= 0);
  const Training training = options.training.value_or(grows ? Training::growing : Training::full);
  const bool is_full = training == Training::full;
  detail::require(options.size >= 0 && options.epochs >= 0 && options.patience >= 0, "the size is ",
                  options.size, ", the epochs ", options.epochs, " and the patience ",
                  options.patience, "; none may be negative");
  detail::require(is_full || training == Training::growing || data.task == TaskKind::nodes ||
                      (training == Training::neighbors && !on_graphs),
                  "the option `training` ", choice_name(training), " is not offered for ",
                  choice_name(data.task));
  detail::require(!is_full || options.size == 0 || on_graphs || data.links,
                  "the option `training` full has no `size` for ", choice_name(data.task));
  Plan plan{
      training,         options.size, recipe.learning_rate, recipe.weight_decay, options.epochs,
      options.patience, data.task};
  plan.layers = recipe.layers;
  if (on_graphs) {
    std::vector<Index> sizes = graph_sizes(data.graph);
    std::ranges::sort(sizes);
    plan.start = std::max<Index>(1, sizes[sizes.size() / 4]);
    plan.batches =
        1 + (std::ssize(data.split.train) - 1) / detail::graphs_per_batch(data, options.size);
    plan.size = 0;
  }
  return plan;
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(train_task)
GRAPHONET_COMPILE_ONCE(make_plan)
