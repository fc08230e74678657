#pragma once

#include <fmt/core.h>

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/train/metrics.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <grow/prepare.hpp>
#include <grow/task.hpp>
#include <memory>
#include <numeric>
#include <optional>

namespace graphonet::examples::grow {

/// How raw data is scaled for a model of two filters and a readout.
struct Recipe {
  Index inputs = 1;
  Index outputs = 1;
  /// Mostly zeros: such features stay sparse and unscaled, and need dropout against overfitting.
  bool bag_of_words = false;
  std::optional<Scaling> feature_scaling{};
  std::optional<Scaling> target_scaling{};

  void add_layers(Model<float>& model, const Convention& convention) const {
    for (int layer = 0; layer < 2; ++layer) {
      if (bag_of_words) {
        model.add(Dropout{0.5});
      }
      model.add(GraphFilter{.width = 32, .taps = 3, .convention = convention}).add(Relu{});
    }
    model.add(Linear{.width = outputs});
  }

  /// The model for prepared data.
  Model<float> model() const {
    Model<float> plain(inputs);
    add_layers(plain, {});
    return plain;
  }

  /// The same function of the raw graph and features, with outputs in the labels' own units.
  Trained for_raw_data(const Vector<float>& parameters) const {
    Model<float> whole(inputs);
    if (feature_scaling) {
      whole.add(Linear{.width = inputs});
    }
    add_layers(whole, {.normalization = Normalization::symmetric});
    Vector<float> all = Vector<float>::Zero(whole.parameter_count());
    all.tail(parameters.size()) = parameters;
    if (feature_scaling) {
      whole.parameter(all, "0.weight").diagonal() =
          feature_scaling->deviation.inverse().transpose();
      whole.parameter(all, "0.bias") = -feature_scaling->mean / feature_scaling->deviation;
    }
    if (target_scaling) {
      const std::string readout = std::to_string(whole.depth() - 1);
      whole.parameter(all, readout + ".weight").array().rowwise() *= target_scaling->deviation;
      View<float> bias = whole.parameter(all, readout + ".bias");
      bias = bias.array() * target_scaling->deviation + target_scaling->mean;
    }
    return {whole, all};
  }
};

/// A uniform subset keeps `start`/N of each node's neighbours. Where that leaves too few to learn
/// from, connected regions are grown instead.
inline NodeSelection selection_for(const Graph<float>& graph, Index start) {
  constexpr double enough_neighbors = 4;
  const auto n = static_cast<double>(graph.size());
  const double degree = static_cast<double>(graph.entries()) / n * static_cast<double>(start) / n;
  return degree >= enough_neighbors ? NodeSelection::uniform : NodeSelection::regions;
}

inline Features<float> prepare_features(const Dataset<float>& data, Recipe& recipe) {
  const Matrix<float>& raw = data.features;
  if (raw.cols() == 0) {
    return Matrix<float>::Ones(data.graph.size(), 1);
  }
  recipe.inputs = raw.cols();
  recipe.bag_of_words = (raw.array() != 0).count() < raw.size() / 10;
  if (recipe.bag_of_words) {
    return data.sparse_features();
  }
  std::vector<Index> all(raw.rows());
  std::iota(all.begin(), all.end(), Index{0});
  return recipe.feature_scaling.emplace(raw, all).apply(raw);
}

/// Node classification or regression on `data`. A `start` of 0 is chosen from the graph's size.
inline Task file_task(const Dataset<float>& data, const DataSplit& split, Index start) {
  const Index n = data.graph.size();
  const Index classes = std::ssize(data.labels.class_names);
  if (classes == 1) {
    throw std::runtime_error(
        fmt::format("every label is '{}'; there is nothing to learn", data.labels.class_names[0]));
  }
  Recipe recipe;
  const Features<float> input = prepare_features(data, recipe);
  Matrix<float> labels = data.labels.targets;
  if (classes > 0) {
    labels = Eigen::Map<const Vector<Index>>(data.labels.classes.data(), n).cast<float>();
  } else {
    recipe.target_scaling.emplace(labels, split.train);
  }
  recipe.outputs = classes > 2 ? classes : labels.cols();
  Matrix<float> weights = Matrix<float>::Zero(n, 1);
  for (const Index node : split.train) {
    weights(node) = 1;
  }

  start = start > 0 ? start : std::max(std::min<Index>(1000, (n + 3) / 4), n / 100);
  const NodeSelection selection = selection_for(data.graph, start);
  const SubgraphSource source(data.graph, input,
                              classes > 0 ? labels : recipe.target_scaling->apply(labels), weights,
                              {.selection = selection});
  auto workspace = std::make_shared<Workspace<float>>(recipe.model());
  workspace->bind(source.whole().graph);
  const auto score_on = [&](const std::vector<Index>& nodes) {
    return [=, scaling = recipe.target_scaling](const Vector<float>& parameters) {
      const ConstView<float> output = workspace->predict(parameters, input);
      if (scaling) {
        const Matrix<float> unscaled =
            (output.array().rowwise() * scaling->deviation).rowwise() + scaling->mean;
        return rmse(unscaled, labels, nodes);
      }
      return classes == 2 ? roc_auc(output, labels, nodes) : accuracy(output, labels, nodes);
    };
  };
  Task task{.description = fmt::format(
                "{} on {} training nodes, growing by {}",
                classes > 0 ? fmt::format("{} classes", classes) : "Regression", split.train.size(),
                selection == NodeSelection::uniform ? "uniform subsets" : "connected regions"),
            .nodes = n,
            .start = start,
            .steps_per_epoch = 10,
            .weight_decay = recipe.bag_of_words ? 5e-4 : 0,
            .model = recipe.model(),
            .source = TaskSource(source),
            .loss = MeanSquaredError{},
            .metric = classes == 0   ? "rmse"
                      : classes == 2 ? "roc_auc"
                                     : "accuracy",
            .higher_is_better = classes > 0,
            .validation_score = score_on(split.validation),
            .test_score = score_on(split.test),
            .for_raw_data = [recipe](const Vector<float>& parameters) {
              return recipe.for_raw_data(parameters);
            }};
  if (classes == 2) {
    task.loss = BinaryCrossEntropy{};
  } else if (classes > 2) {
    task.loss = CrossEntropy{};
  }
  return task;
}

}  // namespace graphonet::examples::grow
