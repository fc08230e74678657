#pragma once

#include <algorithm>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/tasks/fitted_model.hpp>
#include <graphonet/tasks/make_task.hpp>
#include <graphonet/train/block_source.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <memory>

namespace graphonet::examples::grow {

/// A task, with the settings that suit it.
struct Setup {
  Task task;
  Index start;  ///< The size to grow from, unless the user gives one.
  Index steps_per_epoch;
  double weight_decay = 0;
  /// The model that does on raw data what these parameters do in the task.
  std::function<FittedModel<float>(const Vector<float>&)> for_raw_data{};
};

/// Two filters and a readout. Bags of words need dropout against overfitting.
inline Model<float> two_filters(const TaskData& data, const Convention& convention) {
  Model<float> model(data.shape().input_width);
  for (int layer = 0; layer < 2; ++layer) {
    if (data.nodes.values.is_sparse()) {
      model.add(Dropout{0.5});
    }
    model.add(GraphFilter{.width = 32, .taps = 3, .convention = convention}).add(Relu{});
  }
  return model.add(Linear{.width = data.shape().output_width});
}

/// A uniform subset keeps `start`/N of each node's neighbours. Where that leaves too few to learn
/// from, connected regions are grown instead.
inline NodeSelection selection_for(const Graph<float>& graph, Index start) {
  constexpr double enough_neighbors = 4;
  const auto n = static_cast<double>(graph.size());
  const double degree = static_cast<double>(graph.entries()) / n * static_cast<double>(start) / n;
  return degree >= enough_neighbors ? NodeSelection::uniform : NodeSelection::regions;
}

/// Node classification or regression on `data`. A `start` of 0 is chosen from the graph's size.
inline Setup file_task(const std::shared_ptr<const TaskData>& data, Index start) {
  const Index n = data->graph.size();
  start = start > 0 ? start : std::max(std::min<Index>(1000, (n + 3) / 4), n / 100);
  const NodeSelection selection = selection_for(data->graph, start);
  const SubgraphSource source(data->graph, data->nodes.values, data->target,
                              data->training_weights(), {.selection = selection});
  // The source normalises the graph for training. The saved model must do that itself.
  const Model<float> own = two_filters(*data, {.normalization = Normalization::symmetric});
  Task task = make_task(data, own);
  task.model = two_filters(*data, {});
  task.source = [=, model = task.model](Training training) {
    if (training != Training::growing) {
      return TaskSource(source, n, n);
    }
    const BlockSource blocks(model, source.whole());
    return TaskSource(blocks, blocks.max_nodes(), n);
  };
  return {task, start, 10, data->nodes.values.is_sparse() ? 5e-4 : 0,
          [data, own](const Vector<float>& parameters) {
            return fitted_model(*data, own, parameters);
          }};
}

}  // namespace graphonet::examples::grow
