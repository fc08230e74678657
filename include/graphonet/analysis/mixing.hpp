#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/hops.hpp>
#include <graphonet/graph/components.hpp>
#include <graphonet/shift/normalize.hpp>
#include <utility>

namespace graphonet {

/// How fast the random walk D⁻¹A of a graph forgets where it started.
struct WalkMixing {
  /// The second largest modulus of an eigenvalue of D⁻¹A: 1 if the graph is disconnected or
  /// bipartite, and 0 for a single node.
  double lambda = 1;
  Index components = 0;    ///< The number of connected components.
  bool connected = false;  ///< Whether there is just one.
  bool bipartite = false;  ///< Whether it has edges, but no cycle of odd length. A loop is one.
  bool converged = true;   ///< Whether `lambda` met the tolerance. If not, it is too small.
};

namespace detail {

/// D^−½ A D^−½ + `shift` · I, which is similar to the walk, with the eigenvalue of consensus made
/// 0.
class DeflatedWalk {
 public:
  using Scalar = double;

  explicit DeflatedWalk(const Graph<double>& graph, double shift = 0)
      : normalized_(divided_by_degrees(graph, DegreeScaling::symmetric)),
        consensus_(degrees(graph).cwiseSqrt().normalized()),
        shift_(shift) {}

  [[nodiscard]] Index size() const { return consensus_.size(); }

  /// For one column.
  void apply(ConstView<double> x, View<double> y) const {
    normalized_.apply(x, y);
    y += shift_ * x;
    y.col(0) -= consensus_.dot(y.col(0)) * consensus_;
  }
  void apply_transposed(ConstView<double> x, View<double> y) const { apply(x, y); }

  /// A unit vector with a part along every other eigenvector.
  [[nodiscard]] Matrix<double> start() const {
    Matrix<double> x = Random(Key{}).normal_matrix<double>(size(), 1);
    x.col(0) -= consensus_.dot(x.col(0)) * consensus_;
    return x.normalized();
  }

  /// The largest modulus of an eigenvalue, approached from below.
  [[nodiscard]] LeadingEigenvalue radius(const IterationOptions& options) const {
    const Matrix<double> x = start();
    const AnyShift<double> walk(std::cref(*this));
    // On a complete graph with loops nothing but rounding is left, and Lanczos would chase that.
    if ((walk * x).norm() < 1e-14) {
      return {.converged = true};
    }
    return symmetric_radius(walk, x, options.tolerance, options.max_iterations);
  }

 private:
  AnyShift<double> normalized_;
  Vector<double> consensus_;
  double shift_;
};

inline bool is_bipartite(const Csr<double>& csr) {
  std::vector<Index> hops(csr.rows(), unreached);
  for (Index node = 0; node < csr.rows(); ++node) {
    if (hops[node] == unreached) {
      search_breadth_first(csr, {node}, hops);
    }
  }
  bool bipartite = csr.entries() > 0;
  csr.for_each([&](Index row, Index entry) {
    bipartite = bipartite && hops[row] != hops[csr.columns[entry]];
  });
  return bipartite;
}

}  // namespace detail

/// λ, the rate at which μ(PᵗX) decays for P = D⁻¹A, by Lanczos, and whether `graph` is connected
/// and bipartite. No loops are added: pass `with_loops(graph)` for the walk that the layers take.
/// Throws unless `graph` has a node, is symmetric and has positive weights.
template <Real T>
WalkMixing walk_mixing(const Graph<T>& graph, const IterationOptions& options = {}) {
  const Graph<double> a = graph.template cast<double>();
  detail::require(a.size() > 0, "a random walk needs a graph of at least one node");
  detail::require_symmetric(a, "the second eigenvalue");
  const detail::Csr<double>& csr = detail::rows(a);
  csr.for_each([&](Index row, Index entry) {
    detail::require(csr.weights[entry] > 0, "the edge ", csr.columns[entry], " -> ", row,
                    " has weight ", csr.weights[entry], "; a random walk needs positive weights");
  });
  const Index components = std::ssize(connected_components(a).sizes);
  WalkMixing result{.components = components,
                    .connected = components == 1,
                    .bipartite = detail::is_bipartite(csr)};
  if (a.size() == 1) {
    result.lambda = 0;
  } else if (result.connected && !result.bipartite) {
    const LeadingEigenvalue radius = detail::DeflatedWalk(a).radius(options);
    result.lambda = std::min(radius.value, 1.0);
    result.converged = radius.converged;
  }
  return result;
}

}  // namespace graphonet

GRAPHONET_COMPILE(walk_mixing)
