#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <graphonet/nn/workspace.hpp>
#include <string>
#include <support/csv.hpp>
#include <support/program.hpp>
#include <tasks/task_data.hpp>
#include <tuple>
#include <vector>

namespace graphonet::examples::fit {

/// Up to here, every two nodes are tried.
inline constexpr Index most_nodes_for_all_pairs = 10'000;

/// Appends the pairs of `node` and a later node that the symmetric `graph` does not join. On a
/// large graph, these are only the nodes two hops away.
inline void add_candidates(const Graph<float>& graph, Index node, std::vector<Pair>& pairs) {
  const std::span<const std::int32_t> linked = graph.neighbors(node);
  std::vector<Index> others;
  if (graph.size() <= most_nodes_for_all_pairs) {
    others.resize(graph.size() - node - 1);
    std::iota(others.begin(), others.end(), node + 1);
  } else {
    for (const Index between : linked) {
      const std::span<const std::int32_t> far = graph.neighbors(between);
      others.insert(others.end(), std::ranges::upper_bound(far, node), far.end());
    }
    std::ranges::sort(others);
    others.erase(std::unique(others.begin(), others.end()), others.end());
  }
  for (const Index other : others) {
    if (!std::ranges::binary_search(linked, other)) {
      pairs.push_back({node, other});
    }
  }
}

/// A CSV table of the `count` pairs without a link that score highest, given all known links.
inline std::string missing_links_csv(const Program& program, const TaskData& data,
                                     const Model<float>& model, const Vector<float>& parameters,
                                     Index count) {
  const Graph<float>& graph = data.graph;
  if (graph.size() > most_nodes_for_all_pairs) {
    program.show_notes(
        {"on a graph of this size, only nodes with a common neighbour are tried as links"});
  }
  // Each list of pairs costs a pass over the graph as well.
  const Index at_once = std::max<Index>(200'000, graph.size());
  Workspace<float> workspace(model);
  workspace.bind_batch(data.whole());
  std::vector<std::tuple<float, Index, Index>> best;  // With the score negated.
  std::vector<Pair> pairs;
  for (Index node = 0; node < graph.size(); ++node) {
    add_candidates(graph, node, pairs);
    if (std::ssize(pairs) < at_once && node + 1 < graph.size()) {
      continue;
    }
    workspace.set_pairs(Domain::pairs().name, pairs);
    const ConstView<float> scores = workspace.predict(parameters, data.nodes.values);
    for (Index row = 0; row < scores.rows(); ++row) {
      best.emplace_back(-scores(row), pairs[row].source, pairs[row].target);
    }
    const Index kept = std::min(count, std::ssize(best));
    std::ranges::partial_sort(best, best.begin() + kept);
    best.resize(kept);
    pairs.clear();
  }
  std::string csv = "source,target,score\n";
  for (const auto& [negated, source, target] : best) {
    csv +=
        fmt::format("{},{},{}\n", csv_name(data.ids[source]), csv_name(data.ids[target]), -negated);
  }
  return csv;
}

}  // namespace graphonet::examples::fit
