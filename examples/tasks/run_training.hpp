#pragma once

#include <graphonet/train/adaptive_growth.hpp>
#include <graphonet/train/automatic_growth.hpp>
#include <graphonet/train/train.hpp>
#include <tasks/task.hpp>
#include <variant>

namespace graphonet::examples {

/// Any of the schedules as one type, so that `train` is compiled once for each loss.
struct AnySchedule {
  std::variant<FixedSize, LinearGrowth, GeometricGrowth, AdaptiveGrowth, AutomaticGrowth> held;

  Index operator()(const GrowthContext& context) const {
    return std::visit([&](const auto& schedule) { return schedule(context); }, held);
  }
  Settings settings() const {
    return std::visit([](const auto& schedule) { return schedule.settings(); }, held);
  }
};

/// `train`, with the model and the loss of `task`.
inline TrainResult run_training(const Task& task, Vector<float>& parameters,
                                const TaskSource& source, const AnySchedule& schedule,
                                const Adam& adam, const TrainOptions<float>& options) {
  return std::visit(
      [&](const auto& loss) {
        return train(task.model, parameters, source, schedule, loss, adam, options);
      },
      task.loss);
}

/// What `TrainOptions::validate` takes. It borrows `task`.
inline auto validator(const Task& task) {
  return [&task](const Vector<float>& parameters) {
    return task.flipped(task.validation_score(parameters));
  };
}

/// Throws if training diverged.
inline void require_no_divergence(const TrainResult& result) {
  if (result.end == TrainEnd::diverged) {
    throw Error(result.message + "; try a lower --learning-rate");
  }
}

}  // namespace graphonet::examples
