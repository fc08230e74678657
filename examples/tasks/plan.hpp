#pragma once

#include <algorithm>
#include <cmath>
#include <tasks/run_training.hpp>

namespace graphonet::examples {

/// How to train by one of the methods. An epoch is one step on the whole graph, ten steps that each
/// have a fresh sample, or a pass through a collection of graphs.
struct Plan {
  Method method = Method::growing;
  Index size = 0;  ///< Of a batch; for growing, the largest. If 0, all that the source has.
  double learning_rate = 0.01;
  double weight_decay = 0;
  Index epochs = 0;    ///< The most. If 0, more than any run needs.
  Index patience = 0;  ///< The validations without a gain that end a run. If 0, it is chosen.
  DomainKind domain = DomainKind::nodes;
  /// For a collection: its number of batches, and the size of the graphs that growing starts with.
  Index batches = 0;
  Index start = 0;

  AnySchedule schedule(const TaskSource& source) const {
    const Index nodes = size > 0 ? std::min(size, source.max_nodes()) : source.max_nodes();
    if (method == Method::growing && domain == DomainKind::graphs) {
      return {GeometricGrowth{.start = std::min(start, nodes), .limit = nodes, .factor = 1.2}};
    }
    return method == Method::growing ? AnySchedule{AutomaticGrowth{nodes}}
                                     : AnySchedule{FixedSize{nodes}};
  }

  Adam optimizer() const { return {.learning_rate = learning_rate, .weight_decay = weight_decay}; }

  /// They borrow `task`.
  TrainOptions<float> options(const Task& task, const TaskSource& source, Key key) const {
    if (domain == DomainKind::graphs) {
      return {.epochs = epochs > 0 ? epochs : 1000,
              .key = key,
              .validate = validator(task),
              .patience = patience > 0 ? patience : std::clamp<Index>(3000 / batches, 10, 50),
              .average_parameters = true};
    }
    const bool samples = method != Method::full;
    // Waiting costs little on a small graph, and a low learning rate needs more of it.
    const Index waits = samples ? std::clamp<Index>(30'000 / task.nodes, 3, 15) : 50;
    const Index usual_patience = std::lround(
        static_cast<double>(waits) * std::clamp(std::sqrt(0.01 / learning_rate), 1.0, 10.0));
    return {.epochs = epochs > 0 ? epochs : 5000,
            .steps_per_epoch = samples ? 10 : 1,
            .key = key,
            .validate = validator(task),
            .patience = patience > 0 ? patience : usual_patience,
            .fresh_batches = true,
            .average_parameters = samples || domain == DomainKind::pairs,
            .nodes_between_validations = samples ? 8 * source.validation_cost() : 0,
            .min_improvement = (samples ? 1e-3 : 5e-4) * task.score_scale};
  }
};

}  // namespace graphonet::examples
