#pragma once

#include <graphonet/analysis/consensus.hpp>
#include <graphonet/analysis/detail/scaled.hpp>
#include <graphonet/analysis/ergodicity.hpp>
#include <graphonet/analysis/mixing.hpp>

namespace graphonet {

/// How hard `attention_gap` tries. More never makes a bound less valid.
struct AttentionGapOptions {
  Index roots = 32;              ///< Nodes whose influence is followed, for the lower bound.
  Index max_steps = 2000;        ///< The longest product that it is followed through.
  Index max_products = 100'000;  ///< Products enumerated on a graph of up to 5 nodes.
};

/// Bounds on 1 − J, where J is the joint spectral radius of {B P Bᵀ} over a family of attention
/// matrices P. The gap is kept since J itself often rounds to 1.
struct AttentionGap {
  double lower = 0;   ///< 1 − J is at least this. It is 0 where the bound is below about 1e-290.
  double upper = 1;   ///< 1 − J is at most this, which is at most 1 − λ, to rounding.
  double lambda = 0;  ///< λ ≤ J, of the walk that weighs all neighbours alike.
};

namespace detail {

/// Weight 1 wherever `graph` has an entry.
template <Real T>
Graph<double> pattern_of(const Graph<T>& graph) {
  SparseMatrix<double> pattern = graph.template cast<double>().to_sparse();
  pattern.coeffs().setOnes();
  return Graph<double>(pattern);
}

template <class = void>
AttentionGap bound_attention_gap(const Graph<double>& pattern, const Vector<double>& given,
                                 const AttentionGapOptions& options);

}  // namespace detail

/// Bounds 1 − J for the row-stochastic matrices that are at least `floors[i]` on each entry of row
/// i of `graph`, and 0 elsewhere. Weights are ignored and no loops are added: pass
/// `with_loops(graph)`. J is the worst rate of μ in a linear network only. Throws if the graph is
/// empty, directed, disconnected or bipartite, or if a floor is outside [0, 1/d_i].
template <Real T, class Derived>
AttentionGap attention_gap(const Graph<T>& graph, const Eigen::DenseBase<Derived>& floors,
                           const AttentionGapOptions& options = {}) {
  const Matrix<double> values = detail::checked_dense(floors.derived(), "the vector of floors");
  return detail::bound_attention_gap(detail::pattern_of(graph), values.reshaped(), options);
}

/// The same, with one floor ε in [0, 1/d_max] for every row.
template <Real T>
AttentionGap attention_gap(const Graph<T>& graph, double floor,
                           const AttentionGapOptions& options = {}) {
  const Graph<double> pattern = detail::pattern_of(graph);
  return detail::bound_attention_gap(pattern, Vector<double>::Constant(graph.size(), floor),
                                     options);
}

}  // namespace graphonet

#if GRAPHONET_NEEDS_BODIES
#include <graphonet/analysis/detail/attention_family/bounds.hpp>
#endif

GRAPHONET_COMPILE(detail::pattern_of)
GRAPHONET_COMPILE_ONCE(detail::bound_attention_gap)
