#pragma once

#include <functional>
#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/losses.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/train/source.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace graphonet::examples::grow {

/// Any source, with the settings that a checkpoint compares.
class TaskSource {
 public:
  template <Source<float> S>
  explicit TaskSource(const S& source)
      : draw_([source](Index nodes, Key key) { return as_list(source(nodes, key)); }),
        settings_(source.settings()) {}

  std::vector<Batch<float>> operator()(Index nodes, Key key) const { return draw_(nodes, key); }
  const Settings& settings() const { return settings_; }

 private:
  static std::vector<Batch<float>> as_list(Batch<float> batch) { return {std::move(batch)}; }
  static std::vector<Batch<float>> as_list(std::vector<Batch<float>> batches) { return batches; }

  std::function<std::vector<Batch<float>>(Index, Key)> draw_;
  Settings settings_;
};

/// A model with its parameters.
struct Trained {
  Model<float> model;
  Vector<float> parameters;
};

/// Something to learn, and how to judge it.
struct Task {
  std::string description;
  Index nodes;
  Index start;  ///< The size to grow from, unless the user gives one.
  Index steps_per_epoch;
  double weight_decay;
  Model<float> model;
  TaskSource source;
  std::variant<MeanSquaredError, CrossEntropy, BinaryCrossEntropy> loss;

  std::string metric;
  bool higher_is_better;
  std::function<double(const Vector<float>&)> validation_score;
  std::function<double(const Vector<float>&)> test_score;
  /// The model that does on raw data what these parameters do on the task's prepared data.
  std::function<Trained(const Vector<float>&)> for_raw_data;
  ModelUsage usage{};  ///< What else `predict` must know of that model.
};

}  // namespace graphonet::examples::grow
