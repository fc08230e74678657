#pragma once

#include <algorithm>
#include <graphonet/data/dataset.hpp>
#include <graphonet/graph/edit.hpp>
#include <string>
#include <vector>

namespace graphonet::detail {

/// Gives `data` each of its listed edges both ways, with its place among the types `known` as its
/// one feature. A reverse edge has a type of its own, after all those, unless the edges are
/// `undirected`. Throws on a type that is not known.
template <class = void>
void use_edge_types(Dataset<double>& data, const std::vector<std::string>& known, bool undirected) {
  require(std::ssize(data.edge_types) == data.graph.edge_count(),
          "the model needs a type for each edge; see the option `relation`");
  std::vector<Index> places;
  for (const std::string& name : data.relation_names) {
    places.push_back(std::ranges::find(known, name) - known.begin());
    require(places.back() < std::ssize(known), "the model knows no edges of the type ", shown(name),
            "; it knows ", shown_list(known, 5));
  }
  std::vector<Edge> edges = edge_list(data.graph);
  const Index count = std::ssize(edges);
  data.edge_features.resize(2 * count, 1);
  for (Index k = 0; k < count; ++k) {
    edges.push_back({edges[k].target, edges[k].source, edges[k].weight});
    data.edge_features(k, 0) = static_cast<double>(places[data.edge_types[k]]);
    data.edge_features(count + k, 0) =
        data.edge_features(k, 0) + (undirected ? 0 : static_cast<double>(known.size()));
  }
  data.graph = from_edges<double>(data.graph.size(), edges, {.duplicates = DuplicatePolicy::keep});
  data.edge_feature_columns.clear();
  data.edge_types.clear();
}

}  // namespace graphonet::detail
