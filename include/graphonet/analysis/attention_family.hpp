#pragma once

#include <algorithm>
#include <graphonet/analysis/detail/attention_family/enumeration.hpp>
#include <graphonet/analysis/detail/attention_family/reversible.hpp>
#include <graphonet/analysis/detail/attention_family/roots.hpp>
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

/// `floors`, less any excess over 1/d that rounding accounts for.
inline Vector<double> checked_floors(const Graph<double>& pattern, Vector<double> floors) {
  require(floors.size() == pattern.size(), "there are ", floors.size(), " floors for a graph of ",
          pattern.size(), " nodes");
  const Vector<double> degree = degrees(pattern);
  for (Index node = 0; node < pattern.size(); ++node) {
    require(is_non_negative(floors[node]), "the floor of node ", node, " is ", floors[node],
            "; it must be at least 0");
    // A floor that was read off attention in `float` may be this far above 1/d.
    require(floors[node] * degree[node] <= 1 + 1e-6, "the floor ", floors[node], " is above 1/",
            degree[node], ", so the weights of node ", node, " cannot sum to 1");
    floors[node] = std::min(floors[node], 1 / degree[node]);
  }
  return floors;
}

inline AttentionGap attention_gap(const Graph<double>& pattern, const Vector<double>& given,
                                  const AttentionGapOptions& options) {
  require(options.roots >= 0 && options.max_steps >= 0 && options.max_products >= 0, "cannot try ",
          options.roots, " roots, ", options.max_steps, " steps and ", options.max_products,
          " products");
  require_symmetric(pattern, "the attention family");
  const WalkMixing walk = walk_mixing(pattern);
  require(walk.connected, "the graph has ", walk.components,
          " components, so attention never mixes them and J = 1; take largest_component");
  require(!walk.bipartite,
          "the graph is bipartite and has no loops, so attention oscillates and J = 1; add loops");
  const Vector<double> floors = checked_floors(pattern, given);
  if (pattern.size() == 1) {
    return {.lower = 1, .upper = 1};
  }
  // A Ritz value is never above λ but for rounding.
  constexpr double lanczos_rounding = 1e-12;
  AttentionGap gap{
      .lower = gap_below_by_roots(rows(pattern), floors, options.roots, options.max_steps),
      .upper = std::min({1.0, 1 - walk.lambda + lanczos_rounding,
                         gap_above_by_reversible_chains(pattern, floors)}),
      .lambda = walk.lambda};
  if (pattern.size() <= most_enumerated_nodes) {
    const auto [lower, upper] = gap_by_enumeration(rows(pattern), floors, options.max_products);
    gap.lower = std::max(gap.lower, lower);
    gap.upper = std::min(gap.upper, upper);
  }
  return gap;
}

}  // namespace detail

/// Bounds 1 − J for the row-stochastic matrices that are at least `floors[i]` on each entry of row
/// i of `graph`, and 0 elsewhere. Weights are ignored and no loops are added: pass
/// `with_loops(graph)`. J is the worst rate of μ in a linear network only. Throws if the graph is
/// empty, directed, disconnected or bipartite, or if a floor is outside [0, 1/d_i].
template <Real T, class Derived>
AttentionGap attention_gap(const Graph<T>& graph, const Eigen::DenseBase<Derived>& floors,
                           const AttentionGapOptions& options = {}) {
  const Matrix<double> values = detail::checked_dense(floors.derived(), "the vector of floors");
  return detail::attention_gap(detail::pattern_of(graph), values.reshaped(), options);
}

/// The same, with one floor ε in [0, 1/d_max] for every row.
template <Real T>
AttentionGap attention_gap(const Graph<T>& graph, double floor,
                           const AttentionGapOptions& options = {}) {
  const Graph<double> pattern = detail::pattern_of(graph);
  return detail::attention_gap(pattern, Vector<double>::Constant(graph.size(), floor), options);
}

}  // namespace graphonet
