#pragma once

#include <fmt/format.h>

#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/train/class_weights.hpp>
#include <graphonet/train/metrics.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <tasks/prepare.hpp>
#include <vector>

namespace graphonet::examples {

/// The features of nodes or of edges, as a network takes them.
struct Input {
  Features<float> values{};
  std::optional<Scaling> scaling{};  ///< What was done to the file's values.
  /// For each column, how many categories it numbers, or 0 if it holds quantities. Empty if all do.
  std::vector<Index> categories{};
  std::vector<Index> order{};  ///< If not empty: which of the file's features each now is.
};

/// A user's files, ready for training. The target has a row for each node, listed edge or graph, or
/// for links for each held-out pair.
struct TaskData {
  DomainKind domain = DomainKind::nodes;
  Graph<float> graph;
  Ids ids;
  Input nodes{};
  Input edges{};
  Matrix<float> target{};  ///< Class numbers, answers of 0 or 1, or standardised values.
  DataSplit split{};
  std::vector<std::string> class_names;     ///< None unless each row has one class.
  std::optional<Scaling> target_scaling{};  ///< For regression.
  std::string metric{};
  bool balances_classes = false;
  ModelUsage usage{};
  std::vector<std::string> notes;

  Index classes() const { return std::ssize(class_names); }
  /// The width of a model's output. Two classes share one logit.
  Index outputs() const { return classes() > 2 ? classes() : target.cols(); }
  /// Whether under a tenth of the nodes are for training.
  bool has_few_labels() const { return 10 * std::ssize(split.train) < graph.size(); }
  /// Whether passes over the whole graph should go in pieces.
  bool is_large() const {
    return domain == DomainKind::nodes && graph.size() + graph.entries() > 4'000'000;
  }
  /// As `--task` calls the domain.
  std::string task_name() const {
    return domain == DomainKind::pairs ? "links" : Domain{.kind = domain}.text();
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

  /// The scores that suit the labels, with the usual one first.
  std::vector<std::string> metrics() const {
    if (target_scaling) {
      return {"rmse", "mae"};
    }
    if (classes() == 2) {
      return {"roc_auc", "average_precision", "accuracy", "macro_f1",
              "hits@10", "hits@20",           "hits@50",  "hits@100"};
    }
    if (classes() > 2) {
      return {"accuracy", "macro_f1"};
    }
    return {"roc_auc", "average_precision"};
  }

  /// The score of `output`, which has a row for each of `scored`.
  double score(const Matrix<float>& output, const std::vector<Index>& scored) const {
    const Matrix<float> wanted = target(scored, Eigen::indexing::all);
    std::vector<Index> rows(target_scaling ? wanted.size() : wanted.rows());
    std::iota(rows.begin(), rows.end(), Index{0});
    if (target_scaling) {
      // As one column, so that a missing value is a row to leave out.
      const Vector<float> guess = target_scaling->undo(output).reshaped<Eigen::RowMajor>();
      const Vector<float> truth = target_scaling->undo(wanted).reshaped<Eigen::RowMajor>();
      std::erase_if(rows, [&](Index row) { return std::isnan(truth(row)); });
      return metric == "mae" ? mean_absolute_error(guess, truth, rows) : rmse(guess, truth, rows);
    }
    if (metric.starts_with("hits@")) {
      return hits_at_k(output, wanted, rows, std::stol(metric.substr(metric.find('@') + 1)));
    }
    return metric == "accuracy"   ? accuracy(output, wanted, rows)
           : metric == "macro_f1" ? macro_f1(output, wanted, rows)
           : metric == "roc_auc"  ? multilabel_roc_auc(output, wanted, rows)
                                  : average_precision(output, wanted, rows);
  }

  /// The score on the validation rows. An order can be perfect long before the probabilities are of
  /// any use, so their squared error breaks a tie between scores that see only the order.
  double validation_score(const Matrix<float>& output) const {
    const double plain = score(output, split.validation);
    if (target_scaling || metric == "accuracy" || metric == "macro_f1") {
      return plain;
    }
    const Matrix<float> wanted = target(split.validation, Eigen::indexing::all);
    const Matrix<float> errors = (output.array().logistic() - wanted.array()).square();
    return plain - 1e-9 * errors.array().isNaN().select(0, errors).mean();
  }
};

}  // namespace graphonet::examples
