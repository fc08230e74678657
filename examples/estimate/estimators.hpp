#pragma once

#include <graphonet/graphon/block_histogram.hpp>
#include <graphonet/graphon/neighborhood_smoothing.hpp>
#include <graphonet/graphon/sort_and_smooth.hpp>
#include <graphonet/graphon/usvt.hpp>
#include <string>
#include <vector>

namespace graphonet::examples {

/// The names that `fit` knows.
inline std::vector<std::string> estimator_names() {
  return {"usvt", "sort_and_smooth", "neighborhood_smoothing", "block_histogram"};
}

/// Whether the estimator of this name takes a graph of so many nodes.
inline bool can_fit(const std::string& name, Index nodes) {
  return name != "neighborhood_smoothing" || nodes <= NeighborhoodSmoothingOptions{}.max_nodes;
}

/// The estimator of this name, with its default options.
inline GraphonEstimate estimate_by(const std::string& name, const Graph<float>& graph, Key key) {
  if (name == "usvt") {
    return usvt(graph);
  }
  if (name == "sort_and_smooth") {
    return sort_and_smooth(graph);
  }
  return name == "block_histogram" ? block_histogram(graph, {.key = key})
                                   : neighborhood_smoothing(graph);
}

}  // namespace graphonet::examples
