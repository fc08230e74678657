#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <graphonet/core/error.hpp>
#include <span>
#include <vector>

// Scores that ask only how the rows with label 1 rank among those with label 0.
namespace graphonet::detail {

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

/// The scores of one column's rows, by label and in increasing order.
struct Ranking {
  std::vector<double> negative;
  std::vector<double> positive;
  bool has_nan = false;  ///< Then the lists are cut short.

  bool has_both() const { return !negative.empty() && !positive.empty(); }

  double area() const {
    double beaten = 0;
    for (const double score : positive) {
      const auto [low, high] = std::equal_range(negative.begin(), negative.end(), score);
      beaten += static_cast<double>(low - negative.begin()) + static_cast<double>(high - low) / 2;
    }
    return beaten / static_cast<double>(negative.size() * positive.size());
  }

  double precision() const {
    const auto as_high = [](const std::vector<double>& scores, double score) {
      return static_cast<double>(scores.end() - std::ranges::lower_bound(scores, score));
    };
    double sum = 0;
    for (const double score : positive) {
      const double right = as_high(positive, score);
      sum += right / (right + as_high(negative, score));
    }
    return sum / static_cast<double>(positive.size());
  }

  double hits(Index k) const {
    const auto first_hit = k > std::ssize(negative)
                               ? positive.begin()
                               : std::ranges::upper_bound(positive, negative.end()[-k]);
    return static_cast<double>(positive.end() - first_hit) / static_cast<double>(positive.size());
  }
};

template <class Output, class Target>
Ranking rank_column(const char* name, const Output& scores, const Target& labels,
                    std::span<const Index> nodes, Index column, bool may_be_missing) {
  Ranking ranking;
  for (const Index node : nodes) {
    const auto label = static_cast<double>(labels(node, column));
    const auto score = static_cast<double>(scores(node, column));
    if (may_be_missing && is_nan(label)) {
      continue;
    }
    require(!is_nan(label) && (label == 0 || label == 1), "node ", node, " has the label ", label,
            "; ", name, " needs 0 or 1");
    if (is_nan(score)) {
      return {.has_nan = true};
    }
    (label == 0 ? ranking.negative : ranking.positive).push_back(score);
  }
  std::ranges::sort(ranking.negative);
  std::ranges::sort(ranking.positive);
  return ranking;
}

template <class Output, class Target, class Measure>
double score_one_label(const char* name, const Output& scores, const Target& labels,
                       std::span<const Index> nodes, const Measure& measure) {
  require(scores.cols() == 1, name, " takes one score a node, not ", scores.cols());
  require_scorable(scores, labels, 1, nodes);
  const Ranking ranking = rank_column(name, scores, labels, nodes, 0, false);
  require(ranking.has_nan || ranking.has_both(), name, " needs both labels, but ",
          ranking.negative.size(), " nodes have 0 and ", ranking.positive.size(), " have 1");
  return ranking.has_nan ? std::nan("") : std::invoke(measure, ranking);
}

template <class Output, class Target, class Measure>
double score_labels(const char* name, const Output& scores, const Target& labels,
                    std::span<const Index> nodes, const Measure& measure) {
  require_scorable(scores, labels, scores.cols(), nodes);
  double sum = 0;
  double count = 0;
  for (Index column = 0; column < scores.cols(); ++column) {
    const Ranking ranking = rank_column(name, scores, labels, nodes, column, true);
    if (ranking.has_nan) {
      return std::nan("");
    }
    if (ranking.has_both()) {
      sum += std::invoke(measure, ranking);
      ++count;
    }
  }
  require(count > 0, name, " needs both labels, but no column has both a 0 and a 1 in those rows");
  return sum / count;
}

}  // namespace graphonet::detail
