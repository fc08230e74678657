#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/piecewise_predictor.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <memory>
#include <string>
#include <tasks/task.hpp>
#include <tasks/task_data.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples {

/// Appends a network's layers to a model. For regression, the last must be a `Linear`.
using AddLayers = std::function<void(Model<float>&)>;

inline Predictor predictor(const Model<float>& model, const Batch<float>& whole, bool in_pieces) {
  if (in_pieces) {
    return [pieces = PiecewisePredictor(model, whole)](const Vector<float>& parameters,
                                                       const std::vector<Index>& nodes) {
      return pieces.predict(parameters, nodes);
    };
  }
  const auto workspace = std::make_shared<Workspace<float>>(model);
  workspace->bind_batch(whole);
  return [workspace, input = whole.input](const Vector<float>& parameters,
                                          const std::vector<Index>& nodes) -> Matrix<float> {
    return workspace->predict(parameters, input)(nodes, Eigen::indexing::all);
  };
}

/// Y = (X − mean)/deviation, feature by feature, and then in `order` if that is not empty.
struct Standardize {
  std::vector<Index> order{};

  Value<float> build(Builder<float>& builder, const Value<float>& x) const {
    const Value<float> mean = builder.parameter({"mean", 1, x.width()});
    const Value<float> y = (x - mean) / builder.parameter({"deviation", 1, x.width()});
    std::vector<Value<float>> columns;
    columns.reserve(order.size());
    for (const Index column : order) {
      columns.push_back(slice(y, column, 1));
    }
    return order.empty() ? y : concat(columns);
  }
};

/// The model of `add_layers` for the raw features, with outputs in the labels' own units.
inline Trained for_raw_data(const TaskData& data, const AddLayers& add_layers, Index edge_width,
                            const Vector<float>& parameters) {
  Model<float> whole(data.nodes.values.cols(), edge_width);
  std::vector<Scaling> scalings;
  if (data.nodes.scaling) {
    whole.add(Standardize{data.nodes.order});
    scalings.push_back(*data.nodes.scaling);
  }
  if (edge_width > 0) {
    whole.add(OnEdges(Standardize{}));
    scalings.push_back(*data.edges.scaling);
  }
  add_layers(whole);
  Vector<float> all(whole.parameter_count());
  all.tail(parameters.size()) = parameters;
  for (Index layer = 0; layer < std::ssize(scalings); ++layer) {
    whole.parameter(all, fmt::format("{}.mean", layer)) = scalings[layer].mean;
    whole.parameter(all, fmt::format("{}.deviation", layer)) = scalings[layer].deviation;
  }
  if (data.target_scaling) {
    const std::string readout = std::to_string(whole.depth() - 1);
    whole.parameter(all, readout + ".weight").array().rowwise() *= data.target_scaling->deviation;
    View<float> bias = whole.parameter(all, readout + ".bias");
    bias = data.target_scaling->undo(bias);
  }
  return {whole, all};
}

inline AnyLoss loss_for(const TaskData& data) {
  const bool has_gaps = Matrix<float>(data.target(data.split.train, Eigen::indexing::all)).hasNaN();
  if (data.target_scaling) {
    return has_gaps ? AnyLoss(SkipMissing<MeanSquaredError>{}) : MeanSquaredError{};
  }
  if (data.classes() > 2) {
    return CrossEntropy{};
  }
  return has_gaps ? AnyLoss(SkipMissing<BinaryCrossEntropy>{}) : BinaryCrossEntropy{};
}

/// To learn `data` with the network of `add_layers`, which takes `edge_width` features on edges.
/// The task has no sources yet.
inline Task data_task(const std::shared_ptr<const TaskData>& data, const AddLayers& add_layers,
                      Index edge_width,
                      const std::function<Predictor(const Model<float>&)>& predictor_of) {
  Model<float> model(data->nodes.values.cols(), edge_width);
  add_layers(model);
  const Predictor predict = predictor_of(model);
  const auto validation_score = [=](const Vector<float>& parameters) {
    return data->validation_score(predict(parameters, data->split.validation));
  };
  const auto test_score = [=](const Vector<float>& parameters) {
    return data->score(predict(parameters, data->split.test), data->split.test);
  };
  const std::string goal = data->target_scaling  ? "Regression"
                           : data->classes() > 0 ? fmt::format("{} classes", data->classes())
                                                 : fmt::format("{} labels", data->outputs());
  return {.description = fmt::format("{} on {} training {}", goal, data->split.train.size(),
                                     data->task_name()),
          .nodes = data->graph.size(),
          .model = model,
          .loss = loss_for(*data),
          .metric = data->metric,
          .higher_is_better = !data->target_scaling,
          .score_scale = data->target_scaling ? data->target_scaling->deviation.mean() : 1,
          .validation_score = validation_score,
          .test_score = test_score,
          .for_raw_data =
              [=](const Vector<float>& parameters) {
                return for_raw_data(*data, add_layers, edge_width, parameters);
              },
          .usage = data->usage,
          .predict = predict};
}

}  // namespace graphonet::examples
