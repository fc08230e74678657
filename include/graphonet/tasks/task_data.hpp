#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/io/model_usage.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/tasks/detail/scaling.hpp>
#include <graphonet/tasks/fit_options.hpp>
#include <graphonet/tasks/preparation.hpp>
#include <graphonet/train/class_weights.hpp>
#include <graphonet/train/link_source.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// The features of nodes or of edges, as a network takes them.
struct TaskInput {
  Features<float> values{};   ///< Scaled, unless they are sparse.
  detail::Scaling scaling{};  ///< What was done to the data's values; of no width if nothing was.
  /// For each column, how many categories it numbers, or 0 if it holds quantities. Empty if all do.
  std::vector<Index> categories{};
  std::vector<Index> order{};  ///< If not empty: which of the data's features each now is.
  Index breadth = 0;  ///< The number of features, if each category of a text counts as one.
  bool is_mostly_zero = false;  ///< As a bag of words is.
};

/// A data set, ready for training: see `prepare_task`. The target has a row for each node, listed
/// edge or graph, or for links for each held-out pair.
struct TaskData {
  TaskKind task = TaskKind::nodes;   ///< What the target's rows stand for.
  Graph<float> graph{};              ///< With any reverse edges added.
  Ids ids{};                         ///< What the data calls each node.
  TaskInput nodes{};                 ///< The features of the nodes.
  TaskInput edges{};                 ///< Those of the listed edges, if there are any.
  Matrix<float> target{};            ///< Class numbers, answers of 0 or 1, or standardised values.
  detail::Scaling target_scaling{};  ///< Of no width unless they are values.
  std::vector<std::string> target_names{};   ///< The labels' headings, if they had any.
  DataSplit split{};                         ///< Of the target's rows. The test may be empty.
  std::string metric{};                      ///< The score.
  bool balances_classes = false;             ///< As `FitOptions::balance_classes`.
  std::optional<LinkSource<float>> links{};  ///< For links, what has split them.
  Batch<float> held_out{};           ///< For links, the pairs for validation and then for the test.
  ModelUsage usage{};                ///< What a model of this data must remember.
  std::vector<std::string> notes{};  ///< What was assumed or left out.
  Release release = Release::current;  ///< Whose rules prepared it.
  std::vector<Side> sides{};           ///< For links, as in `Dataset`.

  /// The K of the score "recall@K", or 0 for any other.
  Index recall_depth() const {
    constexpr std::string_view start = "recall@";
    return metric.starts_with(start)
               ? std::max<Index>(0, detail::parse<Index>(metric.substr(start.size())).value_or(0))
               : 0;
  }
  /// Whether the task is to put each source's targets in order.
  bool ranks() const { return task == TaskKind::links && (!sides.empty() || recall_depth() > 0); }
  /// The number of classes; 0 unless each row has one.
  Index classes() const { return task == TaskKind::links ? 2 : std::ssize(usage.class_names); }
  /// Whether the labels are quantities.
  bool is_regression() const { return target_scaling.width() > 0; }
  /// What a model must take and give.
  TaskShape shape() const {
    return {task, nodes.values.cols(), edges.values.cols(),
            classes() > 2 ? classes() : target.cols()};
  }
  /// Whether under a tenth of the nodes are for training.
  bool has_few_labels() const { return 10 * std::ssize(split.train) < graph.size(); }
  /// Whether passes over the whole graph should go in pieces.
  bool is_large() const {
    return task != TaskKind::graphs && graph.size() + graph.entries() > 4'000'000;
  }

  /// The inputs, on the whole graph.
  Batch<float> whole() const {
    return {.graph = graph, .input = nodes.values, .edge_features = edges.values};
  }

  /// What each row counts for in the loss: 0 unless it is for training.
  Matrix<float> training_weights() const {
    if (balances_classes) {
      return balanced_class_weights(target, split.train);
    }
    Matrix<float> weights = Matrix<float>::Zero(target.rows(), 1);
    for (const Index row : split.train) {
      weights(row) = 1;
    }
    return weights;
  }
};

}  // namespace graphonet
