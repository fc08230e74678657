#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <graphonet/train/state.hpp>
#include <limits>
#include <string>
#include <support/plot.hpp>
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
inline Series validation_curve(const std::string& name, bool higher_is_better,
                               const std::vector<EpochRecord>& history) {
  Series curve{name};
  for (const EpochRecord& epoch : history) {
    if (epoch.validation) {
      curve.x.push_back(epoch.seconds);
      curve.y.push_back(higher_is_better ? -*epoch.validation : *epoch.validation);
    }
  }
  return curve;
}

}  // namespace graphonet::examples
