#pragma once

#include <algorithm>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <memory>
#include <tasks/data_task.hpp>
#include <tasks/prepare_data.hpp>

namespace graphonet::examples::grow {

/// A task, with the settings that suit it.
struct Setup {
  Task task;
  Index start;  ///< The size to grow from, unless the user gives one.
  Index steps_per_epoch;
  double weight_decay = 0;
};

/// Two filters and a readout. Bags of words need dropout against overfitting.
inline AddLayers two_filters(const TaskData& data, const Convention& convention) {
  return [convention, bag_of_words = data.nodes.values.is_sparse(),
          outputs = data.outputs()](Model<float>& model) {
    for (int layer = 0; layer < 2; ++layer) {
      if (bag_of_words) {
        model.add(Dropout{0.5});
      }
      model.add(GraphFilter{.width = 32, .taps = 3, .convention = convention}).add(Relu{});
    }
    model.add(Linear{.width = outputs});
  };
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
  Task task = data_task(data, two_filters(*data, {}), 0, [&](const Model<float>& model) {
    return predictor(model, {source.whole().graph, data->nodes.values}, data->is_large());
  });
  task.description += selection == NodeSelection::uniform ? ", growing by uniform subsets"
                                                          : ", growing by connected regions";
  task.source = [any = TaskSource(source, n, n)](Method /*method*/) { return any; };
  // The source normalises the graph for training. The saved model must do that itself.
  task.for_raw_data = [data](const Vector<float>& parameters) {
    return for_raw_data(*data, two_filters(*data, {.normalization = Normalization::symmetric}), 0,
                        parameters);
  };
  return {task, start, 10, data->nodes.values.is_sparse() ? 5e-4 : 0};
}

}  // namespace graphonet::examples::grow
