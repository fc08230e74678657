#pragma once

// Part of graphonet::spectral, and outside the umbrella header: it needs Spectra.

#include <algorithm>
#include <cmath>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/graphon/detail/eigenpairs.hpp>
#include <graphonet/graphon/detail/estimation/block_fit.hpp>
#include <graphonet/graphon/detail/estimation/k_means.hpp>
#include <optional>
#include <utility>

namespace graphonet {

/// How `block_histogram` finds its blocks.
struct BlockHistogramOptions {
  /// How many to start from, 1 to n, of which some may empty. If not set, the data decide.
  std::optional<Index> blocks{};
  Index max_blocks = 128;  ///< The data choose no more than this, nor than 2√n; at least 1.
  Key key{};               ///< What the clustering starts from.
};

namespace detail {

/// The leading eigenvectors of (D + τ)^−½·A·(D + τ)^−½, each times its eigenvalue. Adding the mean
/// degree τ keeps them from settling on the hubs or the twigs of a sparse graph.
template <class = void>
Matrix<double> spectral_embedding(const Graph<double>& simple, Index dimensions) {
  const Vector<double> degree = degrees(simple);
  const Vector<double> scale = (degree.array() + degree.mean()).sqrt().inverse();
  Csr<double> scaled = rows(simple);
  scaled.for_each([&](Index row, Index entry) {
    scaled.weights[entry] = scale[row] * scale[scaled.columns[entry]];
  });
  // The vectors only start the search, so rough ones will do.
  const Spectrum found = leading_eigenpairs(graph_of(std::move(scaled), true), dimensions,
                                            {.tolerance = 1e-4, .max_iterations = 1000});
  return found.vectors * found.values.asDiagonal();
}

template <class = void>
BlockFit fit_blocks(const Graph<double>& simple, const BlockHistogramOptions& options) {
  constexpr Index most_dimensions = 32;
  constexpr int sweeps = 20;
  const Index n = simple.size();
  const Index most = options.blocks.value_or(
      std::min({options.max_blocks, n, static_cast<Index>(2 * std::sqrt(n))}));
  const Matrix<double> points = spectral_embedding(simple, std::min(most, most_dimensions));
  const auto clustered = [&](Index k) {
    return BlockFit(simple,
                    k_means(points.leftCols(std::min(k, points.cols())), k, options.key.child(k)));
  };
  if (options.blocks) {
    return clustered(most);
  }
  // Too many clusters, merged, find the sizes between the doublings and mend k-means' mistakes.
  BlockFit best = clustered(1);
  for (Index k = 2; k < 2 * most; k *= 2) {
    BlockFit fit = clustered(std::min(k, most));
    do {
      fit.refine(sweeps, n / 200);
      if (fit.score() > best.score()) {
        best = fit;
      }
    } while (fit.merge());
  }
  return best;
}

}  // namespace detail

/// Fits a stochastic block model: spectral clustering, then moves of nodes and merges of blocks
/// that raise the likelihood. The number of blocks is the one with the best integrated
/// classification likelihood. Time and memory are linear in nodes plus edges. Weights and loops are
/// ignored. Throws unless the graph is undirected and has two nodes, and on an option out of range.
template <Real T>
GraphonEstimate block_histogram(const Graph<T>& graph, const BlockHistogramOptions& options = {}) {
  const Graph<double> simple = detail::simple_graph(graph, "a block histogram");
  const Index n = simple.size();
  const Index wanted = options.blocks.value_or(1);
  detail::require(wanted >= 1 && wanted <= n, "cannot divide ", n, " nodes into ", wanted,
                  " blocks");
  detail::require(options.max_blocks >= 1, "max_blocks is ", options.max_blocks,
                  "; it must be at least 1");
  if (const double p = detail::density_of(simple); p == 0 || p == 1) {
    return detail::constant_estimate(n, p);
  }
  detail::BlockFit fit = detail::fit_blocks(simple, options);
  const bool settled = fit.refine(200, 0);
  detail::EstimateParts parts = fit.parts();
  parts.converged = settled && (options.blocks || fit.blocks() < options.max_blocks);
  return GraphonEstimate(std::move(parts));
}

}  // namespace graphonet

GRAPHONET_COMPILE(block_histogram)
