#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/nn/piecewise_predictor.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <memory>
#include <string>
#include <tasks/node_data.hpp>
#include <tasks/task.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples {

/// Appends a network's layers to a model. The last must be a `Linear`.
using AddLayers = std::function<void(Model<float>&)>;

/// The output of a model at some nodes.
using Predictor = std::function<Matrix<float>(const Vector<float>&, const std::vector<Index>&)>;

inline Predictor predictor(const Model<float>& model, const Batch<float>& whole, bool in_pieces) {
  if (in_pieces) {
    return [pieces = PiecewisePredictor(model, whole)](const Vector<float>& parameters,
                                                       const std::vector<Index>& nodes) {
      return pieces.predict(parameters, nodes);
    };
  }
  const auto workspace = std::make_shared<Workspace<float>>(model);
  workspace->bind(whole.graph);
  return [workspace, input = whole.input](const Vector<float>& parameters,
                                          const std::vector<Index>& nodes) -> Matrix<float> {
    return workspace->predict(parameters, input)(nodes, Eigen::all);
  };
}

/// Y = (X − mean)/deviation, feature by feature.
struct Standardize {
  Value<float> build(Builder<float>& builder, const Value<float>& x) const {
    const Value<float> mean = builder.parameter({"mean", 1, x.width()});
    return (x - mean) / builder.parameter({"deviation", 1, x.width()});
  }
};

/// The model of `add_layers` for the raw features, with outputs in the labels' own units.
inline Trained for_raw_data(const NodeData& data, const AddLayers& add_layers,
                            const Vector<float>& parameters) {
  Model<float> whole(data.input.cols());
  if (data.feature_scaling) {
    whole.add(Standardize{});
  }
  add_layers(whole);
  Vector<float> all(whole.parameter_count());
  all.tail(parameters.size()) = parameters;
  if (data.feature_scaling) {
    whole.parameter(all, "0.mean") = data.feature_scaling->mean;
    whole.parameter(all, "0.deviation") = data.feature_scaling->deviation;
  }
  if (data.target_scaling) {
    const std::string readout = std::to_string(whole.depth() - 1);
    whole.parameter(all, readout + ".weight").array().rowwise() *= data.target_scaling->deviation;
    View<float> bias = whole.parameter(all, readout + ".bias");
    bias = data.target_scaling->undo(bias);
  }
  return {whole, all};
}

/// To learn `data` with the network of `add_layers`, which sees the graph as `graph`. The task has
/// no sources yet.
inline Task node_task(const std::shared_ptr<const NodeData>& data, const AddLayers& add_layers,
                      const AnyShift<float>& graph) {
  Model<float> model(data->input.cols());
  add_layers(model);
  const Predictor predict = predictor(model, {graph, data->input}, data->is_large());
  const auto score_on = [&](const std::vector<Index>& nodes) {
    return [=](const Vector<float>& parameters) {
      return data->score(predict(parameters, nodes), nodes);
    };
  };
  const Index classes = data->classes();
  Task task{
      .description = fmt::format("{} on {} training nodes",
                                 classes > 0 ? fmt::format("{} classes", classes) : "Regression",
                                 data->split.train.size()),
      .nodes = data->graph.size(),
      .model = model,
      .loss = MeanSquaredError{},
      .metric = classes == 0   ? "rmse"
                : classes == 2 ? "roc_auc"
                               : "accuracy",
      .higher_is_better = classes > 0,
      .score_scale = classes > 0 ? 1 : data->target_scaling->deviation.mean(),
      .validation_score = score_on(data->split.validation),
      .test_score = score_on(data->split.test),
      .for_raw_data =
          [=](const Vector<float>& parameters) {
            return for_raw_data(*data, add_layers, parameters);
          },
      .usage = data->usage};
  if (classes == 2) {
    task.loss = BinaryCrossEntropy{};
  } else if (classes > 2) {
    task.loss = CrossEntropy{};
  }
  return task;
}

}  // namespace graphonet::examples
