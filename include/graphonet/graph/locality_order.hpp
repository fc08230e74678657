#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/graph/build.hpp>
#include <graphonet/graph/clusters.hpp>
#include <graphonet/graph/detail/node_map.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// A graph of clusters, whose weights count the entries between two of them.
struct CoarseGraph {
  std::vector<Index> cluster_of;  ///< For each node of the finer graph.
  std::vector<Index> sizes{};     ///< The nodes of the finest graph in each cluster.
  Csr<float> links{};
};

/// The things of `group_of`, group after group in the `order` of those.
inline std::vector<Index> by_group(const std::vector<Index>& group_of,
                                   const std::vector<Index>& order) {
  std::vector<Index> next(order.size());
  for (const Index group : group_of) {
    ++next[group];
  }
  for (Index start = 0; const Index group : order) {
    start += std::exchange(next[group], start);
  }
  std::vector<Index> members(group_of.size());
  for (Index thing = 0; thing < std::ssize(group_of); ++thing) {
    members[next[group_of[thing]]++] = thing;
  }
  return members;
}

/// `sizes` are as for `LabelPropagation`.
template <Real T>
CoarseGraph coarsen(const Csr<T>& graph, std::span<const Index> sizes, Index most_nodes) {
  CoarseGraph coarse{propagate_labels(graph, sizes, most_nodes, {})};
  const Index count = *std::ranges::max_element(coarse.cluster_of) + 1;
  const std::vector<Index> members = by_group(coarse.cluster_of, counting_to(count));
  coarse.sizes.resize(count);
  std::vector<Index> place(count, -1);  // Of the last link to each cluster.
  Csr<float>& links = coarse.links;
  for (Index k = 0; k < graph.rows(); ++k) {
    const Index node = members[k];
    const Index own = coarse.cluster_of[node];
    coarse.sizes[own] += sizes.empty() ? 1 : sizes[node];
    for (Index entry = graph.offsets[node]; entry < graph.offsets[node + 1]; ++entry) {
      const Index other = coarse.cluster_of[graph.columns[entry]];
      if (other == own) {
        continue;
      }
      if (place[other] < links.entries()) {
        place[other] = std::ssize(links.columns);
        links.push(other, 0);
      }
      links.weights[place[other]] += sizes.empty() ? 1 : static_cast<float>(graph.weights[entry]);
    }
    if (k + 1 == graph.rows() || coarse.cluster_of[members[k + 1]] != own) {
      links.end_row();
    }
  }
  return coarse;
}

/// Moves each cluster towards its neighbours, within the run of `order` that has its parent.
inline void settle(const CoarseGraph& graph, const std::vector<Index>& parent_of,
                   std::vector<Index>& order) {
  constexpr int rounds = 8;
  const Csr<float>& links = graph.links;
  std::vector<double> middle(order.size());
  std::vector<double> pull(order.size());
  for (int round = 0; round < rounds; ++round) {
    for (double start = 0; const Index cluster : order) {
      middle[cluster] = start + static_cast<double>(graph.sizes[cluster]) / 2;
      start += static_cast<double>(graph.sizes[cluster]);
    }
    for (auto first = order.begin(); first != order.end();) {
      const auto last = std::find_if(first, order.end(), [&](Index cluster) {
        return parent_of[cluster] != parent_of[*first];
      });
      for (const Index cluster : std::span(first, last)) {
        // Its own place counts too, or two neighbours would only swap.
        double sum = 0;
        double weight = 0;
        for (Index entry = links.offsets[cluster]; entry < links.offsets[cluster + 1]; ++entry) {
          weight += links.weights[entry];
          sum += links.weights[entry] * std::clamp(middle[links.columns[entry]],
                                                   2 * middle[*first] - middle[last[-1]],
                                                   2 * middle[last[-1]] - middle[*first]);
        }
        pull[cluster] = middle[cluster] + (weight > 0 ? 2 * sum / weight : 2 * middle[cluster]);
      }
      std::sort(first, last,
                [&](Index a, Index b) { return std::pair(pull[a], a) < std::pair(pull[b], b); });
      first = last;
    }
  }
}

}  // namespace detail

/// All nodes, in an order in which neighbours tend to lie close together, so that a run of any
/// length has few edges to the rest. The nodes are clustered as by `find_clusters`, then the
/// clusters, and so on; each cluster is then laid out next to those that it has edges with. Weights
/// and directions are ignored. The time is about linear in the entries.
template <Real T>
std::vector<Index> locality_order(const Graph<T>& graph) {
  constexpr Index smallest = 32;
  constexpr Index growth = 4;
  if (graph.size() == 0) {
    return {};
  }
  std::vector<detail::CoarseGraph> levels;
  levels.push_back(detail::coarsen(detail::rows(with_reverse_edges(graph)), {}, smallest));
  for (Index most = growth * smallest; most < graph.size() && levels.back().links.entries() > 0;
       most *= growth) {
    levels.push_back(detail::coarsen(levels.back().links, levels.back().sizes, most));
  }
  std::vector<Index> parent_of(levels.back().sizes.size());
  std::vector<Index> order = detail::counting_to(std::ssize(parent_of));
  for (; !levels.empty(); levels.pop_back()) {
    detail::settle(levels.back(), parent_of, order);
    parent_of = std::move(levels.back().cluster_of);
    order = detail::by_group(parent_of, order);
  }
  return order;
}

}  // namespace graphonet

GRAPHONET_COMPILE(locality_order)
