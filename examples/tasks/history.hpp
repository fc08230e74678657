#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <graphonet/train/state.hpp>
#include <limits>
#include <string>
#include <support/plot.hpp>
#include <tasks/task.hpp>
#include <vector>

// What the programs show of a run's history.
namespace graphonet::examples {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// The lowest validation value, or infinity if there was none.
inline double best_cost(const TrainResult& result) {
  return result.best_epoch ? *result.history[*result.best_epoch].validation : never;
}

/// "256 to 4096", or "4096".
inline std::string size_range(const std::vector<EpochRecord>& history) {
  const Index first = history.front().nodes;
  const Index last = history.back().nodes;
  return first == last ? std::to_string(first) : fmt::format("{} to {}", first, last);
}

/// The validation score against seconds.
inline Series validation_curve(const std::string& name, const Task& task,
                               const std::vector<EpochRecord>& history) {
  Series curve{name};
  for (const EpochRecord& epoch : history) {
    if (epoch.validation) {
      curve.x.push_back(epoch.seconds);
      curve.y.push_back(task.flipped(*epoch.validation));
    }
  }
  return curve;
}

/// About when a run with patience will end, if it gains nothing more.
inline double expected_epochs(const TrainState<float>& state, const TrainOptions<float>& options) {
  const auto epoch_nodes =
      static_cast<double>(state.history.back().nodes * options.steps_per_epoch.value_or(1));
  const double between =
      std::max(1.0, static_cast<double>(options.nodes_between_validations) / epoch_nodes);
  const double end = static_cast<double>(state.best_epoch.value_or(0) + 1) +
                     between * static_cast<double>(*options.patience);
  return std::min(static_cast<double>(options.epochs),
                  std::max(end, static_cast<double>(state.history.size())));
}

}  // namespace graphonet::examples
