#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/layers/link_scores.hpp>
#include <graphonet/tasks/detail/scores.hpp>
#include <graphonet/train/link_ranker.hpp>
#include <map>
#include <set>
#include <vector>

namespace graphonet::detail {

/// The mean over sources of the share of their held-out links that are among their K best
/// candidates. Where that would make very many scores, evenly spaced sources stand for all.
template <class = void>
double recall_of(const TaskData& data, const Model<float>& model, const Vector<float>& parameters,
                 const Batch<float>& whole, bool of_test) {
  std::map<Index, std::set<Index>> wanted;
  std::vector<Pair> links;
  for (const Index row : of_test ? data.split.test : data.split.validation) {
    if (const Pair link = data.held_out.pairs.begin()->second[row]; data.target(row) == 1) {
      links.push_back(link);
      wanted[link.source].insert(link.target);
      if (data.sides.empty()) {
        wanted[link.target].insert(link.source);
      }
    }
  }
  // The test's candidates lack the links for validation too.
  const LinkRanker ranker(model, parameters, whole,
                          of_test ? LinkTable::without(data.graph, links) : data.links->graph(),
                          data.sides);
  const Index most_scores =
      Index{1} << ((of_test ? 33 : 26) - (dotted_value(data_of(model).program) ? 0 : 6));
  const Index stride =
      1 + std::ssize(wanted) / std::max<Index>(of_test ? 5000 : 500,
                                               most_scores / std::ssize(data.links->targets()));
  std::vector<Index> sources;
  for (Index number = 0; const auto& entry : wanted) {
    sources.insert(sources.end(), number++ % stride == 0 ? 1 : 0, entry.first);
  }
  double sum = 0;
  for (const auto& [source, target, score] :
       ranker.best_of_each(sources, data.recall_depth(), true)) {
    sum += wanted[source].contains(target) ? 1 / static_cast<double>(wanted[source].size()) : 0;
  }
  return sum / static_cast<double>(sources.size());
}

/// The test score of ranking the targets by their number of training links.
template <class = void>
double popularity_score(const TaskData& data) {
  const Graph<float>& graph = data.links->graph();
  Matrix<float> popularity(graph.size(), 1);
  for (Index node = 0; node < graph.size(); ++node) {
    popularity(node) = std::log1p(static_cast<float>(graph.neighbors(node).size()));
  }
  if (data.recall_depth() >
      0) {  // A source's own row is positive, and so leaves its order as it is.
    return recall_of(data, Model<float>(1).add(LinkDot{}), {},
                     {.graph = graph, .input = popularity.array() + 1}, true);
  }
  Matrix<float> scores(std::ssize(data.split.test), 1);
  for (Index k = 0; k < scores.rows(); ++k) {
    scores(k) = popularity(data.held_out.pairs.begin()->second[data.split.test[k]].target);
  }
  return score_of(data, data.metric, scores.array() - scores.mean(), data.split.test);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::recall_of)
