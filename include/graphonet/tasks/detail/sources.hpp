#pragma once

#include <graphonet/nn/piecewise_predictor.hpp>
#include <graphonet/tasks/task.hpp>
#include <graphonet/tasks/task_data.hpp>
#include <graphonet/train/block_source.hpp>
#include <graphonet/train/collection_source.hpp>
#include <graphonet/train/ranking_source.hpp>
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

/// The whole graph with the labels of its nodes or edges, and what each counts for.
inline Batch<float> labeled_whole(const TaskData& data, const Model<float>& model) {
  return {data.graph, data.nodes.values, data.target, data.training_weights(),
          model.edge_width() > 0 ? data.edges.values : Features<float>()};
}

/// Subgraphs of the data as `blocks` has hoisted it.
struct HoistedSubgraphs {
  BlockSource<float> blocks;
  SubgraphSource<float> subgraphs;

  Batch<float> operator()(Index nodes, Key key) const { return subgraphs(nodes, key); }
  const Model<float>& stand_in_for(const Model<float>& model) const {
    return blocks.stand_in_for(model);
  }
  static bool draws_in_parallel() { return true; }
  Settings settings() const {
    Settings all = blocks.settings();
    all["selection"] = subgraphs.settings().at("selection");
    return all;
  }
};

/// The same batch in every step.
struct WholeGraph {
  Batch<float> batch;

  Batch<float> operator()(Index /*nodes*/, Key /*key*/) const { return batch; }
  Settings settings() const { return batch_settings(batch); }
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

/// Makes the sources of one model on one task, and runs it on the whole data.
class TaskRunner {
 public:
  /// `size` is the user's, or 0.
  TaskRunner(std::shared_ptr<const TaskData> data, const Model<float>& model, Index size)
      : data_(std::move(data)), model_(model), size_(size) {}

  /// Whether the model trains on a `RankingSource`.
  bool ranks() const { return data_->ranks() && dotted_value(data_of(model_).program); }

  /// Each is made anew, so that a run's time counts all that it needs.
  TaskSource source(Training training) {
    const TaskData& data = *data_;
    const Index n = data.graph.size();
    if (data.task == TaskKind::graphs) {
      const CollectionSource<float> source = collection_source(data, model_, size_);
      return {source, source.max_nodes(), 0};
    }
    if (ranks()) {
      require(training != Training::neighbors,
              "the option `training` neighbors needs `link_score` mlp");
      return {RankingSource(model_, for_model(*data.links, data, model_)), data.links->max_nodes(),
              0};
    }
    if (training == Training::full) {
      return data.links
                 ? TaskSource(for_model(*data.links, data, model_), data.links->max_nodes(), 0)
                 : TaskSource(WholeGraph{labeled_whole(data, model_)}, n, 0);
    }
    const BlockSource<float> blocks = make_blocks();
    if (training == Training::growing || training == Training::neighbors) {
      return {blocks, blocks.max_nodes(), validation_cost(blocks)};
    }
    // A uniform subset must have labels to learn from, and at a few thousand nodes a neighbour for
    // each.
    const bool suits_subsets =
        !data.has_few_labels() && (n <= 16'384 || 4096 * data.graph.entries() / n >= n);
    const NodeSelection selection = training == Training::clusters ? NodeSelection::clusters
                                    : suits_subsets                ? NodeSelection::stratified
                                                                   : NodeSelection::regions;
    const SubgraphSource subgraphs(data.graph, blocks.whole().input, data.target,
                                   data.training_weights(),
                                   {.selection = selection, .normalization = Normalization::none});
    return {HoistedSubgraphs{blocks, for_model(subgraphs, data, model_)}, n,
            validation_cost(blocks)};
  }

  /// Those `rows` of the output.
  Matrix<float> predict(const Vector<float>& parameters, const std::vector<Index>& rows) {
    const TaskData& data = *data_;
    if (data.is_large() && !pieces_) {
      make_blocks();
    }
    // Validation asks for the same few rows again and again, so their block is kept.
    if (blocks_ && data.task == TaskKind::nodes && blocks_->hops() &&
        4 * nodes_reached(*blocks_, std::ssize(rows)) < static_cast<double>(data.graph.size())) {
      if (!workspace_ || rows != kept_rows_) {
        const Batch<float> block = blocks_->around(kept_rows_ = rows);
        workspace_.emplace(blocks_->stand_in_for(model_)).bind_batch(block);
        kept_input_ = block.input;
      }
      return workspace_->predict(parameters, kept_input_);
    }
    if (pieces_) {
      return pieces_->predict(parameters, rows);
    }
    if (!workspace_) {
      workspace_.emplace(model_).bind_batch(data.links ? data.held_out : data.whole());
    }
    if (data.task != TaskKind::graphs) {
      return workspace_->predict(parameters, data.nodes.values)(rows, Eigen::indexing::all);
    }
    if (!graphs_) {
      graphs_ = collection_source(data, model_, 0);
    }
    return predict_graphs<float>(*workspace_, parameters, *graphs_, rows);
  }

 private:
  /// A large graph is then scored in pieces of the same data.
  BlockSource<float> make_blocks() {
    const TaskData& data = *data_;
    pieces_.reset();
    blocks_.reset();
    BlockSource<float> blocks = data.links
                                    ? BlockSource(model_, for_model(*data.links, data, model_))
                                    : BlockSource(model_, labeled_whole(data, model_));
    const Model<float>& scorer = blocks.stand_in_for(model_);
    if (data.is_large() && scorer.output_domain() != Domain::edges()) {
      pieces_.emplace(scorer, data.links ? data.held_out : blocks.whole());
      blocks_ = blocks;
    }
    return blocks;
  }

  /// About how many nodes so many `rows` of the output depend on, counting each for each row.
  double nodes_reached(const BlockSource<float>& blocks, Index rows) const {
    const double degree =
        static_cast<double>(data_->graph.entries()) / static_cast<double>(data_->graph.size());
    return static_cast<double>(rows) * std::pow(1 + degree, blocks.hops().value_or(1));
  }

  /// A pass forward costs a third of a step, and one in pieces reads only what the validation rows
  /// depend on.
  Index validation_cost(const BlockSource<float>& blocks) const {
    const auto n = static_cast<double>(data_->graph.size());
    const double reached = pieces_ ? nodes_reached(blocks, std::ssize(data_->split.validation)) : n;
    return std::llround(std::min(n, reached) / 3);
  }

  std::shared_ptr<const TaskData> data_;
  Model<float> model_;
  Index size_;
  std::optional<PiecewisePredictor<float>> pieces_;
  std::optional<BlockSource<float>> blocks_;  ///< Set if the pieces are.
  std::optional<Workspace<float>>
      workspace_;  ///< On all the data, or else on the kept rows' block.
  std::vector<Index> kept_rows_;
  Features<float> kept_input_;
  std::optional<CollectionSource<float>> graphs_;
};

}  // namespace graphonet::detail
