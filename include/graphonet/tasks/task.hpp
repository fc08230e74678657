#pragma once

#include <functional>
#include <graphonet/nn/losses.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/tasks/choices.hpp>
#include <graphonet/train/detail/train_parts.hpp>
#include <graphonet/train/target_softmax.hpp>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace graphonet {

/// Any source, as one type.
class TaskSource {
 public:
  /// `validation_cost` is the number of nodes in a batch whose step takes about as long as a
  /// validation.
  template <Source<float> S>
  TaskSource(S source, Index max_nodes, Index validation_cost) : validation_cost_(validation_cost) {
    const auto held = std::make_shared<const S>(std::move(source));
    erased_ = detail::erase_source<float>(*held);
    erased_.max_nodes = max_nodes;
    describe_ = [held] { return detail::settings_of(*held); };
  }

  /// See `Source`.
  std::vector<Batch<float>> operator()(Index nodes, Key key) const {
    return erased_.draw({nodes}, key);
  }
  /// The largest size.
  Index max_nodes() const { return erased_.max_nodes.value_or(0); }
  /// As it was given.
  Index validation_cost() const { return validation_cost_; }
  /// For `train`.
  const detail::AnySource<float>& erased() const { return erased_; }

  /// Finds the settings that a checkpoint compares. That reads all the data, so it waits for this.
  void describe() { settings_ = describe_(); }
  /// See `Settings`. They are empty before `describe`.
  const Settings& settings() const { return settings_; }

 private:
  detail::AnySource<float> erased_;
  std::function<Settings()> describe_;  ///< It keeps the source alive.
  Settings settings_;
  Index validation_cost_;
};

/// One of the losses that labels call for.
using TaskLoss =
    std::variant<MeanSquaredError, CrossEntropy, BinaryCrossEntropy, SkipMissing<MeanSquaredError>,
                 SkipMissing<BinaryCrossEntropy>, TargetSoftmax>;

/// Some rows of a model's output, given its parameters.
using RowPredictor = std::function<Matrix<float>(const Vector<float>&, const std::vector<Index>&)>;

/// A model, something for it to learn, and how to judge it: see `make_task` and `Plan`.
struct Task {
  std::string description;  ///< Such as "2 classes on 60 training nodes".
  Index size;               ///< The number of nodes, edges or graphs.
  Model<float> model;       ///< It takes the prepared data.
  TaskLoss loss;            ///< What training lowers.
  /// Makes the source for a way of training, with whatever that must prepare.
  std::function<TaskSource(Training)> source;

  std::string metric;      ///< The name of the score.
  bool higher_is_better;   ///< Of that score.
  double score_scale = 1;  ///< A score of about this size is had without learning anything.
  std::function<double(const Vector<float>&)> validation_score;  ///< Of some parameters.
  std::function<double(const Vector<float>&)> test_score;        ///< The same; NaN without a test.
  RowPredictor predict{};  ///< On the prepared data, if there is a fixed set of it.

  /// A score as a cost, which is lower if better; and a cost as a score.
  double flipped(double score) const { return higher_is_better ? -score : score; }
  /// The validation score as a cost, which is what `TrainOptions::validate` gives.
  double cost(const Vector<float>& parameters) const {
    return flipped(validation_score(parameters));
  }
};

}  // namespace graphonet
