#pragma once

#include <algorithm>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/tasks/predictions.hpp>
#include <numeric>
#include <tuple>
#include <vector>

namespace graphonet::detail {

/// Up to here, every two nodes are tried.
inline constexpr Index most_nodes_for_all_pairs = 10'000;

/// Appends the pairs of `node` and a later node that the symmetric `graph` does not join. On a
/// large graph, these are only the nodes two hops away.
template <Real T>
void add_candidates(const Graph<T>& graph, Index node, std::vector<Pair>& pairs) {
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

/// Gives `predictions` the `count` pairs without a link that score highest, given all known links.
/// `whole` holds the inputs on `graph`.
template <Real T>
void find_missing_links(const Model<T>& model, const Vector<T>& parameters, const Graph<T>& graph,
                        const Batch<T>& whole, Index count, Predictions& predictions) {
  require(count >= 1 && model.output_width() == 1, "cannot list the ", count,
          " best links of a model with ", model.output_width(),
          " score(s) for each; ask for at least one, by one score");
  if (graph.size() > most_nodes_for_all_pairs) {
    predictions.notes.emplace_back(
        "on a graph of this size, only nodes with a common neighbour are tried as links");
  }
  // Each list of pairs costs a pass over the graph as well.
  const Index at_once = std::max<Index>(20'000, graph.size() + graph.entries());
  Workspace<T> workspace(model);
  workspace.bind_batch(whole);
  std::vector<std::tuple<T, Index, Index>> best;  // With the score negated.
  std::vector<Pair> pairs;
  for (Index node = 0; node < graph.size(); ++node) {
    add_candidates(graph, node, pairs);
    if (std::ssize(pairs) < at_once && node + 1 < graph.size()) {
      continue;
    }
    workspace.set_pairs(Domain::pairs().name, pairs);
    const ConstView<T> scores = workspace.predict(parameters, whole.input);
    for (Index row = 0; row < scores.rows(); ++row) {
      best.emplace_back(-scores(row), pairs[row].source, pairs[row].target);
    }
    const Index kept = std::min(count, std::ssize(best));
    std::ranges::nth_element(best, best.begin() + kept);
    best.resize(kept);
    pairs.clear();
  }
  std::ranges::sort(best);
  predictions.output.resize(std::ssize(best), 1);
  for (const auto& [negated, source, target] : best) {
    predictions.output(std::ssize(predictions.pairs), 0) = -negated;
    predictions.pairs.push_back({source, target});
  }
}

}  // namespace graphonet::detail
