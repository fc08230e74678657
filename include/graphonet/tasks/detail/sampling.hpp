#pragma once

#include <algorithm>
#include <graphonet/tasks/task_data.hpp>
#include <optional>
#include <vector>

// Which sampler suits labels on nodes, and at what size.
namespace graphonet::detail {

/// How far the output of a default network looks.
inline Index hops_of(const Recipe& recipe) {
  return recipe.model == Convolution::none
             ? 0
             : recipe.layers * (recipe.model == Convolution::filter ? 2 : 1);
}

/// Whether a few thousand nodes, picked at random, have labels to learn from and a neighbour each.
inline bool suits_random_subsets(const TaskData& data) {
  constexpr Index few_thousand = 4096;
  const Index n = data.graph.size();
  return !data.has_few_labels() &&
         (n <= 4 * few_thousand || few_thousand * data.graph.entries() / n >= n);
}

/// Whether the size of a batch counts seeds, whose neighbours come on top. That needs the `hops` of
/// the model, which are not known of a user's own.
inline bool samples_neighbors(const TaskData& data, std::optional<Index> hops, Training training) {
  return data.task == TaskKind::nodes && hops &&
         (training == Training::neighbors ||
          (training == Training::growing && (hops == 0 || !suits_random_subsets(data))));
}

inline std::vector<Index> fanouts_of(Index hops) {
  std::vector<Index> fanouts(hops, 5);
  std::fill_n(fanouts.begin(), std::min<Index>(2, hops), 10);
  return fanouts;
}

/// About how many nodes lie within so many hops of `seeds`, if each keeps at most `most`
/// neighbours.
inline double nodes_reached(const TaskData& data, Index seeds, Index hops,
                            double most = unbounded) {
  const double degree =
      static_cast<double>(data.graph.entries()) / static_cast<double>(data.graph.size());
  auto reached = static_cast<double>(seeds);
  for (Index hop = 0; hop < hops; ++hop) {
    reached = static_cast<double>(seeds) + reached * std::min(degree, most);
  }
  return reached;
}

/// Whether to grow unless the user says otherwise. Seeds must at first bring in under an eighth of
/// the nodes, or there is little to save. Small subgraphs keep so few edges that a model may learn
/// its training nodes by heart, so they serve only where the whole graph is costly.
inline bool grows_by_default(const TaskData& data, Index hops) {
  constexpr Index first_seeds = 512;
  return samples_neighbors(data, hops, Training::growing)
             ? 8 * nodes_reached(data, first_seeds, hops - 1, 10) <
                   static_cast<double>(data.graph.size())
             : data.is_large();
}

/// The size of a batch of nodes if the user gives none, or the most for growing; 0 stands for all.
/// At two hops a seed brings in a hundred nodes, so growing by seeds has a limit too.
inline Index usual_size(const TaskData& data, std::optional<Index> hops, Training training) {
  const Index n = data.graph.size();
  if (!samples_neighbors(data, hops, training)) {
    const bool has_all = training == Training::growing || training == Training::full;
    return has_all ? 0 : std::clamp<Index>(n / 4, 1024, 16384);
  }
  Index seeds = training == Training::growing ? 4096 : 512;
  // Further hops get fewer seeds, unless the graph itself keeps the batch small.
  const bool can_swell = n > 100 * seeds;
  const std::vector<Index> fanouts = fanouts_of(*hops);
  for (Index hop = 2; can_swell && hop < *hops; ++hop) {
    seeds = std::max<Index>(32, seeds / fanouts[hop]);
  }
  return seeds;
}

}  // namespace graphonet::detail
