#pragma once

#include <algorithm>
#include <graphonet/analysis/attention_family.hpp>
#include <graphonet/analysis/detail/attention_family/enumeration.hpp>
#include <graphonet/analysis/detail/attention_family/reversible.hpp>
#include <graphonet/analysis/detail/attention_family/roots.hpp>
#include <graphonet/analysis/mixing.hpp>

namespace graphonet::detail {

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

template <class>
AttentionGap bound_attention_gap(const Graph<double>& pattern, const Vector<double>& given,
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

}  // namespace graphonet::detail
