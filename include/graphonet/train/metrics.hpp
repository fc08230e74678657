#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/error.hpp>
#include <graphonet/train/detail/ranking.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// The class of each of `nodes` and the guess for it, or nothing if a logit is NaN.
template <class Output, class Target>
std::optional<std::vector<std::pair<Index, Index>>> classes_and_guesses(
    const Output& logits, const Target& labels, std::span<const Index> nodes) {
  require_scorable(logits, labels, 1, nodes);
  const Index classes = std::max<Index>(logits.cols(), 2);
  std::vector<std::pair<Index, Index>> pairs;
  for (const Index node : nodes) {
    const auto label = static_cast<double>(labels(node, 0));
    require(is_non_negative(label) && label < static_cast<double>(classes) &&
                label == std::floor(label),
            "node ", node, " has the label ", label, ", which is not a class from 0 to ",
            classes - 1);
    if (row_has_nan(logits, node)) {
      return std::nullopt;
    }
    Index guess = logits(node, 0) > 0 ? 1 : 0;
    if (logits.cols() > 1) {
      logits.row(node).maxCoeff(&guess);
    }
    pairs.emplace_back(static_cast<Index>(label), guess);
  }
  return pairs;
}

}  // namespace detail

/// The share of `nodes` whose largest logit is at their class. Here and in the other scores,
/// `nodes` are rows of the output, which may as well stand for edges, pairs or graphs. `logits` is
/// n × classes, or n × 1 for the logit of class 1 against class 0, and `labels` is n × 1. NaN if a
/// logit is. Throws on a label that is no class and, as the other scores do, on a wrong shape, no
/// nodes, or a node out of range.
template <class Output, class Target>
double accuracy(const Eigen::MatrixBase<Output>& logits, const Eigen::MatrixBase<Target>& labels,
                std::span<const Index> nodes) {
  const auto pairs = detail::classes_and_guesses(logits, labels, nodes);
  if (!pairs) {
    return std::nan("");
  }
  const auto is_right = [](const auto& pair) { return pair.first == pair.second; };
  return static_cast<double>(std::ranges::count_if(*pairs, is_right)) /
         static_cast<double>(nodes.size());
}

/// The mean of 2·right/(labelled + guessed) over the classes that are a label or a guess, so that a
/// rare class counts as much as a common one. Shapes and errors are those of `accuracy`.
template <class Output, class Target>
double macro_f1(const Eigen::MatrixBase<Output>& logits, const Eigen::MatrixBase<Target>& labels,
                std::span<const Index> nodes) {
  const auto pairs = detail::classes_and_guesses(logits, labels, nodes);
  if (!pairs) {
    return std::nan("");
  }
  Eigen::ArrayXd right = Eigen::ArrayXd::Zero(std::max<Index>(logits.cols(), 2));
  Eigen::ArrayXd named = right;
  for (const auto& [label, guess] : *pairs) {
    right(label) += label == guess ? 1 : 0;
    ++named(label);
    ++named(guess);
  }
  return (2 * right / named.max(1)).sum() / static_cast<double>((named > 0).count());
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

/// The mean of |output − target| over the rows of `nodes`.
template <class Output, class Target>
double mean_absolute_error(const Eigen::MatrixBase<Output>& output,
                           const Eigen::MatrixBase<Target>& target, std::span<const Index> nodes) {
  detail::require_scorable(output, target, output.cols(), nodes);
  double sum = 0;
  for (const Index node : nodes) {
    sum += (output.row(node).template cast<double>() - target.row(node).template cast<double>())
               .cwiseAbs()
               .sum();
  }
  return sum / static_cast<double>(std::ssize(nodes) * output.cols());
}

/// The area under the ROC curve: the chance that a node of `nodes` with label 1 scores above one
/// with label 0, a tie counting half. Both are n × 1. NaN if a score is. Throws unless the labels
/// are 0 and 1, and both occur.
template <class Output, class Target>
double roc_auc(const Eigen::MatrixBase<Output>& scores, const Eigen::MatrixBase<Target>& labels,
               std::span<const Index> nodes) {
  return detail::score_one_label("ROC AUC", scores, labels, nodes, &detail::Ranking::area);
}

/// The mean of `roc_auc` over the columns of `scores` and `labels`, each n × tasks. A label that is
/// NaN is missing. A column without both a 0 and a 1 is left out; throws if every one is.
template <class Output, class Target>
double multilabel_roc_auc(const Eigen::MatrixBase<Output>& scores,
                          const Eigen::MatrixBase<Target>& labels, std::span<const Index> nodes) {
  return detail::score_labels("ROC AUC", scores, labels, nodes, &detail::Ranking::area);
}

/// The mean, over the nodes with label 1, of the share of such nodes among all that score at least
/// as high. Shapes, missing labels and errors are those of `multilabel_roc_auc`.
template <class Output, class Target>
double average_precision(const Eigen::MatrixBase<Output>& scores,
                         const Eigen::MatrixBase<Target>& labels, std::span<const Index> nodes) {
  return detail::score_labels("average precision", scores, labels, nodes,
                              &detail::Ranking::precision);
}

/// The share of the nodes with label 1 that score above all but k − 1 of those with label 0, as the
/// Open Graph Benchmark scores links. Shapes and errors are those of `roc_auc`; k is at least 1.
template <class Output, class Target>
double hits_at_k(const Eigen::MatrixBase<Output>& scores, const Eigen::MatrixBase<Target>& labels,
                 std::span<const Index> nodes, Index k) {
  detail::require(k >= 1, "hits@k has k = ", k, "; it must be at least 1");
  return detail::score_one_label("hits@k", scores, labels, nodes,
                                 [k](const detail::Ranking& ranking) { return ranking.hits(k); });
}

}  // namespace graphonet
