#pragma once

// Part of graphonet::spectral, and outside the umbrella header: it needs Spectra.

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/detail/eigenpairs.hpp>
#include <graphonet/graphon/detail/estimation/simple_graph.hpp>
#include <graphonet/graphon/estimate.hpp>
#include <utility>

namespace graphonet {

/// Which eigenvalues `usvt` keeps.
struct UsvtOptions {
  /// Those of modulus at least this times √(n·p·(1 − p)), for density p; positive. Noise reaches 2.
  double threshold = 2.01;
  Index max_rank = 64;  ///< At least 1. If more pass the threshold, the estimate has not converged.
};

/// Universal singular value thresholding: the part of the adjacency matrix whose eigenvalues stand
/// out from the noise, clipped to [0, 1], or the density if none does. It takes memory in
/// proportion to edges plus nodes · rank. Weights and loops are ignored. Throws unless the graph is
/// undirected and has two nodes, and on an option out of range.
template <Real T>
GraphonEstimate usvt(const Graph<T>& graph, const UsvtOptions& options = {}) {
  detail::require(detail::is_positive(options.threshold) && options.max_rank >= 1,
                  "USVT has threshold = ", options.threshold, " and max_rank = ", options.max_rank,
                  "; both must be positive");
  const Graph<double> simple = detail::simple_graph(graph, "USVT");
  const Index n = simple.size();
  const double p = detail::density_of(simple);
  // The empty diagonal alone gives eigenvalues down to −1.
  const double threshold =
      std::max(options.threshold * std::sqrt(static_cast<double>(n) * p * (1 - p)), 1.01);
  const Index most = std::min(options.max_rank, n - 1) + 1;
  Spectrum found;
  Index rank = 0;
  while (rank == found.values.size() && rank < most) {
    found = detail::leading_eigenpairs(simple, std::min(4 * rank + 4, most), {.tolerance = 1e-6});
    rank = (found.values.array().abs() >= threshold).count();
  }
  if (rank == 0) {
    return detail::constant_estimate(n, p, found.converged);
  }
  const Index kept = std::min(rank, options.max_rank);
  Matrix<double> factor = found.vectors.leftCols(kept);
  const Eigen::RowVectorXd scales = found.values.head(kept).transpose();
  const Eigen::RowVectorXd totals = factor.colwise().sum().cwiseProduct(scales);
  detail::EstimateParts parts = detail::single_nodes(factor.lazyProduct(totals.transpose()));
  parts.table = std::move(factor);
  parts.scales = scales;
  parts.converged = found.converged && kept == rank;
  return GraphonEstimate(std::move(parts));
}

}  // namespace graphonet

GRAPHONET_COMPILE(usvt)
