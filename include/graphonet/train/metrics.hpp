#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/error.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

template <class Output, class Target>
void require_scorable(const Output& output, const Target& target, Index target_width,
                      std::span<const Index> nodes) {
  require(output.cols() >= 1 && target.rows() == output.rows() && target.cols() == target_width,
          "the output is ", output.rows(), " x ", output.cols(), ", but the target is ",
          target.rows(), " x ", target.cols());
  require(!nodes.empty(), "a score needs at least one node");
  for (const Index node : nodes) {
    require(node >= 0 && node < output.rows(), "there is no node ", node, " in an output of ",
            output.rows());
  }
}

}  // namespace detail

/// The share of `nodes` whose largest logit is at their class. `logits` is n × classes, or n × 1
/// for the logit of class 1 against class 0, and `labels` is n × 1. NaN if a logit is. Throws on a
/// label that is no class and, as the other scores do, on a wrong shape, no nodes, or a node out of
/// range.
template <class Output, class Target>
double accuracy(const Eigen::MatrixBase<Output>& logits, const Eigen::MatrixBase<Target>& labels,
                std::span<const Index> nodes) {
  detail::require_scorable(logits, labels, 1, nodes);
  const Index classes = std::max<Index>(logits.cols(), 2);
  double right = 0;
  for (const Index node : nodes) {
    const auto label = static_cast<double>(labels(node, 0));
    detail::require(detail::is_non_negative(label) && label < static_cast<double>(classes) &&
                        label == std::floor(label),
                    "node ", node, " has the label ", label, ", which is not a class from 0 to ",
                    classes - 1);
    if (detail::row_has_nan(logits, node)) {
      return std::nan("");
    }
    Index guess = logits(node, 0) > 0 ? 1 : 0;
    if (logits.cols() > 1) {
      logits.row(node).maxCoeff(&guess);
    }
    right += static_cast<double>(guess) == label ? 1 : 0;
  }
  return right / static_cast<double>(nodes.size());
}

/// The area under the ROC curve: the chance that a node of `nodes` with label 1 scores above one
/// with label 0, a tie counting half. Both are n × 1. NaN if a score is. Throws unless the labels
/// are 0 and 1, and both occur.
template <class Output, class Target>
double roc_auc(const Eigen::MatrixBase<Output>& scores, const Eigen::MatrixBase<Target>& labels,
               std::span<const Index> nodes) {
  detail::require(scores.cols() == 1, "ROC AUC takes one score a node, not ", scores.cols());
  detail::require_scorable(scores, labels, 1, nodes);
  std::vector<double> negative;
  std::vector<double> positive;
  for (const Index node : nodes) {
    const auto label = static_cast<double>(labels(node, 0));
    const auto score = static_cast<double>(scores(node, 0));
    detail::require(!detail::is_nan(label) && (label == 0 || label == 1), "node ", node,
                    " has the label ", label, "; ROC AUC needs 0 or 1");
    if (detail::is_nan(score)) {
      return score;
    }
    (label == 0 ? negative : positive).push_back(score);
  }
  detail::require(!negative.empty() && !positive.empty(), "ROC AUC needs both labels, but ",
                  negative.size(), " nodes have 0 and ", positive.size(), " have 1");
  std::sort(negative.begin(), negative.end());
  double beaten = 0;
  for (const double score : positive) {
    const auto [low, high] = std::equal_range(negative.begin(), negative.end(), score);
    beaten += static_cast<double>(low - negative.begin()) + static_cast<double>(high - low) / 2;
  }
  return beaten / static_cast<double>(negative.size() * positive.size());
}

/// The root of the mean of (output − target)² over the rows of `nodes`.
template <class Output, class Target>
double rmse(const Eigen::MatrixBase<Output>& output, const Eigen::MatrixBase<Target>& target,
            std::span<const Index> nodes) {
  detail::require_scorable(output, target, output.cols(), nodes);
  double sum = 0;
  for (const Index node : nodes) {
    sum += (output.row(node).template cast<double>() - target.row(node).template cast<double>())
               .squaredNorm();
  }
  return std::sqrt(sum / static_cast<double>(std::ssize(nodes) * output.cols()));
}

}  // namespace graphonet
