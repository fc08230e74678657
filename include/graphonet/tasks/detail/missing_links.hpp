#pragma once

#include <graphonet/tasks/predictions.hpp>
#include <graphonet/train/link_ranker.hpp>
#include <vector>

namespace graphonet::detail {

/// Which of the missing links to list: the `top` of all, or if that is positive the `top_of_each`
/// source.
struct LinksWanted {
  std::vector<Side> sides;
  Index top = 0;
  Index top_of_each = 0;
};

/// Gives `predictions` those, given all the `known` links. `whole` holds the model's inputs.
template <Real T>
void find_missing_links(const Model<T>& model, const Vector<T>& parameters, const Graph<T>& known,
                        const Batch<T>& whole, const LinksWanted& wanted,
                        Predictions& predictions) {
  const LinkRanker<T> ranker(model, parameters, whole, known, wanted.sides);
  if (!ranker.tries_all()) {
    predictions.notes.emplace_back(
        "on a graph of this size, only nodes with a common neighbour are tried as links");
  }
  const std::vector<ScoredLink> links =
      wanted.top_of_each != 0 ? ranker.best_of_each(ranker.sources(), wanted.top_of_each)
                              : ranker.best(wanted.top);
  predictions.output.resize(std::ssize(links), 1);
  for (const auto& [source, target, score] : links) {
    predictions.output(std::ssize(predictions.pairs), 0) = score;
    predictions.pairs.push_back({source, target});
  }
}

}  // namespace graphonet::detail
