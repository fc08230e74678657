#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/analysis/oversmoothing/findings.hpp>
#include <graphonet/analysis/oversmoothing/split.hpp>
#include <graphonet/analysis/smoothness.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// What `report_oversmoothing` spends time on.
struct OversmoothingOptions {
  /// A signal with more nodes and more features than this gets NaN for its two ranks, whose time
  /// is cubic. Bags of words are that wide.
  Index max_rank_width = 512;
  /// For the graph's bound in each layer, which is 1 where Lanczos does not converge.
  IterationOptions contraction{.max_iterations = 100};
};

/// What one forward pass shows of a network's oversmoothing. A layer here is one that uses the
/// graph, with all that follows it up to the next; a `Linear` classifier at the end is left out.
struct OversmoothingReport {
  /// The measures of the input, then of each layer's output.
  std::vector<Smoothness> layers{};
  /// The first entry that overflowed, if one did. `layers` ends before it.
  std::optional<Index> overflow_layer{};
  DecayFit fit{};  ///< Of `layers`.
  /// Of the graph with the loops and weights that the first layer sees. Empty if that is directed,
  /// or has a weight that is not positive.
  std::optional<WalkMixing> mixing{};
  /// A1 to A4: that graph is connected and not bipartite; attention scores are continuous; the
  /// products of |W| grow no larger in the second half of the layers; 0 ≤ σ(x)/x ≤ 1.
  std::array<OversmoothingFinding, 4> assumptions{};
  /// The least weight that any head or random walk gave an edge. Empty if no layer is either.
  std::optional<double> epsilon{};
  /// Empty unless every layer has one head or is a random-walk `Gcn`, with no skips or norms.
  std::optional<DecaySplit> split{};
  std::string why_no_split{};  ///< Empty if there is a split.
};

namespace detail {

template <Real T>
std::optional<double> least_attention(RecordedPass<T>& pass, Index end) {
  std::optional<double> least;
  for (Index layer = 0; layer < end; ++layer) {
    for (Index head = 0; head < pass.averages(layer); ++head) {
      if (const SparseMatrix<double> p = pass.average(layer, head); p.nonZeros() > 0) {
        least = std::min(least.value_or(1), p.coeffs().minCoeff());
      }
    }
  }
  return least;
}

template <Real T>
OversmoothingReport report_on(RecordedPass<T>& pass, const OversmoothingOptions& options) {
  const std::vector<Index> measured = pass.measured_signals();
  const Index end = measured.back();
  Convention first = std::ranges::find_if(pass.model().layers(), [](const LayerInfo& info) {
                       return info.graph.has_value();
                     })->graph.value_or(Convention{});
  first.normalization = Normalization::none;
  const Graph<T> graph = pass.seen_as(first);
  // An energy needs weights of at least 0.
  Csr<T> moduli = rows(graph);
  for (T& weight : moduli.weights) {
    weight = std::abs(weight);
  }
  const Graph<T> unsigned_graph = GraphAccess::adopt(std::move(moduli));

  OversmoothingReport report;
  Index finite = 0;
  for (const Index layer : measured) {
    const ConstView<T> x = pass.signal(layer);
    if (!all_finite(x) || !is_finite(safe_norm(x.template cast<double>()))) {
      report.overflow_layer = std::ssize(report.layers);
      report.why_no_split = text("the signal overflows in graph layer ", report.layers.size());
      break;
    }
    report.layers.push_back(
        smoothness(unsigned_graph, x, std::min(x.rows(), x.cols()) <= options.max_rank_width));
    finite = layer;
  }
  report.fit = fit_decay(report.layers);
  report.assumptions = {check_graph(graph, report.mixing), check_scores(pass, end),
                        check_weights(pass, end), check_shrinking(pass, end)};
  report.epsilon = least_attention(pass, finite);
  for (Index layer = 0; layer < end && report.why_no_split.empty(); ++layer) {
    if (const std::string obstacle = obstacle_to_split(pass, layer); !obstacle.empty()) {
      report.why_no_split = pass.name(layer) + " " + obstacle;
    }
  }
  if (report.why_no_split.empty()) {
    report.split = split_decay(pass, measured, options.contraction);
  }
  return report;
}

}  // namespace detail

/// Runs `model` on `graph` with dropout off, and reports how and why the nodes' features come to
/// agree. `x` is any Eigen matrix of nodes × input width; it is copied as a dense one, and every
/// layer's output is held at once. What an entry does not cover, the entry says. Throws if no layer
/// uses the graph, on a negative option, if `x` is empty, and as `Workspace::forward` does.
template <Real T, EigenMatrix M>
OversmoothingReport report_oversmoothing(const Model<T>& model, const Vector<T>& parameters,
                                         const Graph<T>& graph, const M& x,
                                         const OversmoothingOptions& options = {}) {
  detail::require(options.max_rank_width >= 0 && options.contraction.max_iterations >= 0 &&
                      detail::is_non_negative(options.contraction.tolerance),
                  "no option may be negative, but max_rank_width is ", options.max_rank_width,
                  ", max_iterations ", options.contraction.max_iterations, " and tolerance ",
                  options.contraction.tolerance);
  detail::require(x.cols() == model.input_width(), "the input has ", x.cols(),
                  " columns, but a report takes one signal of ", model.input_width(), " features");
  detail::RecordedPass<T> pass(model, parameters, graph,
                               detail::checked_dense(x, "the input").template cast<T>());
  return detail::report_on(pass, options);
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::report_on)
