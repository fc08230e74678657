#pragma once

#include <algorithm>
#include <graphonet/data/dataset.hpp>
#include <string>

// Makes any data set as complete as one that was read in doubles.
namespace graphonet::detail {

/// `data` in doubles.
inline Dataset<double> widened(Dataset<double> data) { return data; }

/// The same.
template <class = void>
Dataset<double> widened(Dataset<float> data) {
  Labels<float>& labels = data.labels;
  return {data.graph.cast<double>(),
          std::move(data.ids),
          data.features.cast<double>(),
          {std::move(labels.classes), std::move(labels.class_names), labels.targets.cast<double>(),
           std::move(labels.headings), labels.are_quantities},
          std::move(data.splits),
          std::move(data.notes),
          data.kept_sparse.cast<double>(),
          data.edge_features.cast<double>(),
          data.label_domain,
          std::move(data.feature_columns),
          std::move(data.edge_feature_columns),
          std::move(data.id_heading),
          std::move(data.edge_headings),
          data.edge_options,
          data.directed,
          std::move(data.sides),
          std::move(data.edge_types),
          std::move(data.relation_names),
          std::move(data.relation_heading)};
}

/// Numbers the nodes of a data set that was put together by hand, if it has no ids. Throws if its
/// features do not fit its graph.
inline void complete_nodes(Dataset<double>& data) {
  const Index nodes = data.graph.size();
  data.ids = data.ids.size() == 0 ? Ids::counting(nodes) : std::move(data.ids);
  const auto require_rows = [](const char* what, Index rows, Index cols, Index wanted,
                               const char* owners) {
    require(cols == 0 || rows == wanted, "the ", what, " have ", rows, " rows, but the graph has ",
            wanted, " ", owners);
  };
  require_rows("ids", data.ids.size(), 1, nodes, "nodes");
  require_rows("features", data.features.rows(), data.features.cols(), nodes, "nodes");
  require_rows("sparse features", data.kept_sparse.rows(), data.kept_sparse.cols(), nodes, "nodes");
  require_rows("edge features", data.edge_features.rows(), data.edge_features.cols(),
               data.graph.edge_count(), "listed edges");
  require_rows("sides", std::ssize(data.sides), std::ssize(data.sides), nodes, "nodes");
  require_rows("types", std::ssize(data.edge_types), std::ssize(data.edge_types),
               data.graph.edge_count(), "listed edges");
  for (const Index type : data.edge_types) {
    require(type >= 0 && type < std::ssize(data.relation_names), "the type ", type,
            " of an edge has no name");
  }
  require(data.features.cols() == 0 || data.kept_sparse.cols() == 0,
          "the nodes have both dense and sparse features");
  data.kept_sparse.makeCompressed();
}

/// Names the classes by their numbers, if they have no names. Throws if the labels do not fit the
/// graph.
inline void complete_labels(Dataset<double>& data) {
  Labels<double>& labels = data.labels;
  const Index wanted = data.label_domain == DomainKind::graphs  ? data.graph.graph_count()
                       : data.label_domain == DomainKind::edges ? data.graph.edge_count()
                                                                : data.graph.size();
  const Index rows = labels.classes.empty() ? labels.targets.rows() : std::ssize(labels.classes);
  require(rows == wanted || (labels.classes.empty() && labels.targets.size() == 0), "there are ",
          rows, " labels for ", wanted, " ", owners_of_labels(data.label_domain));
  const Index classes = labels.classes.empty() ? 0 : std::ranges::max(labels.classes) + 1;
  require(
      classes <= std::ssize(labels.class_names) || (labels.class_names.empty() && classes <= rows),
      "class ", classes - 1, " has no name");
  while (std::ssize(labels.class_names) < classes) {
    labels.class_names.push_back(std::to_string(labels.class_names.size()));
  }
}

}  // namespace graphonet::detail
