#pragma once

#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/normalize.hpp>
#include <memory>

namespace graphonet::detail {

/// `normalize(graph, normalization)`, which remembers `graph`. A layer that normalises for itself
/// starts from that, and so does not normalise twice.
template <Real T>
Graph<T> normalized_once(const Graph<T>& graph, Normalization normalization) {
  if (normalization == Normalization::none) {
    return graph;
  }
  const Graph<T> normalized = normalize(graph, normalization);
  if (&rows(normalized) != &rows(graph)) {
    normalized.storage()->original = std::make_shared<const AnyShift<T>>(graph);
  }
  return normalized;
}

}  // namespace graphonet::detail
