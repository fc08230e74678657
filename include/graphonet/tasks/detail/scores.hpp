#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/tasks/task_data.hpp>
#include <graphonet/train/metrics.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet::detail {

/// The scores that suit the labels, with the usual one first.
inline std::vector<std::string> metrics_for(const TaskData& data) {
  if (data.is_regression()) {
    return {"rmse", "mae"};
  }
  if (data.classes() == 2) {
    return {"roc_auc", "average_precision", "accuracy", "macro_f1",
            "hits@10", "hits@20",           "hits@50",  "hits@100"};
  }
  if (data.classes() > 2) {
    return {"accuracy", "macro_f1"};
  }
  return {"roc_auc", "average_precision"};
}

/// Collections in two classes of like size are published with their accuracy, not their ROC AUC.
inline std::string usual_metric(const TaskData& data) {
  const std::vector<Index>& rows = data.split.train;
  const Index ones =
      std::ranges::count_if(rows, [&](Index row) { return data.target(row, 0) == 1; });
  const bool is_even = data.task == TaskKind::graphs && data.classes() == 2 &&
                       10 * std::min(ones, std::ssize(rows) - ones) >= 3 * std::ssize(rows);
  return is_even ? "accuracy" : metrics_for(data).front();
}

/// The RMSE or the mean absolute error in the labels' units, of one `target` or of all. NaN if no
/// row has a value.
inline double error_of(const TaskData& data, const std::string& metric, const Matrix<float>& output,
                       const std::vector<Index>& scored, std::optional<Index> target) {
  double sum = 0;
  double count = 0;
  for (Index at = 0; at < output.size(); ++at) {
    const Index k = at % output.cols();
    const double wanted = data.target(scored[at / output.cols()], k);
    if (!is_nan(wanted) && k == target.value_or(k)) {
      const double error = (output.data()[at] - wanted) * data.target_scaling.deviation(k);
      sum += metric == "mae" ? std::abs(error) : error * error;
      ++count;
    }
  }
  return metric == "mae" ? sum / count : std::sqrt(sum / count);
}

/// The score of `output`, which has a row for each of `scored`: on one of several targets or
/// labels, or on all. NaN if those rows cannot give one target a score.
template <class = void>
double score_of(const TaskData& data, const std::string& metric, Matrix<float> output,
                const std::vector<Index>& scored, std::optional<Index> target = {}) {
  if (data.is_regression()) {
    return error_of(data, metric, output, scored, target);
  }
  Matrix<float> wanted = select_rows(data.target, scored);
  if (target) {
    output = Matrix<float>(output.col(*target));
    wanted = Matrix<float>(wanted.col(*target));
    if (!(wanted.array() == 0).any() || !(wanted.array() == 1).any()) {
      return no_label;
    }
  }
  std::vector<Index> rows = counting_to(wanted.rows());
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
template <class = void>
double validation_score_of(const TaskData& data, const Matrix<float>& output) {
  const double plain = score_of(data, data.metric, output, data.split.validation);
  if (data.is_regression() || data.metric == "accuracy" || data.metric == "macro_f1") {
    return plain;
  }
  const Matrix<float> wanted = select_rows(data.target, data.split.validation);
  const Matrix<float> errors = (output.array().logistic() - wanted.array()).square();
  return plain - 1e-9 * errors.array().isNaN().select(0, errors).mean();
}

}  // namespace graphonet::detail
