#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/graphon/detail/estimation/simple_graph.hpp>
#include <graphonet/graphon/estimate.hpp>
#include <optional>
#include <utility>

namespace graphonet {

/// How `sort_and_smooth` averages.
struct SortAndSmoothOptions {
  /// The bins along each side, from 1 to n. If empty, n/ln n, but at most 1,024.
  std::optional<Index> bins{};
  /// The weight of the total variation, in standard deviations of a bin's noise; 0 for none.
  double smoothing = 1.5;
};

namespace detail {

/// argmin ½‖X − noisy‖² + weight·Σ|differences of adjacent entries|, by accelerated projected
/// gradient on the dual. `noisy` is symmetric, so the flows along its rows are those down its
/// columns, transposed, and only the latter are kept.
template <class = void>
Matrix<double> total_variation_denoised(const Matrix<double>& noisy, double weight) {
  constexpr int steps = 200;
  const Index gaps = noisy.rows() - 1;
  Matrix<double> flow = Matrix<double>::Zero(gaps, noisy.cols());
  Matrix<double> ahead = flow;
  Matrix<double> moved(noisy.rows(), noisy.cols());
  Matrix<double> image;
  const auto set_image = [&](const Matrix<double>& by) {
    moved.topRows(gaps) = by;
    moved.row(gaps).setZero();
    moved.bottomRows(gaps) -= by;
    image = noisy + (moved + moved.transpose());
  };
  for (int step = 0; step < steps; ++step) {
    set_image(ahead);
    ahead = (ahead + (image.bottomRows(gaps) - image.topRows(gaps)) / 8)
                .cwiseMax(-weight)
                .cwiseMin(weight);
    flow.swap(ahead);
    ahead = flow + step / (step + 3.0) * (flow - ahead);
  }
  set_image(flow);
  return image;
}

}  // namespace detail

/// Orders the nodes by degree, averages the adjacency matrix over equal bins, and denoises that by
/// total variation. It is the fastest estimator, and right only if positions of equal degree are
/// alike. It takes memory in proportion to edges plus bins². Weights and loops are ignored. Throws
/// unless the graph is undirected and has two nodes, and on an option out of range.
template <Real T>
GraphonEstimate sort_and_smooth(const Graph<T>& graph, const SortAndSmoothOptions& options = {}) {
  const Graph<double> simple = detail::simple_graph(graph, "sort and smooth");
  const Index n = simple.size();
  const Index bins = options.bins.value_or(
      std::min<Index>(n / std::max<Index>(2, std::llround(std::log(n))), 1024));
  detail::require(bins >= 1 && bins <= n, "cannot sort ", n, " nodes into ", bins, " bins");
  detail::require(options.smoothing >= 0 && detail::is_finite(options.smoothing),
                  "the smoothing is ", options.smoothing, "; it must be finite and not negative");
  detail::EstimateParts parts = detail::single_nodes(degrees(simple));
  for (Index place = 0; place < n; ++place) {
    parts.group_of[parts.order[place]] = place * bins / n;
  }
  const double p = detail::density_of(simple);
  const detail::BlockCounts counts(simple, parts.group_of, bins);
  const Matrix<double> histogram = Matrix<double>::NullaryExpr(bins, bins, [&](Index a, Index b) {
    return counts.pairs(a, b) > 0 ? counts.edges(a, b) / counts.pairs(a, b) : p;
  });
  const double noise = std::sqrt(p * (1 - p)) * detail::grid_point(bins, n);
  parts.table = detail::total_variation_denoised(histogram, options.smoothing * noise);
  return GraphonEstimate(std::move(parts));
}

}  // namespace graphonet

GRAPHONET_COMPILE(sort_and_smooth)
