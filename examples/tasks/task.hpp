#pragma once

#include <cstdint>
#include <functional>
#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/losses.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/train/source.hpp>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace graphonet::examples {

/// What each step of training sees: see docs/race.md.
enum class Method : std::uint8_t { growing, full, fixed, neighbors, clusters };

/// In the order of `Method`.
inline const std::vector<std::string> method_names{"growing", "full", "fixed", "neighbors",
                                                   "clusters"};

inline const std::string& name_of(Method method) {
  return method_names[static_cast<std::size_t>(method)];
}

/// Any source, as one type.
class TaskSource {
 public:
  /// `validation_cost` is the size of a batch whose step takes about as long as a validation.
  template <Source<float> S>
  TaskSource(S source, Index max_nodes, Index validation_cost)
      : max_nodes_(max_nodes), validation_cost_(validation_cost) {
    const auto held = std::make_shared<const S>(std::move(source));
    draw_ = [held](Index nodes, Key key) { return as_list((*held)(nodes, key)); };
    if constexpr (requires { held->settings(); }) {
      describe_ = [held] { return held->settings(); };
    }
  }

  std::vector<Batch<float>> operator()(Index nodes, Key key) const { return draw_(nodes, key); }
  Index max_nodes() const { return max_nodes_; }
  Index validation_cost() const { return validation_cost_; }

  /// Finds the settings that a checkpoint compares. That reads all the data, so it waits for this.
  void describe() { settings_ = describe_(); }
  const Settings& settings() const { return settings_; }

 private:
  static std::vector<Batch<float>> as_list(Batch<float> batch) { return {std::move(batch)}; }
  static std::vector<Batch<float>> as_list(std::vector<Batch<float>> batches) { return batches; }

  std::function<std::vector<Batch<float>>(Index, Key)> draw_;
  std::function<Settings()> describe_ = [] { return Settings{}; };
  Settings settings_;
  Index max_nodes_;
  Index validation_cost_;
};

/// A model with its parameters.
struct Trained {
  Model<float> model;
  Vector<float> parameters;
};

using AnyLoss = std::variant<MeanSquaredError, CrossEntropy, BinaryCrossEntropy,
                             SkipMissing<MeanSquaredError>, SkipMissing<BinaryCrossEntropy>>;

/// Some rows of a model's output, given its parameters.
using Predictor = std::function<Matrix<float>(const Vector<float>&, const std::vector<Index>&)>;

/// Something to learn, and how to judge it.
struct Task {
  std::string description;
  Index nodes;
  Model<float> model;
  AnyLoss loss;
  /// Makes the source of a method, with whatever that must prepare.
  std::function<TaskSource(Method)> source;

  std::string metric;
  bool higher_is_better;
  double score_scale = 1;  ///< A score of about this size is had without learning anything.
  std::function<double(const Vector<float>&)> validation_score;
  std::function<double(const Vector<float>&)> test_score;
  /// The model that does on raw data what these parameters do on the task's prepared data.
  std::function<Trained(const Vector<float>&)> for_raw_data;
  ModelUsage usage{};   ///< What else `predict` must know of that model.
  Predictor predict{};  ///< On the prepared data, if there is a fixed set of it.

  /// A score as a cost, which is lower if better; and a cost as a score.
  double flipped(double score) const { return higher_is_better ? -score : score; }
};

}  // namespace graphonet::examples
