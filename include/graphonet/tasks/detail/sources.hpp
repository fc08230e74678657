#pragma once

#include <graphonet/nn/piecewise_predictor.hpp>
#include <graphonet/tasks/detail/sampling.hpp>
#include <graphonet/tasks/task.hpp>
#include <graphonet/train/collection_source.hpp>
#include <graphonet/train/neighbor_source.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <memory>
#include <optional>

// What feeds a model in training, and runs it for its scores, in each kind of task.
namespace graphonet::detail {

/// `source`, with the edges' features if the model takes them.
template <class S>
S for_model(const S& source, const TaskData& data, const Model<float>& model) {
  return model.edge_width() > 0 ? source.with_edge_features(data.edges.values) : source;
}

/// Seeds with samples of their neighbours, and from the size `whole_from` on the whole graph.
struct SeedsThenWhole {
  NeighborSource<float> seeds;
  Index whole_from;

  Batch<float> operator()(Index size, Key key) const {
    return size < whole_from ? seeds(size, key) : seeds.whole();
  }
  Settings settings() const { return seeds.settings(); }
};

/// `size` is the user's, or 0.
template <class = void>
TaskSource node_source(const TaskData& data, const Model<float>& model, std::optional<Index> hops,
                       Index size, Training training) {
  const Index n = data.graph.size();
  if (samples_neighbors(data, hops, training)) {
    // Growing ends with every neighbour, and on the whole graph if that is then much the same.
    const Index last = training != Training::growing
                           ? unlimited
                           : std::min(std::ssize(data.split.train),
                                      size > 0 ? size : usual_size(data, hops, training));
    const bool ends_whole =
        size == 0 && *hops > 0 && 4 * nodes_reached(data, last, *hops - 1) > static_cast<double>(n);
    // If one batch can hold all the labels, noise in their neighbourhoods would be learnt by heart.
    const Index exact_from = last == std::ssize(data.split.train) ? 1 : last;
    const NeighborSource source(data.graph, data.nodes.values, data.target, data.training_weights(),
                                {.fanouts = fanouts_of(*hops),
                                 .normalization = Normalization::none,
                                 .exact_from = exact_from});
    return {SeedsThenWhole{for_model(source, data, model), ends_whole ? last : unlimited},
            source.max_nodes(), std::ssize(data.split.validation) / 4};
  }
  const NodeSelection selection = training == Training::clusters ? NodeSelection::clusters
                                  : training == Training::full || suits_random_subsets(data)
                                      ? NodeSelection::stratified
                                      : NodeSelection::regions;
  const SubgraphSource source(data.graph, data.nodes.values, data.target, data.training_weights(),
                              {.selection = selection, .normalization = Normalization::none});
  return {for_model(source, data, model), n, std::min<Index>(n, 100'000)};
}

/// The same batch in every step.
struct WholeGraph {
  Batch<float> batch;

  Batch<float> operator()(Index /*nodes*/, Key /*key*/) const { return batch; }
  Settings settings() const {
    const auto by_columns = [](const Matrix<float>& all) { return digest(all.reshaped()); };
    return {{"target", by_columns(batch.target)},
            {"weights", by_columns(batch.weights)},
            {"input", by_columns(batch.input.to_dense())},
            {"edge_features", by_columns(batch.edge_features.to_dense())}};
  }
};

/// `size` is the user's, or 0.
inline Index graphs_per_batch(const TaskData& data, Index size) {
  return size > 0 ? size : std::clamp<Index>(std::ssize(data.split.train) / 256, 32, 128);
}

template <class = void>
CollectionSource<float> collection_source(const TaskData& data, const Model<float>& model,
                                          Index size) {
  return for_model(
      CollectionSource(data.graph, data.nodes.values, data.target, data.training_weights(),
                       {.graphs_per_batch = graphs_per_batch(data, size)}),
      data, model);
}

template <class = void>
TaskSource source_for(const TaskData& data, const Model<float>& model, std::optional<Index> hops,
                      Index size, Training training) {
  if (data.task == TaskKind::graphs) {
    const CollectionSource<float> source = collection_source(data, model, size);
    return {source, source.max_nodes(), 0};
  }
  if (data.task == TaskKind::links) {
    return {for_model(*data.links, data, model), data.links->max_nodes(), 0};
  }
  if (data.task == TaskKind::edges) {
    WholeGraph source{data.whole()};
    source.batch.target = data.target;
    source.batch.weights = data.training_weights();
    return {source, data.graph.size(), 0};
  }
  return node_source(data, model, hops, size, training);
}

/// The output for some `graphs` of a collection, a few of them at a time.
template <Real T>
Matrix<T> predict_graphs(Workspace<T>& workspace, const Vector<T>& parameters,
                         const CollectionSource<T>& source, std::span<const Index> graphs) {
  constexpr Index at_once = 128;
  Matrix<T> output(std::ssize(graphs), workspace.model().output_width());
  for (Index first = 0; first < output.rows(); first += at_once) {
    const Index count = std::min(at_once, output.rows() - first);
    const Batch<T> batch = source.batch(graphs.subspan(first, count));
    workspace.bind_batch(batch);
    output.middleRows(first, count) = workspace.predict(parameters, batch.input);
  }
  return output;
}

template <class = void>
RowPredictor predictor_for(const TaskData& data, const Model<float>& model) {
  using Rows = std::vector<Index>;
  if (data.is_large()) {
    return [pieces = PiecewisePredictor(model, data.whole())](const Vector<float>& parameters,
                                                              const Rows& nodes) {
      return pieces.predict(parameters, nodes);
    };
  }
  const auto workspace = std::make_shared<Workspace<float>>(model);
  if (data.task == TaskKind::graphs) {
    return [workspace, source = collection_source(data, model, 0)](const Vector<float>& parameters,
                                                                   const Rows& graphs) {
      return predict_graphs<float>(*workspace, parameters, source, graphs);
    };
  }
  workspace->bind_batch(data.task == TaskKind::links ? data.held_out : data.whole());
  return [workspace, input = data.nodes.values](const Vector<float>& parameters,
                                                const Rows& rows) -> Matrix<float> {
    return workspace->predict(parameters, input)(rows, Eigen::indexing::all);
  };
}

}  // namespace graphonet::detail
